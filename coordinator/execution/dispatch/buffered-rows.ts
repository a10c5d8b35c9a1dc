// Lays the write buffer over a table's stripes.
import { duck, type DuckSql } from "../../../proto/sql.ts";
import type { NodeId, Source } from "../../../proto/task.ts";
import { SYSTEM_ATTNUM, type Table } from "../../base/plan/table.ts";
import { TYPES } from "../../base/plan/type.ts";
import { engineType, fromCanonicalText, storedForm } from "../../base/types/index.ts";
import type { Row } from "../../base/wire/rows.ts";
import type { BufferedRow, Stripe } from "../../context/storage.ts";
import { ID_COLUMN } from "../../data/storage/row-ids.ts";
import { isSampled, SAMPLED, stripesOn, stripesSource, type Scan, type ScannedColumn } from "./stripes.ts";

export const ROW_ID: ScannedColumn = { name: ID_COLUMN, attnum: SYSTEM_ATTNUM.id, type: TYPES.int8 };

const MOST_LISTED_IDS = 4;

/** What follows a FROM item that has `ROW_ID`, to keep the rows of these ids or to leave them out. */
export function byIds(how: "SEMI" | "ANTI", ids: readonly string[]): DuckSql {
  if (ids.length > 0 && ids.length <= MOST_LISTED_IDS)
    return duck`WHERE ${ID_COLUMN} ${how === "ANTI" ? "NOT IN" : "IN"} (${ids.map((id) => duck`${BigInt(id)}`)})`;
  const list = duck`SELECT unnest(from_json(${duck.literal(`[${ids.join()}]`)}, '["BIGINT"]')) AS listed`;
  return duck`${how} JOIN (${list}) ON listed = ${ID_COLUMN}`;
}

/** Relations, of which the one called `name` has a node's rows as they are now. With `only`, just those of these ids. */
export function tableSources(
  name: string,
  { table, sample }: Pick<Scan, "table" | "sample">,
  wanted: readonly ScannedColumn[],
  stripes: readonly Stripe[],
  only?: readonly string[],
): Record<string, (node: NodeId) => Source> {
  const files = (some: readonly Stripe[], columns: readonly ScannedColumn[]) => (node: NodeId) =>
    stripesSource(table, columns, stripesOn(node, some), node, sample);
  const whole = stripes.filter(({ buffered, hidden }) => !buffered && hidden.length === 0);
  if (whole.length === stripes.length && !only) return { [name]: files(stripes, wanted) };

  const columns = [...wanted, ROW_ID];
  const [wholeName, changedName] = [`${name}_whole`, `${name}_changed`];
  const changed = stripes.filter(({ hidden }) => hidden.length > 0);
  const united = (node: NodeId): Source => {
    const own = stripesOn(node, stripes);
    const hidden = [...new Set(own.flatMap((stripe) => stripe.hidden))];
    const buffered = own.filter((stripe) => stripe.buffered);
    const parts = [
      ...(own.length === 0 || stripesOn(node, whole).length > 0 ? [duck`FROM ${duck.identifier(wholeName)}`] : []),
      ...(hidden.length > 0 ? [duck`FROM ${duck.identifier(changedName)} ${byIds("ANTI", hidden)}`] : []),
      ...(buffered.length > 0 ? [bufferedSql(table, columns, buffered, node, sample)] : []),
    ];
    const all = duck.join(parts, " UNION ALL ");
    return { kind: "query", sql: (only ? duck`FROM (${all}) ${byIds("SEMI", only)}` : all).text };
  };
  return { [wholeName]: files(whole, columns), [changedName]: files(changed, columns), [name]: united };
}

/** `columns` must include `ROW_ID` if there is a sample. */
export function bufferedSql(
  table: Table,
  columns: readonly ScannedColumn[],
  stripes: readonly Stripe[],
  node: NodeId,
  sample?: Scan["sample"],
): DuckSql {
  const rows = stripes.flatMap((stripe) => bufferedText(table, columns, stripe, node));
  const items = columns.map(({ name, type, derived }, at) => {
    const { sql } = fromCanonicalText(duck`texts[${at + 1}]`, type);
    return duck`CAST(${derived?.fromText(sql) ?? sql} AS ${engineType(derived?.form ?? storedForm(type))}) AS ${duck.identifier(name)}`;
  });
  if (sample) items.push(duck`${isSampled(sample, duck`texts[${columns.indexOf(ROW_ID) + 1}]`)} AS ${SAMPLED}`);
  return duck`SELECT ${items} FROM (SELECT unnest(from_json(${duck.literal(JSON.stringify(rows))}, '[["VARCHAR"]]')) AS texts)`;
}

export function bufferedText(
  table: Table,
  columns: readonly Pick<ScannedColumn, "attnum">[],
  stripe: Stripe,
  node: NodeId,
): Row[] {
  const fixed: Readonly<Record<number, number>> = {
    [SYSTEM_ATTNUM.stripe]: stripe.id,
    [SYSTEM_ATTNUM.segment]: node,
    [SYSTEM_ATTNUM.tableOid]: stripe.relation,
  };
  const readers = columns.map(({ attnum }): ((row: BufferedRow) => string | null) => {
    const place = Number(stripe.columns.get(attnum));
    if (place) return ({ cells }) => cells[place - 1];
    if (attnum === SYSTEM_ATTNUM.id || attnum === SYSTEM_ATTNUM.row) return ({ id }) => id;
    const value = fixed[attnum]?.toString() ?? table.columns.find((column) => column.attnum === attnum)!.missingValue;
    return () => value ?? null;
  });
  return stripe.buffered!.map((row) => readers.map((read) => read(row)));
}
