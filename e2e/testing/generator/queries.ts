// Random queries whose rows do not depend on the plan: every limit follows a total order, and what can fail is guarded.
import { guardedValue, twinRows, zonedValue } from "./hazards.ts";
import { Random } from "./random.ts";
import { COLUMNS, literal, TABLES, type Kind } from "./tables.ts";

type Term = Readonly<{ sql: string; kind: Kind }>;
type FromItem = Readonly<{ name: string; columns: readonly Term[] }>;
type From = Readonly<{ sql: string; columns: readonly Term[] }>;

/** `depth` is how many more levels of subquery may follow. */
type Scope = Readonly<{ own: readonly Term[]; outer: readonly Term[]; ctes: readonly FromItem[]; depth: number }>;

const COMPARISONS = ["=", "=", "=", "<>", "<", "<=", ">", ">="];
const TABLE_COLUMNS: readonly Term[] = [
  { sql: "id", kind: "number" },
  ...COLUMNS.map(({ name, kind }) => ({ sql: name, kind })),
];
/** Keeps results small, and PostgreSQL's nested loops short. */
const MAX_TABLES = 7;

const FRAMES = [
  "",
  "",
  " GROUPS 1 PRECEDING",
  " GROUPS BETWEEN 1 FOLLOWING AND 2 FOLLOWING",
  " GROUPS BETWEEN 1 PRECEDING AND CURRENT ROW EXCLUDE TIES",
  " RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING",
  " RANGE BETWEEN 1 PRECEDING AND 2 FOLLOWING EXCLUDE CURRENT ROW",
  " ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING EXCLUDE GROUP",
];

export type Generated = Readonly<{ sql: string; isOrdered: boolean }>;

export function generateQuery(seed: number): Generated {
  return new QueryMaker(new Random(seed)).statement();
}

class QueryMaker {
  private readonly random: Random;
  private names = 0;
  private tables = 0;

  constructor(random: Random) {
    this.random = random;
  }

  statement(): Generated {
    const kinds = this.kinds();
    const sql = this.query({ own: [], outer: [], ctes: [], depth: this.random.pick([1, 2, 2, 3]) }, kinds);
    const isOrdered = this.random.percent(25);
    return { sql: isOrdered ? `SELECT * FROM (${sql}) sorted ${this.totalOrder(kinds)}` : sql, isOrdered };
  }

  private kind(): Kind {
    return this.random.percent(80) ? "number" : "text";
  }

  private kinds(): Kind[] {
    return ["number", ...this.random.several(0, 2, () => this.kind())];
  }

  private nesting({ depth }: Scope, weight: number): number {
    return depth > 0 && this.tables < MAX_TABLES ? weight : 0;
  }

  private inside(scope: Scope): Scope {
    const outer = this.random.percent(75) ? [...scope.own, ...scope.outer] : [];
    return { ...scope, own: [], outer, depth: scope.depth - 1 };
  }

  private query(scope: Scope, kinds: readonly Kind[]): string {
    const { random } = this;
    const operand = () => `(${this.query({ ...scope, depth: scope.depth - 1 }, kinds)})`;
    const operator = () =>
      random.pick(["UNION ALL", "UNION ALL", "UNION", "INTERSECT", "EXCEPT", "INTERSECT ALL", "EXCEPT ALL"]);
    return random.weighted(
      [80, () => this.select(scope, kinds)],
      [
        10,
        () =>
          `${this.select(scope, kinds)} ${this.totalOrder(kinds)} LIMIT ${random.below(6)} OFFSET ${random.pick([0, 0, 1, 3])}`,
      ],
      [this.nesting(scope, 10), () => `${operand()} ${operator()} ${operand()}`],
      [3, () => `SELECT DISTINCT ON (1) * FROM (${this.select(scope, kinds)}) firsts ${this.totalOrder(kinds)}`],
      [this.nesting(scope, 10), () => this.withCte(scope, kinds)],
    );
  }

  private totalOrder(kinds: readonly Kind[]): string {
    return `ORDER BY ${kinds.map((_, at) => `${at + 1}${this.direction()}`).join(", ")}`;
  }

  private direction(): string {
    return this.random.pick(["", "", " DESC", " NULLS FIRST", " DESC NULLS LAST"]);
  }

  private withCte(scope: Scope, kinds: readonly Kind[]): string {
    const name = `w${this.names++}`;
    const isRecursive = this.random.percent(15);
    const own: Kind[] = isRecursive ? ["number"] : this.kinds();
    const first = this.query({ ...scope, depth: scope.depth - 1 }, own);
    const definition = isRecursive
      ? `SELECT c0::int FROM (${first}) s ${this.random.pick(["UNION", "UNION ALL"])} SELECT c0 + 2 FROM ${name} WHERE c0 BETWEEN 0 AND 3`
      : first;
    const source = { name, columns: own.map((kind, at) => ({ sql: `c${at}`, kind })) };
    const how = this.random.pick(["", "", "", "MATERIALIZED ", "NOT MATERIALIZED "]);
    const body = this.select({ ...scope, ctes: [...scope.ctes, source] }, kinds);
    return `WITH ${isRecursive ? "RECURSIVE " : ""}${name} AS ${how}(${definition}) ${body}`;
  }

  private select(enclosing: Scope, kinds: readonly Kind[], forceAggregate = false): string {
    const { random } = this;
    const from = this.from(enclosing, this.tables < MAX_TABLES ? random.pick([1, 1, 1, 2, 2, 3]) : 1);
    const scope = { ...enclosing, own: from.columns };
    const conditions = random.several(0, 1, () => this.condition(scope));
    if (scope.outer.length > 0 && random.percent(75)) conditions.push(this.link(scope.own, scope.outer));
    const tail = `FROM ${from.sql}${conditions.length > 0 ? ` WHERE ${conditions.join(" AND ")}` : ""}`;
    const list = (make: (kind: Kind) => string) => kinds.map((kind, at) => `${make(kind)} AS c${at}`).join(", ");
    if (!forceAggregate && random.percent(72)) {
      const item = (kind: Kind) =>
        kind === "number" && random.percent(10) ? this.window(scope) : this.value(scope, kind);
      return `SELECT ${random.percent(10) ? "DISTINCT " : ""}${list(item)} ${tail}`;
    }
    const keys = forceAggregate ? [] : random.several(0, 2, () => random.pick(scope.own));
    const names = keys.map(({ sql }) => sql).join(", ");
    const grouping = random.pick([
      names,
      names,
      names,
      `ROLLUP (${names})`,
      `CUBE (${names})`,
      `GROUPING SETS (${names}, ())`,
    ]);
    const item = (kind: Kind) => {
      const usable = keys.filter((key) => key.kind === kind);
      if (keys.length > 0 && kind === "number" && random.percent(5)) return `GROUPING(${names})`;
      return usable.length > 0 && random.percent(55) ? random.pick(usable).sql : this.aggregate(scope, kind);
    };
    const having = random.percent(20)
      ? ` HAVING ${item("number")} ${random.pick(COMPARISONS)} ${literal(random, "number")}`
      : "";
    return `SELECT ${list(item)} ${tail}${keys.length > 0 ? ` GROUP BY ${grouping}` : ""}${having}`;
  }

  private from(scope: Scope, count: number): From {
    const { random } = this;
    if (count === 1) return this.source(scope);
    const leftCount = 1 + random.below(count - 1);
    const left = this.from(scope, leftCount);
    const type = random.pick(["", "", "", "LEFT ", "LEFT ", "RIGHT ", "FULL "]);
    const isLateral = (type === "" || type === "LEFT ") && random.below(100) < this.nesting(scope, 20);
    const right = isLateral
      ? this.derived({ ...scope, outer: [...left.columns, ...scope.outer] }, "LATERAL ")
      : this.from(scope, count - leftCount);
    const columns = [...left.columns, ...right.columns];
    const more = random.percent(30)
      ? ` AND ${this.condition({ ...scope, own: columns, depth: type === "FULL " ? 0 : scope.depth })}`
      : "";
    const link = isLateral && random.percent(60) ? "true" : this.link(left.columns, right.columns, type === "FULL ");
    return { sql: `(${left.sql} ${type}JOIN ${right.sql} ON ${link}${more})`, columns };
  }

  private source(scope: Scope): From {
    const { random } = this;
    const named = ({ name, columns }: FromItem) => this.aliased(name, columns);
    const row = () => `(${literal(random, "number")}, ${random.percent(20) ? "NULL::int" : literal(random, "number")})`;
    const numbers = (count: number): Term[] =>
      Array.from({ length: count }, (_, at) => ({ sql: `c${at}`, kind: "number" }));
    const source = random.weighted(
      [80, () => named({ name: random.pick(TABLES), columns: TABLE_COLUMNS })],
      [scope.ctes.length > 0 ? 120 : 0, () => named(random.pick(scope.ctes))],
      [this.nesting(scope, 20), () => this.derived(scope, "")],
      [2, () => this.aliased(`(VALUES ${random.several(1, 3, row).join(", ")})`, numbers(2), " (c0, c1)")],
      [this.nesting(scope, 6), () => this.aliased(twinRows(random), numbers(2), " (c0, c1)")],
      [2, () => this.aliased(`generate_series(0, ${random.below(4)})`, numbers(1), " (c0)")],
      [
        scope.outer.length > 0 ? 6 : 0,
        () => {
          const items = random.several(1, 3, () => this.column(scope.outer, "number"));
          return this.aliased(`unnest(ARRAY[${items.join(", ")}])`, numbers(1), " (c0)");
        },
      ],
    );
    this.tables++;
    return source;
  }

  private derived(scope: Scope, prefix: string): From {
    const kinds = this.kinds();
    const query = this.query({ ...scope, depth: scope.depth - 1 }, kinds);
    return this.aliased(
      `${prefix}(${query})`,
      kinds.map((kind, at) => ({ sql: `c${at}`, kind })),
    );
  }

  private aliased(sql: string, columns: readonly Term[], columnList = ""): From {
    const alias = `r${this.names++}`;
    return {
      sql: `${sql} ${alias}${columnList}`,
      columns: columns.map((column) => ({ ...column, sql: `${alias}.${column.sql}` })),
    };
  }

  private column(columns: readonly Term[], kind: Kind): string {
    const usable = columns.filter((column) => column.kind === kind);
    if (usable.length === 0) return `${this.column(columns, "number")}::int::text`;
    // Distribution and partition keys are favoured, since that is where placement matters.
    const keys = usable.filter(({ sql }) => /\.[ab]$/.test(sql));
    return this.random.pick(keys.length > 0 && this.random.percent(45) ? keys : usable).sql;
  }

  private link(left: readonly Term[], right: readonly Term[], mustHash = false): string {
    const kind = this.kind();
    const operator =
      mustHash || this.random.percent(75) ? "=" : this.random.pick([...COMPARISONS, "IS NOT DISTINCT FROM"]);
    const offset = kind === "number" && this.random.percent(8) ? " + 1" : "";
    return `${this.column(left, kind)} ${operator} ${this.column(right, kind)}${offset}`;
  }

  private value(scope: Scope, kind: Kind): string {
    const { random } = this;
    const value = () => this.value(scope, kind);
    return random.weighted(
      [70, () => this.column(scope.own, kind)],
      [scope.outer.length > 0 ? 6 : 0, () => this.column(scope.outer, kind)],
      [3, () => literal(random, kind) + (kind === "text" ? "::text" : "")],
      [5, () => `(${value()} ${kind === "text" ? "||" : random.pick(["+", "-"])} ${value()})`],
      [4, () => `COALESCE(${value()}, ${literal(random, kind)})`],
      [4, () => `CASE WHEN ${this.condition(scope)} THEN ${value()} ELSE ${random.percent(30) ? "NULL" : value()} END`],
      [kind === "number" ? 3 : 0, () => `(${this.condition(scope)})::int`],
      [kind === "number" ? 6 : 0, () => guardedValue(random, this.column(scope.own, kind), this.nesting(scope, 1) > 0)],
      [kind === "number" ? 2 : 0, () => zonedValue(random, this.column(scope.own, kind))],
      [this.nesting(scope, 9), () => `(${this.scalarSubquery(scope, kind)})`],
    );
  }

  private scalarSubquery(scope: Scope, kind: Kind): string {
    const column = () =>
      this.column(
        TABLE_COLUMNS.map((term) => ({ ...term, sql: `k.${term.sql}` })),
        kind,
      );
    return this.random.weighted(
      [6, () => this.select(this.inside(scope), [kind], true)],
      [3, () => `${this.select(this.inside(scope), [kind])} ${this.totalOrder([kind])} LIMIT 1`],
      [
        2,
        () => `SELECT ${column()} FROM ${this.random.pick(TABLES)} k WHERE k.id = ${this.column(scope.own, "number")}`,
      ],
    );
  }

  private condition(scope: Scope): string {
    const { random } = this;
    const kind = this.kind();
    const value = () => this.value(scope, kind);
    const condition = () => this.condition(scope);
    const maybeNot = () => random.pick(["", "NOT "]);
    const subquery = (...kinds: Kind[]) => `(${this.query(this.inside(scope), kinds)})`;
    return random.weighted(
      [22, () => `${value()} ${random.pick(COMPARISONS)} ${literal(random, kind)}`],
      [12, () => `${value()} ${random.pick(COMPARISONS)} ${value()}`],
      [8, () => `${value()} IS ${maybeNot()}NULL`],
      [
        6,
        () =>
          `${value()} ${maybeNot()}IN (${random.several(1, 3, () => (random.percent(8) ? "NULL" : literal(random, kind))).join(", ")})`,
      ],
      [9, () => `(${condition()} OR ${condition()})`],
      [7, () => `(${condition()} AND ${condition()})`],
      [3, () => `NOT (${condition()})`],
      [2, () => `(${condition()}) IS ${maybeNot()}${random.pick(["TRUE", "FALSE", "UNKNOWN"])}`],
      [this.nesting(scope, 12), () => `${maybeNot()}EXISTS ${subquery(kind)}`],
      [this.nesting(scope, 12), () => `${value()} ${maybeNot()}IN ${subquery(kind)}`],
      [
        this.nesting(scope, 3),
        () => `(${value()}, ${this.value(scope, "number")}) ${maybeNot()}IN ${subquery(kind, "number")}`,
      ],
      [
        this.nesting(scope, 6),
        () => `${value()} ${random.pick(COMPARISONS)} ${random.pick(["ANY", "ALL"])} ${subquery(kind)}`,
      ],
    );
  }

  /** An argument that named only outer columns would make it the outer query's aggregate. */
  private aggregate(scope: Scope, kind: Kind): string {
    const { random } = this;
    const column = this.column(scope.own, kind);
    const argument = kind === "number" && random.percent(20) ? `${column} + ${this.value(scope, kind)}` : column;
    if (random.percent(6)) {
      return kind === "text"
        ? `string_agg(${column}, '' ORDER BY ${column}${this.direction()})`
        : `percentile_disc(0.5) WITHIN GROUP (ORDER BY ${argument})`;
    }
    const name = random.pick(kind === "text" ? ["min", "max"] : ["count", "sum", "sum", "min", "max"]);
    if (name === "count" && random.percent(50)) return "count(*)";
    const filter = random.percent(12) ? ` FILTER (WHERE ${this.condition({ ...scope, depth: 0 })})` : "";
    return `${name}(${random.percent(18) ? "DISTINCT " : ""}${argument})${filter}`;
  }

  private window({ own }: Scope): string {
    const { random } = this;
    const argument = this.column(own, "number");
    const call = random.pick(["rank()", "dense_rank()", "count(*)", `sum(${argument})`, `max(${argument})`]);
    const partition = random.percent(70) ? `PARTITION BY ${random.pick(own).sql} ` : "";
    const frame = random.pick(FRAMES);
    const key = frame.includes("RANGE") ? this.column(own, "number") : random.pick(own).sql;
    return `${call} OVER (${partition}${random.percent(70) ? `ORDER BY ${key}${this.direction()}${frame}` : ""})`;
  }
}
