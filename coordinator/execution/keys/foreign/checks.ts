// The queries that test a foreign key. They read all rows, whatever the session's privileges and row security.
import { isDeepStrictEqual } from "node:util";
import { SqlError, SQLSTATE, unsupported } from "../../../../proto/errors.ts";
import { pg } from "../../../../proto/sql.ts";
import type { Relation } from "../../../base/plan/relation.ts";
import {
  builtInFunction,
  compare,
  constant,
  IdSource,
  isNull,
  not,
  reference,
  type Column,
  type Scalar,
} from "../../../base/plan/scalar.ts";
import { isTemporary, SYSTEM_ATTNUM, type Table, type TableColumn } from "../../../base/plan/table.ts";
import { TYPES } from "../../../base/plan/type.ts";
import type { Row } from "../../../base/wire/rows.ts";
import type { Session } from "../../../context/session.ts";
import type { ForeignKey } from "../../../data/catalog/foreign-keys.ts";
import { readCatalogVersion, recentTables } from "../../../data/catalog/recent-tables.ts";
import { describeTable } from "../../../data/catalog/tables.ts";
import { STRENGTH } from "../../../data/manifest/locks.ts";
import { manifestOf } from "../../../data/manifest/manifest.ts";
import { leavesOf } from "../../../data/storage/partition-tree.ts";
import { concurrentUpdate } from "../../../data/storage/writes.ts";
import { fitsInteger } from "../../../planning/translate/fold-locally.ts";
import { isLookupKey, MOST_ROWS } from "../../keyed/shape.ts";
import { StoredRows } from "../../keyed/stored-rows.ts";
import { planQuery } from "../../query/run.ts";
import { scanTable } from "../../query/scans.ts";
import { readText } from "../../run/execute.ts";
import { describeKey, isAnyOf } from "../unique-keys.ts";

export type Side = "child" | "parent";

/** Some of the child's rows: those with one of these keys, which have one side's types, or those in these stripes. */
export type Among = Readonly<{ keys: readonly Row[]; of: Side } | { stripes: readonly number[] }>;

type Scan = Readonly<{ relation: Relation; keys: readonly Column[] }>;

const INTEGERS = ["int2", "int4", "int8"];
const STRINGS = ["text", "varchar"];
/** By a child's kind, the parents' kinds that read its text as the same value. */
const READ_ALIKE: Readonly<Record<string, readonly string[]>> = {
  ...Object.fromEntries(INTEGERS.map((kind) => [kind, ["numeric", "float8"]])),
  ...Object.fromEntries(STRINGS.map((kind) => [kind, ["bpchar"]])),
  date: ["timestamp"],
};

function equal(parent: Column, child: Column): Scalar {
  const [own, value] = [reference(parent), reference(child)];
  const kinds = [parent.type.kind, child.type.kind];
  const type = { ...parent.type, typmod: -1 };
  if (kinds.every((kind) => INTEGERS.includes(kind))) return compare("=", own, value);
  if (parent.type.oid === child.type.oid && parent.type.collation === child.type.collation)
    return compare("=", own, value);
  if (kinds.every((kind) => STRINGS.includes(kind)))
    return compare("=", own, { kind: "convert", via: "relabel", type, args: [value] });
  if (READ_ALIKE[kinds[1]]?.includes(kinds[0]))
    return compare("=", own, { kind: "convert", via: "text", type, args: [value] });
  throw unsupported(`a foreign key from ${child.type.sqlName} to ${parent.type.sqlName}`, {
    hint: "Give both one type, or say NOT ENFORCED.",
  });
}

/** A foreign key with its two tables. */
export class KeyQueries {
  readonly key: ForeignKey;
  readonly tables: Readonly<Record<Side, Table>>;
  readonly #session: Session;
  readonly #ids = new IdSource();

  private constructor(session: Session, key: ForeignKey, child: Table, parent: Table) {
    this.#session = session;
    this.key = key;
    this.tables = { child, parent };
  }

  /** `child` may be one of the child's partitions. */
  static async open(session: Session, key: ForeignKey, child = key.child): Promise<KeyQueries> {
    const [, version] = await Promise.all([
      manifestOf(session).locks.lockTables([child, key.parent], "ROW SHARE"),
      readCatalogVersion(session),
    ]);
    const recent = version === undefined ? undefined : await recentTables(session, [child, key.parent], version);
    const describe = async (oid: number): Promise<Table> => recent?.get(oid) ?? describeTable(session, oid);
    return new KeyQueries(session, key, await describe(child), await describe(key.parent));
  }

  columnsOf(side: Side): TableColumn[] {
    const names = side === "child" ? this.key.childColumns : this.key.parentColumns;
    return names.map((name) => this.tables[side].columns.find((column) => column.name === name)!);
  }

  /** Locks the parents of these keys of the child against going, and gives a key that has none. */
  async lockParents(keys: readonly Row[]): Promise<Row | undefined> {
    for (;;) {
      const found = await this.#findAndKeep("parent", keys, "child");
      if (found) return found.find(([, id]) => id === null)?.slice(2);
    }
  }

  /** Whether a child with this key stays, once whoever may be deleting it has finished. */
  async keepsChild(key: Row, of: Side): Promise<boolean> {
    const found = await this.#findAndKeep("child", [key], of, 1);
    return found !== undefined && found[0][1] !== null;
  }

  /** For too many keys to lock each: keeps out the parent's writers, but not other children's. */
  async lockAllParents(): Promise<void> {
    const { parent, child } = this.tables;
    // A large write of a table with a unique key already has it to itself.
    if (isTemporary(parent) || (parent.oid === child.oid && !parent.partitioning)) return;
    const kept = await manifestOf(this.#session).locks.lockTables([parent.oid], "SHARE");
    const haveChanged = (other: Session): Promise<boolean> =>
      manifestOf(other).locks.haveChanged(leavesOf(parent), kept!);
    if (kept && (await this.#session.services.withSession(this.#session.database, haveChanged)))
      throw concurrentUpdate();
  }

  /** A transaction that keeps its snapshot cannot see the children that others have since given these keys. */
  async refuseUnseenChildren(keys: readonly Row[] | undefined): Promise<void> {
    const kept = await manifestOf(this.#session).locks.keptSnapshot();
    if (!kept || isTemporary(this.tables.child)) return;
    const hasUnseen = await this.#session.services.withSession(this.#session.database, async (other) => {
      // It would otherwise queue behind an ALTER that waits for this very session.
      await other.host.query(pg`SET LOCAL lock_timeout = '1s'`);
      if (!(await manifestOf(other).stripes.haveGrown(leavesOf(this.tables.child), kept))) return false;
      return (
        !keys ||
        (await new KeyQueries(other, this.key, this.tables.child, this.tables.parent).findReferenced(keys)) !==
          undefined
      );
    });
    if (hasUnseen) throw concurrentUpdate();
  }

  /** One of the parent's keys that a child has. */
  async findReferenced(keys: readonly Row[]): Promise<Row | undefined> {
    const given = this.#values(keys, "parent");
    return (
      await this.#read(this.#join("semi", given, this.#scan("child", { keys, of: "parent" }), "parent"), given.keys, 1)
    )[0];
  }

  /** Distinct keys of the child that no parent has. */
  findOrphans(among: Among | undefined, most: number): Promise<Row[]> {
    const children = this.#scan("child", among);
    const listed = among && "keys" in among ? among : undefined;
    let { relation } = children;
    if (listed) {
      const given = this.#values(listed.keys, listed.of);
      const on = children.keys.map((own, at) =>
        listed.of === "parent" ? equal(given.keys[at], own) : compare("=", reference(own), reference(given.keys[at])),
      );
      relation = { kind: "join", type: "semi", on, inputs: [relation, given.relation] };
    }
    const keys = [...new Set(children.keys)];
    const calls = [
      {
        column: this.#ids.column("count", TYPES.int8),
        fn: { ...builtInFunction("count"), strict: false },
        args: [],
        distinct: false,
        order: [],
      },
    ];
    const distinct: Scan = {
      ...children,
      relation: { kind: "aggregate", phase: "single", keys, calls, inputs: [relation] },
    };
    return this.#read(this.#join("anti", distinct, this.#scan("parent", listed), "child"), children.keys, most);
  }

  /** Fails if one of the child's rows has no parent or, under MATCH FULL, only part of a key. */
  async requireParents(among: Among | undefined, blamed: Side): Promise<void> {
    if (this.key.matchesFull && blamed === "child" && !(among && "keys" in among)) {
      const { relation, keys } = this.#scan("child", among, new Map(), false);
      const any = (test: (column: Column) => Scalar): Scalar => ({
        kind: "or",
        type: TYPES.bool,
        args: keys.map(test),
      });
      const conditions = [any((column) => isNull(reference(column))), any((column) => not(isNull(reference(column))))];
      const [partial] =
        keys.length > 1 ? await this.#read({ kind: "filter", conditions, inputs: [relation] }, keys, 1) : [];
      if (partial) throw await this.violation("child", partial);
    }
    for (let orphan; ([orphan] = await this.findOrphans(among, 1)).length > 0;) {
      if (blamed === "child" || (await this.keepsChild(orphan, "child"))) throw await this.violation(blamed, orphan);
    }
  }

  async violation(blamed: Side, values: Row, isRestricted = false): Promise<SqlError> {
    const { child, parent } = this.tables;
    const shown = await describeKey(
      this.#session,
      this.tables[blamed],
      this.columnsOf(blamed).map(({ attnum }) => attnum),
      values,
    );
    const [key, constraint] = [shown ? `Key ${shown}` : "Key", `foreign key constraint "${this.key.name}"`];
    const names = { schema: child.schema, table: child.name, constraint: this.key.name };
    if (blamed === "child") {
      return new SqlError(
        SQLSTATE.foreignKeyViolation,
        `insert or update on table "${child.name}" violates ${constraint}`,
        {
          detail: values.includes(null)
            ? "MATCH FULL does not allow mixing of null and nonnull key values."
            : `${key} is not present in table "${parent.name}".`,
          ...names,
        },
      );
    }
    return new SqlError(
      isRestricted ? SQLSTATE.restrictViolation : SQLSTATE.foreignKeyViolation,
      `update or delete on table "${parent.name}" violates ${isRestricted ? "RESTRICT setting of " : ""}${constraint} on table "${child.name}"`,
      { detail: `${key} is ${isRestricted ? "" : "still "}referenced from table "${child.name}".`, ...names },
    );
  }

  /** For each key, the leaf and id of a row that has it, now locked against going, and the key. Nothing if one went first. */
  async #findAndKeep(side: Side, keys: readonly Row[], of: Side, most?: number): Promise<Row[] | undefined> {
    const table = this.tables[side];
    // Each snapshot stays open to the end, since that keeps the marks of what has changed after it.
    if (side === "parent" && this.#canLookUp(keys)) {
      const stored = new StoredRows(this.#session);
      try {
        const attnums = this.columnsOf(side).map(({ attnum }) => attnum);
        const found = await stored.find(table, attnums, keys);
        const rows = keys.map((key, at) => [String(table.oid), found[at]?.get(SYSTEM_ATTNUM.id) ?? null, ...key]);
        return await this.#keep(table, rows, stored.seen!);
      } finally {
        await stored.close();
      }
    }
    const [leaf, id] = [this.#ids.column("leaf", TYPES.int8), this.#ids.column("id", TYPES.int8)];
    const place = new Map([
      [SYSTEM_ATTNUM.tableOid, leaf],
      [SYSTEM_ATTNUM.id, id],
    ]);
    const given = this.#values(keys, of);
    const joined = this.#join("left", given, this.#scan(side, { keys, of }, place), of);
    const snapshot = await this.#session.services.storage.snapshot(this.#session, [{ table, partitions: [] }]);
    try {
      return await this.#keep(table, await this.#read(joined, [leaf, id, ...given.keys], most), snapshot.taken!);
    } finally {
      snapshot.release();
    }
  }

  /** A few keys that the parent's own types can hold need no plan. */
  #canLookUp(keys: readonly Row[]): boolean {
    const [{ parent }, own, given] = [this.tables, this.columnsOf("parent"), this.columnsOf("child")];
    const attnums = own.map(({ attnum }) => attnum);
    const areAlike = own.every(
      ({ type }, at) =>
        isDeepStrictEqual(type, given[at].type) ||
        (INTEGERS.includes(given[at].type.kind) && keys.every((key) => fitsInteger(key[at]!, type))),
    );
    return keys.length <= MOST_ROWS && areAlike && !isTemporary(parent) && isLookupKey(parent, attnums);
  }

  async #keep(table: Table, rows: Row[], seen: string): Promise<Row[] | undefined> {
    const claims = rows.flatMap(([leaf, id]) =>
      id === null ? [] : [{ leaf: Number(leaf), id, strength: STRENGTH.keyShare }],
    );
    if (claims.length === 0 || isTemporary(table)) return rows;
    this.#session.services.storage.noteLocks(
      this.#session,
      claims.map(({ leaf }) => leaf),
    );
    const { locks } = manifestOf(this.#session);
    const [, changes] = await Promise.all([locks.take(claims), locks.changesTo(claims, seen)]);
    return changes ? undefined : rows;
  }

  /** Rows with a whole key. Lists of values let the scan skip what cannot match, and the joins decide the rest. */
  #scan(side: Side, among: Among | undefined, extra = new Map<number, Column>(), isWhole = true): Scan {
    const stripe = this.#ids.column("stripe", TYPES.int8);
    if (among && "stripes" in among) extra.set(SYSTEM_ATTNUM.stripe, stripe);
    const scan = scanTable({ table: this.tables[side] }, this.#ids, extra);
    const keys = this.columnsOf(side).map(({ attnum }) => scan.columns.get(attnum)!);
    const conditions = isWhole ? keys.map((column) => not(isNull(reference(column)))) : [];
    if (among && "stripes" in among) conditions.push(isAnyOf(stripe, among.stripes.map(String)));
    else if (among) {
      for (const [at, { type }] of this.columnsOf(among.of).entries()) {
        const isAlike = type.oid === keys[at].type.oid && type.typmod === keys[at].type.typmod;
        if (isAlike)
          conditions.push(
            isAnyOf(
              keys[at],
              among.keys.map((row) => row[at]!),
            ),
          );
      }
    }
    return {
      keys,
      relation: conditions.length > 0 ? { kind: "filter", conditions, inputs: [scan.relation] } : scan.relation,
    };
  }

  #values(rows: readonly Row[], of: Side): Scan {
    const keys = this.columnsOf(of).map(({ name, type }) => this.#ids.column(name, type));
    return {
      keys,
      relation: {
        kind: "values",
        columns: keys,
        rows: rows.map((row) => row.map((value, at) => constant(value, keys[at].type))),
        inputs: [],
      },
    };
  }

  #join(type: "left" | "semi" | "anti", left: Scan, right: Scan, leftIs: Side): Relation {
    const [parent, child] = leftIs === "parent" ? [left, right] : [right, left];
    return {
      kind: "join",
      type,
      on: parent.keys.map((column, at) => equal(column, child.keys[at])),
      inputs: [left.relation, right.relation],
    };
  }

  async #read(relation: Relation, output: readonly Column[], count?: number): Promise<Row[]> {
    const root: Relation = count
      ? { kind: "limit", phase: "single", order: [], count, offset: 0, inputs: [relation] }
      : relation;
    return readText(this.#session, await planQuery(this.#session, { root, output, order: [], nextId: this.#ids.next }));
  }
}
