import type { RowLocking } from "./row-marks.ts";
import type { ForeignRows, Relation } from "../../base/plan/relation.ts";
import type { Column, IdSource, Scalar, SortKey } from "../../base/plan/scalar.ts";
import type { PgType } from "../../base/plan/type.ts";
import type { StatementCatalog } from "./catalog.ts";
import type { Folder } from "./fold.ts";
import type { Grouping } from "./grouping.ts";
import type { SetCalls } from "./set-calls.ts";
import type { QueryNode } from "./tree/nodes.ts";
import type { Windows } from "./windows.ts";
import type { Write } from "./common-tables.ts";

/** What a wrapper planned for this execution, by table oid. */
export type ForeignAccess = Readonly<{
  scans: ReadonlyMap<number, Readonly<{ foreign: ForeignRows; rows: number }>>;
  inserts: ReadonlyMap<number, Readonly<{ foreign: ForeignRows; hashedBy: readonly number[] }>>;
}>;

/** One pass over a statement. */
export type Translation = {
  /** Absent unless the statement will run and lock rows. */
  readonly locking?: RowLocking;
  readonly catalog: StatementCatalog;
  readonly foreign: ForeignAccess;
  readonly parameters: readonly Scalar[];
  readonly ids: IdSource;
  readonly folder: Folder;
  /** For a WITH query that writes. */
  readonly translateWrite: (query: QueryNode, translation: Translation, parent: Scope) => Write;
  expressionNodes: number;
  repeatedNodes: number;
  /** What the parts of the statement so far replace or delete. `read` gives the rows' identities. */
  readonly modified: Readonly<{ table: number; read(): Omit<Rows, "order"> }>[];
};

/** The values of a range table entry. */
export type Range = Readonly<{
  /** By attnum. System columns have the numbers of `SYSTEM_ATTNUM`. */
  values: ReadonlyMap<number, Scalar>;
  /** NULL where an outer join found no row. Absent if there always is one, or if nobody asks. */
  present?: Scalar;
  /** In RETURNING, what OLD and NEW mean. */
  old?: Range;
  new?: Range;
}>;

export type CommonTable = Readonly<{ cte: number; name: string; output: readonly Column[]; order: readonly SortKey[] }>;

/** What the placeholder nodes of the expression being translated stand for. */
export type Placeholders = Readonly<{
  /** The operand of a CASE, of an array's element cast or of a domain check. */
  operand?: () => Scalar;
  /** The output of the subquery that is being compared with. */
  subquery?: readonly Scalar[];
  /** The outputs of the subqueries of `SET (a, b) = (SELECT ...)`, by their number. */
  assigned?: ReadonlyMap<number, readonly Scalar[]>;
  /** Gives a value a column of its own, while a target list is translated. */
  settle?: (value: Scalar) => Scalar;
  /** What `$1` and so on mean where a function's body gets its arguments. */
  arguments?: readonly Scalar[];
  mergeAction?: Scalar;
}>;

/** The names that one level of a query can see. */
export class Scope {
  readonly translation: Translation;
  readonly parent?: Scope;
  /** Absent for a default or a constraint. */
  readonly query?: QueryNode;
  readonly ranges = new Map<number, Range>();
  /** The ranges that are read as of an earlier moment, when today's keys may not have held. */
  readonly pastRanges = new Set<number>();
  readonly commonTables = new Map<string, CommonTable>();
  placeholders: Placeholders = {};
  /** These collect calls while the select list is translated. */
  grouping?: Grouping;
  windows?: Windows;
  setCalls?: SetCalls;

  constructor(translation: Translation, query?: QueryNode, parent?: Scope) {
    this.translation = translation;
    this.query = query;
    this.parent = parent;
  }

  get catalog(): StatementCatalog {
    return this.translation.catalog;
  }

  up(levels: number): Scope {
    if (levels === 0) return this;
    if (!this.parent) throw new Error("a reference leads outside its statement");
    return this.parent.up(levels - 1);
  }

  type(oid: number, typmod = -1, collation = 0): PgType {
    return this.catalog.types.type(oid, typmod, collation);
  }

  column(name: string, type: PgType): Column {
    return this.translation.ids.column(name, type);
  }

  /** Runs `work` with the statement's target standing for `row`. */
  withTarget<T>(row: Range, work: () => T): T {
    const index = this.query?.resultRelation ?? 0;
    const before = this.ranges.get(index);
    this.ranges.set(index, row);
    const result = work();
    if (before) this.ranges.set(index, before);
    return result;
  }

  withPlaceholders<T>(placeholders: Placeholders, work: () => T): T {
    const before = this.placeholders;
    this.placeholders = { ...before, ...placeholders };
    const result = work();
    this.placeholders = before;
    return result;
  }
}

/** A relation with the columns of a select list, and the order that its rows were asked for in. */
export type Rows = Readonly<{
  relation: Relation;
  output: readonly Column[];
  order: readonly SortKey[];
}>;
