// Random assignments to the parts of arrays, composites, domains and jsonb.
import { Random } from "./random.ts";

export const NESTED_SCHEMA = `
  CREATE DOMAIN tag AS varchar(3);
  CREATE TYPE leaf AS (n int, tags tag[]);
  CREATE TYPE branch AS (first leaf, rest leaf[], doc jsonb);
  CREATE TABLE nested (id int, b branch, leaves leaf[], list int[], doc jsonb) DISTRIBUTED BY (id);
  INSERT INTO nested VALUES (1), (2);
  INSERT INTO nested VALUES (3, ROW(ROW(1, '{a}'), '{"(2,{b})"}', '{"a": [1]}'), '{"(3,)",NULL}', '[0:1]={4,5}', '[{"a": 1}]')`;

/** It may fail, as when a string is too long. */
export function generateAssignment(seed: number): string {
  const random = new Random(seed);
  const index = () => `[${random.pick(["0", "1", "1", "2", "3", "id"])}]`;
  const leaf = (path: string) =>
    random.weighted(
      [3, () => `${path}.n = id + ${random.below(9)}`],
      [4, () => `${path}.tags${index()} = '${random.percent(5) ? "long" : "t"}' || id`],
      [1, () => `${path}.tags = ARRAY['x', repeat('y', ${random.percent(20) ? "id + 1" : "id"})]`],
    );
  const json = (path: string) =>
    `${path}${random.several(1, 2, () => random.pick(["['a']", "['b']", "[0]", "[1]"])).join("")} = jsonb_build_array(id)`;
  const assignment = () =>
    random.weighted(
      [3, () => leaf("b.first")],
      [3, () => leaf(`b.rest${index()}`)],
      [3, () => leaf(`leaves${index()}`)],
      [2, () => `list${index()} = ${random.pick(["list[1]", "NULL", "id"])}`],
      [1, () => `list[1:2] = ARRAY[id, list[0]]`],
      [1, () => json(random.pick(["doc", "b.doc"]))],
    );
  return `UPDATE nested SET ${random.several(2, 5, assignment).join(", ")} RETURNING *`;
}
