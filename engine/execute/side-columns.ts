// Adds the side columns to a stripe that is still being written.
import { isAsWritten, jsonPath, numberPair, pathKey, ROOT_PATH, scaleOfText } from "../../proto/side-columns.ts";
import { shownKey, sideColumn, sideField, UNSURE } from "../../proto/side-columns.ts";
import { duck, lambda, type DuckSql } from "../../proto/sql.ts";
import type { EngineColumn, WrittenFile } from "../../proto/task.ts";

type Ranges = NonNullable<WrittenFile["ranges"]>;
type Draft = Readonly<{ table: DuckSql; rows: number; run(sql: DuckSql): Promise<unknown[][]> }>;

/** The widths of DECIMAL that 32, 64 and 128 bits hold. */
const PRECISIONS = [9, 18, 38];

/** Fewer documents are parsed in no time. */
const LEAST_DOCUMENTS = 1000;
const SAMPLED_DOCUMENTS = 300;
const LONGEST_SAMPLED_BYTES = 2 ** 14;
const LEAST_FREQUENCY = 0.1;
const MOST_PATHS = 16;
const DEEPEST_PATH = 4;
/** Longer strings are seldom grouped or filtered by, and would be stored twice. */
const LONGEST_STRING = 48;

/** Gives the entries for the stripe's ranges. */
export async function addSideColumns(draft: Draft, columns: readonly EngineColumn[]): Promise<Ranges> {
  const ranges = {};
  for (const { name, holds } of columns) {
    if (holds === "numeric") Object.assign(ranges, await addNumbers(draft, name));
    if (holds === "jsonb" && draft.rows >= LEAST_DOCUMENTS) Object.assign(ranges, await addPaths(draft, name));
  }
  return ranges;
}

/** Changing a column's type is the one way to fill it without copying the others. */
async function addColumn({ table, run }: Draft, name: DuckSql, type: DuckSql, value: DuckSql): Promise<void> {
  await run(duck`ALTER TABLE ${table} ADD COLUMN ${name} BOOLEAN`);
  await run(duck`ALTER TABLE ${table} ALTER ${name} TYPE ${type} USING ${value}`);
}

async function addNumbers(draft: Draft, column: string): Promise<Ranges> {
  const [text, side] = [duck.identifier(column), sideColumn(column)];
  const scale = scaleOfText(text);
  const [[isSpecial, ...sizes]] = await draft.run(duck`
    SELECT bool_or(${text} >= 'A' OR ${text} = '-Infinity'), max(strlen(${text}) - ${scale}), min(${scale}), max(${scale})
    FROM ${draft.table}`);
  const [whole, leastScale, mostScale] = sizes.map(Number);
  const precision = PRECISIONS.find((digits) => digits >= whole + mostScale);
  if (isSpecial || !precision) return {};
  const type = `DECIMAL(${precision},${mostScale})` as const;
  await addColumn(draft, side, duck`STRUCT(number ${type}, shown TINYINT)`, numberPair(text, type));
  const [[low, high]] = await draft.run(
    duck`SELECT min(${side}.number)::VARCHAR, max(${side}.number)::VARCHAR FROM ${draft.table}`,
  );
  return {
    [shownKey(column)]: [String(leastScale), String(mostScale)],
    ...(low !== null && { [column]: [String(low), String(high)] }),
  };
}

async function addPaths(draft: Draft, column: string): Promise<Ranges> {
  const [text, side] = [duck.identifier(column), sideColumn(column)];
  const sample = await draft.run(duck`
    SELECT ${text} FROM ${draft.table}
    WHERE hash(rowid) % ${Math.floor(draft.rows / SAMPLED_DOCUMENTS)} = 0 AND strlen(${text}) <= ${LONGEST_SAMPLED_BYTES}`);
  const frequent = frequentPaths(sample.map(([document]) => JSON.parse(String(document))));
  if (frequent.length === 0) return {};

  const paths = [ROOT_PATH, ...frequent.map(({ path }) => path)];
  const parse = duck`json_extract(${text}, [${paths.slice(1).map(duck.literal)}])::VARCHAR[]`;
  // The document is an argument too, because a lambda there cannot name a column.
  const toRow = lambda(2, (parts, document) => {
    const values = frequent.map(({ key }, at) => exactly(duck`${parts}[${at + 1}]`, document, key));
    return duck`row(left(${document}, 1), ${values})`;
  });
  const type = duck`STRUCT(${paths.map((path) => duck`${sideField(path)} VARCHAR`)})`;
  await addColumn(draft, side, type, duck`invoke(${toRow}, ${parse}, ${text})`);

  const doubts = frequent.map(({ path }) => duck`bool_or(${side}.${sideField(path)} = ${UNSURE})`);
  const [isUnsure] = await draft.run(duck`SELECT false, ${doubts} FROM ${draft.table}`);
  return Object.fromEntries(paths.filter((_, at) => !isUnsure[at]).map((path) => [pathKey(column, path), ["", ""]]));
}

/** A fraction is found in the text by its key, if that is there only once. */
function exactly(part: DuckSql, document: DuckSql, key: string): DuckSql {
  const label = `"${key}": `;
  const rest = duck`substr(${document}, strpos(${document}, ${duck.literal(label)}) + 1)`;
  return duck`CASE WHEN ${part} IS NULL OR ${isAsWritten(part)} THEN ${part}
    WHEN ${part} NOT BETWEEN '#' AND 'A' OR contains(${rest}, ${duck.literal(label)}) THEN ${UNSURE}
    ELSE regexp_extract(substr(${rest}, ${[...label].length}), '^[-0-9.]+') END`;
}

type Path = { path: string; key: string; count: number };

/** The ways through objects that often lead to a short scalar and never to anything else, the commonest first. */
function frequentPaths(documents: readonly unknown[]): Path[] {
  const found = new Map<string, Path>();
  const visit = (object: unknown, keys: readonly string[]): void => {
    if (!(object instanceof Object) || Array.isArray(object) || keys.length === DEEPEST_PATH) return;
    for (const [key, value] of Object.entries(object)) {
      const path = jsonPath([...keys, key]);
      if (!path) continue;
      const entry = found.get(path) ?? { path, key, count: 0 };
      if (value instanceof Object) entry.count = -Infinity;
      else if (String(value).length <= LONGEST_STRING) entry.count++;
      found.set(path, entry);
      visit(value, [...keys, key]);
    }
  };
  for (const document of documents) visit(document, []);
  return [...found.values()]
    .filter(({ count }) => count >= LEAST_FREQUENCY * documents.length)
    .sort((a, b) => b.count - a.count)
    .slice(0, MOST_PATHS);
}
