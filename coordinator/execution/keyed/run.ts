// Keyed writes, as applications send them: planning and dispatching one would cost many times what it does. So its
// operators run here as they were translated, over rows of text, and at most a lookup goes to a segment.
import { Readable } from "node:stream";
import { frame } from "../../../postgres/wire/frames.ts";
import { SqlError } from "../../../proto/errors.ts";
import type { Query, Relation } from "../../base/plan/relation.ts";
import { keyText, lockKeys } from "../../base/plan/row-keys.ts";
import { and, constant, type Column, type Scalar, type SortKey } from "../../base/plan/scalar.ts";
import { SYSTEM_ATTNUM, type Table } from "../../base/plan/table.ts";
import { TYPES } from "../../base/plan/type.ts";
import { dataRow, type Format, type Row } from "../../base/wire/rows.ts";
import type { Session } from "../../context/session.ts";
import type { ChangedRow, Written, WrittenRows } from "../../context/storage.ts";
import type { WithHost } from "../../context/host/host.ts";
import { noteChangedRows } from "../../data/catalog/recent-tables.ts";
import { STRENGTH, type Changes } from "../../data/manifest/locks.ts";
import { manifestOf } from "../../data/manifest/manifest.ts";
import { outputOnHost } from "../dispatch/host-output.ts";
import { evaluate, type Cell, type Tuple } from "./scalars.ts";
import { filteredKeys, isByPosition, isKeyed, isLookupKey, joinedKey, type Scan } from "./shape.ts";
import { StoredRows, type StoredRow } from "./stored-rows.ts";

type Of<Kind> = Extract<Relation, { kind: Kind }>;

/** The kinds whose canonical text is what a client gets under any settings. */
const PRINTED_AS_THEY_ARE = ["bool", "int2", "int4", "int8", "numeric", "text", "varchar", "bpchar", "uuid"];

function isWrite(relation: Relation): relation is Of<"insert" | "delete"> {
  return relation.kind === "insert" || relation.kind === "delete";
}

function partsOf(relation: Relation): Relation[] {
  return [relation, ...relation.inputs.flatMap(partsOf)];
}

/** Undefined for a query of any other shape. */
export async function runIfKeyed(
  session: Session,
  { root, output, order }: Query,
  formats: readonly Format[],
): Promise<Readonly<{ rows: AsyncIterable<Buffer>; count: number }> | undefined> {
  if (!isByPosition(order) || !isKeyed(root)) return undefined;
  const parts = partsOf(root);
  const tables = new Map(parts.filter(isWrite).map(({ table }) => [table.oid, table]));
  // Each lookup has a snapshot of its own.
  if (parts.filter(({ kind }) => kind === "scan").length > 1) return undefined;
  // Values pass through the host, in the client's encoding.
  if (tables.size === 0 || (await session.settings()).client_encoding !== "UTF8") return undefined;
  const { storage } = session.services;
  await storage.awaitRoom(session);
  await session.admit();
  // The locks of the analysis keep a placement as it is, and adding to the buffer takes each leaf's own.
  const parents = [...tables.values()].filter(({ partitioning }) => partitioning);
  if (parents.length > 0) await storage.prepareWrite(session, parents);

  const resolvesConflicts = parts.some((part) => "onConflict" in part);
  const given = new Map<Relation, readonly Tuple[]>();
  for (let only: ReadonlySet<Cell | undefined> | undefined; ;) {
    const pass = new Pass(session, given, only);
    try {
      const rows = sorted(await pass.rowsOf(root), order);
      const hasUniqueKeys = await pass.hasUniqueKeys();
      const recording = { seen: pass.stored.seen, hasUniqueKeys, resolvesConflicts };
      const changes =
        (resolvesConflicts && (await pass.awaitSpared())) ||
        (pass.written.length > 0 && (await storage.record(session, pass.written, recording)));
      if (!changes) {
        for (const table of tables.values()) await storage.noteWrite(session, table);
        for (const { table, rows: changed } of pass.written)
          noteChangedRows(session, table, changed.filter(({ id }) => !id).length);
        const cells = output.length > 0 ? rows.map((row) => cellsOf(row, output)) : [];
        return {
          rows: printed(session, cells, output, formats),
          count: output.length > 0 || !pass.isCounted ? rows.length : pass.count,
        };
      }
      // As in PostgreSQL, only the rows that were first found are looked at again. After a large write they have other ids.
      only = changes === "leaf" ? undefined : (only ?? pass.filtered);
    } finally {
      await pass.stored.close();
    }
  }
}

function cellsOf(row: Tuple, columns: readonly Column[]): Row {
  return columns.map(({ id }) => row.get(id)!);
}

function sorted(rows: readonly Tuple[], [key]: readonly SortKey[]): readonly Tuple[] {
  const position = (row: Tuple): bigint => BigInt(row.get(key.column.id) ?? 2n ** 63n);
  return key ? rows.toSorted((a, b) => Number(position(a) - position(b))) : rows;
}

function extended(row: Tuple, columns: readonly Column[], cells: readonly Cell[]): Tuple {
  return new Map([...row, ...columns.map(({ id }, at) => [id, cells[at]] as const)]);
}

function scanned({ columns }: Scan, row: StoredRow | undefined, beside: Tuple = new Map()): Tuple {
  return extended(
    beside,
    columns.map(({ column }) => column),
    columns.map(({ attnum }) => row?.get(attnum) ?? null),
  );
}

function printed(
  session: WithHost,
  rows: readonly Row[],
  output: readonly Column[],
  formats: readonly Format[],
): AsyncIterable<Buffer> {
  const each = output.map((_, at) => formats[at] ?? "text");
  if (
    rows.length === 0 ||
    output.every(({ type }, at) => each[at] === "text" && PRINTED_AS_THEY_ARE.includes(type.kind))
  ) {
    return Readable.from(rows.map(dataRow));
  }
  const messages = Buffer.concat(rows.map((row) => frame("J", Buffer.from(JSON.stringify(row)))));
  return outputOnHost(
    session,
    output.map(({ type }) => type),
    each,
    Readable.from([messages]),
  );
}

/** One run of the operators, over one look at the tables. */
class Pass {
  readonly stored: StoredRows;
  readonly written: (WrittenRows & Pick<Written, "assigned">)[] = [];
  /** The ids of the rows that filters found. */
  readonly filtered = new Set<Cell | undefined>();
  count = 0;
  isCounted = false;
  readonly #session: Session;
  readonly #given: Map<Relation, readonly Tuple[]>;
  readonly #only?: ReadonlySet<Cell | undefined>;
  #conflicts?: Readonly<{ table: Table; key: readonly number[]; rows: readonly StoredRow[]; isLocked: boolean }>;
  readonly #definitions = new Map<number, readonly Tuple[]>();

  /** `given` keeps the rows that depend on no table, so that a later pass does not draw a sequence's numbers again. */
  constructor(session: Session, given: Map<Relation, readonly Tuple[]>, only?: ReadonlySet<Cell | undefined>) {
    [this.#session, this.#given, this.#only] = [session, given, only];
    this.stored = new StoredRows(session);
  }

  async rowsOf(relation: Relation): Promise<readonly Tuple[]> {
    const rows = this.#given.get(relation) ?? (await this.#compute(relation));
    const isGiven =
      relation.kind === "values" ||
      (["project", "assert"].includes(relation.kind) && this.#given.has(relation.inputs[0]));
    if (isGiven) this.#given.set(relation, rows);
    return rows;
  }

  /**
   * The rows that ON CONFLICT found and left alone may be on their way out. As in PostgreSQL, DO UPDATE locks them, and
   * DO NOTHING only waits for whoever removes their keys.
   */
  async awaitSpared(): Promise<Changes> {
    if (!this.#conflicts) return undefined;
    const { table, key, rows, isLocked } = this.#conflicts;
    const changed = new Set(this.written.flatMap((part) => part.rows.map(({ id }) => id)));
    const claims = rows
      .filter((row) => !changed.has(row.get(SYSTEM_ATTNUM.id)!))
      .map((row) => ({
        leaf: table.oid,
        id: (isLocked
          ? row.get(SYSTEM_ATTNUM.id)
          : lockKeys(table, ({ attnum }) => row.get(attnum)!)[table.uniqueKeys.indexOf(key)])!,
        strength: isLocked ? STRENGTH.noKeyUpdate : STRENGTH.share,
      }));
    if (claims.length === 0) return undefined;
    const { locks } = manifestOf(this.#session);
    if (isLocked) this.#session.services.storage.noteLocks(this.#session, [table.oid]);
    return (
      await Promise.all([
        isLocked ? locks.take(claims) : locks.awaitFree(claims),
        locks.changesTo(claims, this.stored.seen!),
      ])
    )[1];
  }

  /** False leaves it to the general check, which also words the error. */
  async hasUniqueKeys(): Promise<boolean> {
    for (const table of new Set(this.written.map((part) => part.table))) {
      const rowsOf = (kind: WrittenRows["kind"]): ChangedRow[] =>
        this.written.flatMap((part) => (part.table === table && part.kind === kind ? part.rows : []));
      const deleted = new Set(rowsOf("deleted").map(({ id }) => id));
      for (const key of table.uniqueKeys) {
        if (!isLookupKey(table, key)) return false;
        const places = key.map((attnum) => table.columns.findIndex((column) => column.attnum === attnum));
        const added = rowsOf("inserted")
          .map(({ values }) => places.map((at) => values[at]))
          .filter((row) => !row.includes(null));
        const columns = places.map((at) => table.columns[at]);
        if (new Set(added.map((row) => keyText(columns, row))).size < added.length) return false;
        if ((await this.stored.find(table, key, added)).some((row) => row && !deleted.has(row.get(SYSTEM_ATTNUM.id)!)))
          return false;
      }
    }
    return true;
  }

  async #compute(relation: Relation): Promise<readonly Tuple[]> {
    const input = (): Promise<readonly Tuple[]> => this.rowsOf(relation.inputs[0]);
    switch (relation.kind) {
      case "values": {
        const rows = await Promise.all(relation.rows.map((cells) => evaluate(this.#session, cells, [new Map()])));
        return rows.map(([cells]) => extended(new Map(), relation.columns, cells));
      }
      case "project": {
        const rows = await input();
        const cells = await evaluate(
          this.#session,
          relation.computed.map(({ value }) => value),
          rows,
        );
        return rows.map((row, at) =>
          extended(
            row,
            relation.computed.map(({ column }) => column),
            cells[at],
          ),
        );
      }
      case "filter": {
        if (relation.inputs[0].kind !== "scan") return this.#matching(await input(), and(relation.conditions));
        const [scan, { key, values }] = [relation.inputs[0], filteredKeys(relation)!];
        const found = [...new Set(await this.stored.find(scan.table, key, values))].filter(
          (row) => row && (this.#only?.has(row.get(SYSTEM_ATTNUM.id)) ?? true),
        );
        for (const row of found) this.filtered.add(row!.get(SYSTEM_ATTNUM.id));
        return this.#matching(
          found.map((row) => scanned(scan, row)),
          and(relation.conditions),
        );
      }
      case "assert":
        return this.#checked(await input(), relation.checks);
      case "join": {
        const [rows, scan, { key, bound }] = [await input(), relation.inputs[1] as Scan, joinedKey(relation)!];
        const found = await this.stored.find(
          scan.table,
          key,
          rows.map((row) => cellsOf(row, bound)),
        );
        const existing = found.filter((row) => row !== undefined);
        this.#conflicts = { table: scan.table, key, rows: existing, isLocked: relation.type === "left" };
        return relation.type === "anti"
          ? rows.filter((_, at) => !found[at])
          : rows.map((row, at) => scanned(scan, found[at], row));
      }
      case "window":
        return numbered(relation, sorted(await input(), relation.order));
      case "with":
        this.#definitions.set(relation.cte, await input());
        return this.rowsOf(relation.inputs[1]);
      case "cteScan": {
        const [columns, sources] = [
          relation.columns.map(({ column }) => column),
          relation.columns.map(({ source }) => source),
        ];
        return this.#definitions.get(relation.cte)!.map((row) => extended(new Map(), columns, cellsOf(row, sources)));
      }
      case "unionAll":
      case "sequence": {
        const parts: (readonly Tuple[])[] = [];
        for (const each of relation.inputs) parts.push(await this.rowsOf(each));
        if (relation.kind === "sequence") return parts.at(-1)!;
        return parts.flatMap((rows, at) =>
          rows.map((row) => extended(new Map(), relation.columns, cellsOf(row, relation.inputColumns[at]))),
        );
      }
      case "insert":
      case "delete":
        await this.#write(relation, await input());
        return [];
      default:
        throw new Error(`a keyed write cannot have a ${relation.kind} operator`);
    }
  }

  async #matching(rows: readonly Tuple[], condition: Scalar): Promise<Tuple[]> {
    const holds = await evaluate(this.#session, [condition], rows);
    return rows.filter((_, at) => holds[at][0] === "t");
  }

  async #checked(rows: readonly Tuple[], checks: Of<"assert">["checks"]): Promise<readonly Tuple[]> {
    const branches = checks.flatMap(({ violated }, at) => [violated, constant(String(at), TYPES.int4)]);
    const firstViolated: Scalar = { kind: "case", type: TYPES.int4, args: [...branches, constant(null, TYPES.int4)] };
    const found = await evaluate(this.#session, [firstViolated], rows);
    const at = found.findIndex(([check]) => check !== null);
    if (at < 0) return rows;
    const { code, names, args } = checks[Number(found[at][0])].error as Extract<Scalar, { kind: "raise" }>;
    const [[message, detail]] = await evaluate(this.#session, args, [rows[at]]);
    throw new SqlError(code, message!, { ...names, detail: detail ?? undefined });
  }

  async #write(write: Of<"insert" | "delete">, tuples: readonly Tuple[]): Promise<void> {
    const { table } = write;
    this.isCounted ||= write.counted;
    if (write.counted) this.count += tuples.length;
    if (tuples.length === 0) return;
    const values = tuples.map((row) => cellsOf(row, write.kind === "insert" ? write.values : write.keys));
    const segments =
      write.kind === "insert"
        ? await this.stored.place(table, values)
        : tuples.map((row) => Number(row.get(write.segment.id)));
    const [partition, id] = write.kind === "insert" ? [write.partition, write.replaces] : [undefined, write.rowId];
    const rows = tuples.map((row, at) => ({
      leaf: partition ? Number(row.get(partition.id)) : table.oid,
      segment: segments[at],
      id: id && row.get(id.id)!,
      values: values[at],
    }));
    this.written.push({
      table,
      kind: write.kind === "insert" ? "inserted" : "deleted",
      rows,
      assigned: write.kind === "insert" ? write.assigned : undefined,
    });
  }
}

function numbered({ partition, calls }: Of<"window">, rows: readonly Tuple[]): Tuple[] {
  const counts = new Map<string, number>();
  const groups = rows.map((row) => keyText(partition, cellsOf(row, partition)));
  const numbers = groups.map((group) => counts.set(group, (counts.get(group) ?? 0) + 1).get(group));
  const cellsAt = (at: number): Row =>
    calls.map(({ fn }) => String(fn.name === "count" ? counts.get(groups[at]) : numbers[at]));
  return rows.map((row, at) =>
    extended(
      row,
      calls.map(({ column }) => column),
      cellsAt(at),
    ),
  );
}
