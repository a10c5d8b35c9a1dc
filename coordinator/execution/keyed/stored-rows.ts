// What a keyed write asks of the segments: rows that are not in the buffer, and where new rows belong.
import { randomInt } from "node:crypto";
import { duck, type DuckSql } from "../../../proto/sql.ts";
import { COORDINATOR, type NodeId, type Source } from "../../../proto/task.ts";
import { keyText, lookupKey } from "../../base/plan/row-keys.ts";
import { constant } from "../../base/plan/scalar.ts";
import { SYSTEM_ATTNUM, type Table, type TableColumn } from "../../base/plan/table.ts";
import { TYPES, type PgType } from "../../base/plan/type.ts";
import { canonicalText, compileScalar, fromCanonicalText, ownerOfInteger } from "../../base/types/index.ts";
import { segmentOf, storedForm, type Value } from "../../base/types/index.ts";
import type { Row } from "../../base/wire/rows.ts";
import type { ClusterQuery } from "../../context/cluster.ts";
import type { Session } from "../../context/session.ts";
import type { Snapshot, Stripe } from "../../context/storage.ts";
import { bufferedText, ROW_ID } from "../dispatch/buffered-rows.ts";
import { rangeTest, storedColumns, stripesOn, stripesSource, type ScannedColumn } from "../dispatch/stripes.ts";
import { isDeleted, isKept } from "./deleted-rows.ts";
import type { Cell } from "./scalars.ts";

/** By attnum, with the system columns. */
export type StoredRow = ReadonlyMap<number, Cell>;

const PLACE: readonly ScannedColumn[] = [
  { name: "in_stripe", attnum: SYSTEM_ATTNUM.stripe, type: TYPES.int8 },
  { name: "at_row", attnum: SYSTEM_ATTNUM.row, type: TYPES.int8 },
];

const DATE = /^\d{4}-\d\d-\d\d( \d\d:\d\d:\d\d(\.\d+)?(\+00)?)?$/;
/** Text that the segments are sure to take. They are asked about any other, since a flush must never fail on a value. */
const SURELY_STORED: Readonly<Partial<Record<PgType["kind"], RegExp>>> = {
  ...Object.fromEntries(
    ["bool", "int2", "int4", "int8", "text", "varchar", "bpchar", "uuid", "bytea", "enum", "json", "jsonb"].map(
      (kind) => [kind, /^/],
    ),
  ),
  ...Object.fromEntries(["float4", "float8", "numeric"].map((kind) => [kind, /^-?\d{1,15}(\.\d{1,15})?$/])),
  ...Object.fromEntries(["date", "timestamp", "timestamptz"].map((kind) => [kind, DATE])),
};

/** One look at the tables. Each key is read once. */
export class StoredRows {
  readonly #session: Session;
  readonly #snapshots: Snapshot[] = [];
  readonly #known = new Map<string, StoredRow | undefined>();
  #query?: ClusterQuery;

  constructor(session: Session) {
    this.#session = session;
  }

  /** The earliest of the host's snapshots that anything was read in. */
  get seen(): string | undefined {
    return this.#snapshots[0]?.taken;
  }

  /** The row that has each of the values of a unique key. */
  async find(table: Table, key: readonly number[], values: readonly Row[]): Promise<(StoredRow | undefined)[]> {
    const columns = key.map((attnum) => table.columns.find((column) => column.attnum === attnum)!);
    const nameOf = (row: Row): string => `${table.oid} ${key.join()} ${keyText(columns, row)}`;
    const wanted = values.filter((row) => !row.includes(null) && !this.#known.has(nameOf(row)));
    const keep = (rows: readonly StoredRow[]): void => {
      for (const row of rows) this.#known.set(nameOf(key.map((attnum) => row.get(attnum)!)), row);
    };
    if (wanted.length > 0) {
      const valueIn = (row: Row) => (column: TableColumn) => row[key.indexOf(column.attnum)];
      const keys = wanted.map((row) => lookupKey(table, valueIn(row)));
      this.#snapshots.push(await this.#session.services.storage.snapshot(this.#session, [{ table, keys }]));
      const stripes = this.#snapshots.at(-1)!.stripes({ table });
      for (const row of wanted) this.#known.set(nameOf(row), undefined);
      const names = new Set(wanted.map(nameOf));
      const isWanted = (row: StoredRow): boolean => names.has(nameOf(key.map((attnum) => row.get(attnum)!)));
      keep(stripes.flatMap((stripe) => (stripe.buffered ? bufferedRows(table, stripe) : [])).filter(isWanted));
      const missing = wanted.filter((row) => !this.#known.get(nameOf(row)));
      const tests = missing.map((row) =>
        columns.map(({ attnum, type }, at) => rangeTest(stripes, attnum, type, "=", row[at]!)),
      );
      const files = stripes.filter(
        (stripe, at) => !stripe.buffered && tests.some((own) => own.every((test) => test(at))),
      );
      if (files.length > 0) {
        const owners = await this.#owners(table, missing.map(valueIn));
        const reads = [...new Set(owners)].map((node) =>
          this.#read(
            table,
            stripesOn(node, files),
            node,
            columns,
            missing.filter((_, at) => owners[at] === node),
          ),
        );
        keep((await Promise.all(reads)).flat().filter(isWanted));
      }
    }
    return values.map((row) => (row.includes(null) ? undefined : this.#known.get(nameOf(row))));
  }

  /** The segment for each new row. Fails for a value that the segments refuse. */
  async place(table: Table, rows: readonly Row[]): Promise<NodeId[]> {
    const doubtful = rows.flatMap((row) =>
      table.columns.flatMap(({ type }, at) =>
        row[at] === null || SURELY_STORED[type.kind]?.test(row[at])
          ? []
          : [canonicalText(fromCanonicalText(duck.literal(row[at]), type))],
      ),
    );
    if (doubtful.length > 0) await this.#ask(COORDINATOR, duck`SELECT strlen(concat(${doubtful})) AS line`);
    return this.#owners(
      table,
      rows.map((row) => (column) => row[table.columns.indexOf(column)]),
    );
  }

  async close(): Promise<void> {
    await this.#query?.close().catch(() => undefined);
    for (const snapshot of this.#snapshots) snapshot.release();
  }

  async #owners({ placement, columns }: Table, rows: readonly ((column: TableColumn) => Cell)[]): Promise<NodeId[]> {
    if (placement.kind !== "hashed")
      return rows.map(() => (placement.kind === "random" ? randomInt(placement.segments) : 0));
    const keyed = placement.attnums.map((attnum) => columns.find((column) => column.attnum === attnum)!);
    const keys = rows.map((valueOf) => keyed.map((column) => constant(valueOf(column), column.type)));
    const known = keys.map((key) => (key.length === 1 ? ownerOfInteger(key[0], placement.segments) : undefined));
    if (known.every((owner) => owner !== undefined)) return known;
    const values = keyed.map(({ type }, at) => fromCanonicalText(duck`texts[${at + 1}]`, type));
    const given = duck.literal(JSON.stringify(rows.map((valueOf) => keyed.map(valueOf))));
    const sql = duck`SELECT to_json(list_transform(from_json(${given}, '[["VARCHAR"]]'), lambda texts: ${segmentOf(values, placement.segments)})) AS line`;
    return JSON.parse((await this.#ask(COORDINATOR, sql))[0]) as NodeId[];
  }

  async #read(
    table: Table,
    stripes: readonly Stripe[],
    node: NodeId,
    key: readonly TableColumn[],
    values: readonly Row[],
  ): Promise<StoredRow[]> {
    if (stripes.length === 0) return [];
    const columns = [...PLACE, ...storedColumns(table), ROW_ID];
    const valueOf = ({ name, type }: ScannedColumn): Value => ({ sql: duck.identifier(name), form: storedForm(type) });
    const settings = await this.#session.settings();
    const conditions = key.map((column, at) => {
      const subject = { kind: "column", column: { ...column, id: 0 }, type: column.type, args: [] } as const;
      const constants = [...new Set(values.map((row) => row[at]))].map((value) => constant(value, column.type));
      const test = constants.length === 1 ? ({ kind: "compare", op: "=" } as const) : ({ kind: "in" } as const);
      return compileScalar(
        { ...test, type: TYPES.bool, args: [subject, ...constants] },
        { column: () => valueOf({ ...column, name: `a${column.attnum}` }), settings },
      ).sql;
    });
    const texts = columns.map((column) => canonicalText(valueOf(column)));
    const sql = duck`SELECT to_json(CAST([${texts}] AS VARCHAR[])) AS line FROM stored WHERE ${duck.join(conditions, " AND ")}`;
    const files = stripes.map((stripe) => ({ ...stripe, deleteSets: stripe.deleteSets.filter((set) => !isKept(set)) }));
    const readSet = async (set: Stripe["deleteSets"][number]): Promise<number[]> => {
      const inputs = { deleted: { kind: "deletedRows", deleteSets: [set] } } as const;
      return JSON.parse(
        (await this.#ask(node, duck`SELECT to_json(list(#1)) AS line FROM deleted`, inputs))[0],
      ) as number[];
    };
    const live: StoredRow[] = [];
    for (const line of await this.#ask(node, sql, { stored: stripesSource(table, columns, files, node) })) {
      const [stripeId, row, ...cells] = JSON.parse(line) as Row;
      const stripe = stripes.find(({ id }) => id === Number(stripeId))!;
      const isGone = stripe.hidden.includes(cells.at(-1)!) || (await isDeleted(stripe, Number(row), readSet));
      if (!isGone) live.push(storedRow(table, cells, node));
    }
    return live;
  }

  async #ask(node: NodeId, sql: DuckSql, inputs: Record<string, Source> = {}): Promise<string[]> {
    const { current, services } = this.#session;
    this.#query ??= services.cluster.open(current.queryId, current.signal);
    const task = { slice: 0, inputs, sql: sql.text, timeZone: "UTC", profile: false };
    const { rows = [] } = await this.#query
      .on(node)
      .run({ ...task, columns: [{ name: "line", type: "VARCHAR" }], sink: { kind: "rows" } });
    return rows.map(([line]) => line!);
  }
}

function bufferedRows(table: Table, stripe: Stripe): StoredRow[] {
  const node = stripe.segment ?? 0;
  return bufferedText(table, [...table.columns, ROW_ID], stripe, node).map((cells) => storedRow(table, cells, node));
}

/** `cells` ends with the id. Nothing here goes by a row's place, so the id stands in for that. */
function storedRow({ oid, columns }: Table, cells: Row, node: NodeId): StoredRow {
  const { segment, tableOid, stripe, row, id } = SYSTEM_ATTNUM;
  return new Map([
    ...columns.map(({ attnum }, at) => [attnum, cells[at]] as const),
    ...[stripe, row, id].map((attnum) => [attnum, cells.at(-1)!] as const),
    [segment, String(node)],
    [tableOid, String(oid)],
  ]);
}
