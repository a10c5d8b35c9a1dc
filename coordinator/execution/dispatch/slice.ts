// Turns the operators between two motions into one DuckDB statement.
import { unsupported } from "../../../proto/errors.ts";
import { duck, type DuckSql } from "../../../proto/sql.ts";
import type { NodeId, Source } from "../../../proto/task.ts";
import type { PlanNode } from "../../base/plan/physical.ts";
import { TRUE, type Column, type ColumnId, type Scalar, type SortKey } from "../../base/plan/scalar.ts";
import { TYPES } from "../../base/plan/type.ts";
import {
  comparisonKey,
  compileScalar,
  compileWindow,
  mayOverflow,
  segmentOf,
  sortKeySql,
  type Bindings,
} from "../../base/types/index.ts";
import { sourcesOn, type Input } from "./input.ts";
import { countedAs } from "./measurements.ts";
import { aggregateSql } from "./sql/aggregates.ts";
import { expandSql, valuesSql } from "./sql/generated-rows.ts";
import { joinSql } from "./sql/joins.ts";
import {
  fenced,
  formsOf,
  narrowed,
  nested,
  plain,
  render,
  selectFrom,
  valueOf,
  withValues,
  type Forms,
  type Select,
} from "./sql/select.ts";
import { branchSql, storedForms, unionAllSql } from "./sql/unions.ts";
import { withSettledArguments } from "./sql/settled-arguments.ts";

/** A relation whose one value is the number of the node that runs the task. */
const HERE = "here";

export type SliceOptions = Readonly<{
  top: PlanNode;
  nodes: readonly NodeId[];
  /** By plan node: every scan, motion and other operator whose rows come from outside the statement. */
  inputs: ReadonlyMap<number, Input>;
  settings: Bindings["settings"];
  magnitudes: Bindings["magnitudes"];
  isProfiled: boolean;
}>;

export class Slice {
  readonly top: PlanNode;
  readonly nodes: readonly NodeId[];
  /** The rows of `top`. */
  readonly select: Select;
  /** Those that the statement reads. */
  readonly inputs: Input[] = [];
  readonly #options: SliceOptions;
  readonly #sources: Record<string, (node: NodeId) => Source> = {};
  readonly #workTables = new Map<number, Forms>();
  readonly #overflowing = new Set<ColumnId>();
  /** While a recursion's step is compiled, the definitions of the inputs that it reads. */
  #stepInputs?: DuckSql[];

  constructor(options: SliceOptions) {
    this.#options = options;
    this.top = options.top;
    this.nodes = options.nodes;
    this.select = plain(this.#compile(options.top));
  }

  readonly scopeOf = (select: Select): Bindings => ({
    column: (id) => valueOf(select, id),
    settings: this.#options.settings,
    magnitudes: this.#options.magnitudes,
    overflowing: this.#overflowing,
  });

  sourcesOn(node: NodeId): Record<string, Source> {
    return sourcesOn({ sources: this.#sources }, node);
  }

  /** Makes the operators part of a larger statement. */
  asInput(): Input {
    const finishing = this.inputs.filter(({ finish }) => finish);
    const finish: Input["finish"] = async (results) => {
      for (const input of finishing) await input.finish!(results);
    };
    return {
      sources: this.#sources,
      select: this.select,
      mayHaveRows: (node) => this.#mayHaveRows(this.top, node),
      finish: finishing.length > 0 ? finish : undefined,
    };
  }

  orderBy(select: Select, order: readonly SortKey[]): DuckSql {
    return order.length === 0 ? duck`` : duck` ORDER BY ${order.map((key) => sortKeySql(key, this.scopeOf(select)))}`;
  }

  /** The nodes that may return rows. The others need no task. */
  get busyNodes(): NodeId[] {
    // A foreign source expects each of its readers.
    const isExpected = this.inputs.some(({ finish }) => finish);
    return this.nodes.filter((node) => isExpected || this.#mayHaveRows(this.top, node));
  }

  #mayHaveRows(plan: PlanNode, node: NodeId): boolean {
    const input = this.#options.inputs.get(plan.id);
    if (input) return input.mayHaveRows(node);
    const has = (index: number): boolean => this.#mayHaveRows(plan.inputs.at(index)!, node);
    switch (plan.kind) {
      case "values":
        return plan.rows.length > 0;
      case "cteScan":
        return true;
      case "aggregate":
        return (plan.sets ?? [plan.keys]).some((set) => set.length === 0) || has(0);
      case "unionAll":
        return plan.inputs.some((_, index) => has(index));
      case "with":
      case "sequence":
        return has(-1);
      case "join":
        if (plan.type === "inner" || plan.type === "semi") return has(0) && has(1);
        return plan.type === "full" ? has(0) || has(1) : has(plan.type === "right" ? 1 : 0);
      default:
        return has(0);
    }
  }

  #compile(plan: PlanNode, parent?: PlanNode): Select {
    const select = narrowed(this.#operator(plan), plan.output);
    // Counting a scan's rows apart would keep its filter out of it.
    const isFilteredScan = plan.kind === "scan" && parent?.kind === "filter";
    const isCounted = this.#options.inputs.get(plan.id)?.isCounted;
    return this.#options.isProfiled && !isFilteredScan && !isCounted ? countedAs(plan.id, select) : select;
  }

  #operator(plan: PlanNode): Select {
    const ready = this.#options.inputs.get(plan.id);
    if (ready) {
      this.inputs.push(ready);
      Object.assign(this.#sources, ready.sources);
      return this.#stepInputs ? this.#readOnce(ready.select, this.#stepInputs) : ready.select;
    }
    const input = (index = 0): Select => plain(this.#compile(plan.inputs.at(index)!, plan));
    const inputs = (): Select[] => plan.inputs.map((each) => this.#compile(each));
    switch (plan.kind) {
      case "values":
        return valuesSql(plan, this.scopeOf(selectFrom(duck``, new Map())));
      case "filter":
        return this.#filtered(input(), plan.conditions);
      case "project": {
        const rows = input();
        const scope = this.scopeOf(rows);
        for (const { column, value } of plan.computed) if (mayOverflow(value, scope)) this.#overflowing.add(column.id);
        return withValues(
          rows,
          plan.computed.map(({ column, value }) => [column.id, compileScalar(value, scope)]),
        );
      }
      case "expand":
        return expandSql(plan, input(), this.scopeOf);
      case "aggregate":
        return aggregateSql(plan, input(), this.scopeOf);
      case "window": {
        const { input: rows, calls } = withSettledArguments(input(), plan.calls, this.scopeOf);
        const scope = this.scopeOf(rows);
        return nested(
          withValues(
            rows,
            calls.map((call) => [call.column.id, compileWindow(call, plan, scope)]),
          ),
        );
      }
      case "join":
        return joinSql(plan, inputs(), this.scopeOf);
      case "unionAll":
        return unionAllSql(plan, inputs());
      case "limit": {
        const rows = input();
        const limit = plan.count === undefined ? "" : duck` LIMIT ${bounded(plan.count)}`;
        return nested(rows, duck`${this.orderBy(rows, plan.order)}${limit} OFFSET ${bounded(plan.offset)}`);
      }
      case "assert":
        return fenced(this.#filtered(fenced(input()), [firstViolation(plan.checks)]));
      case "securityBarrier":
        return fenced(input());
      case "keepOwn":
        return this.#ownRows(input(), plan.keys, plan.segments);
      case "recursiveUnion":
        return this.#recursion(plan);
      case "cteScan":
        return renamedFor(plan, selectFrom(duck`cte${plan.cte}`, this.#workTables.get(plan.cte)!));
      // Whoever needs an order sorts: a limit, a merging gather or the result.
      case "sort":
      case "filterProducer":
      case "filterConsumer":
      case "with":
      case "sequence":
        return input(-1);
      case "scan":
      case "foreignScan":
      case "motion":
      case "host":
      case "insert":
      case "delete":
      case "foreignInsert":
        throw new Error(`a ${plan.kind} operator cannot run inside a slice`);
    }
  }

  #filtered(rows: Select, conditions: readonly Scalar[]): Select {
    const tests = conditions.map((condition) => compileScalar(condition, this.scopeOf(rows)).sql);
    return { ...rows, where: [...rows.where, ...tests] };
  }

  #ownRows(rows: Select, keys: readonly Column[], segments: number): Select {
    this.#sources[HERE] = (node) => ({ kind: "query", sql: duck`SELECT ${node}`.text });
    const owner =
      keys.length === 0
        ? "0"
        : segmentOf(
            keys.map(({ id }) => valueOf(rows, id)),
            segments,
          );
    return { ...rows, where: [...rows.where, duck`${owner} = (FROM ${HERE})`] };
  }

  #recursion(plan: Extract<PlanNode, { kind: "recursiveUnion" }>): Select {
    const forms = storedForms(plan.columns);
    const rows = selectFrom(duck`cte${plan.cte}`, forms);
    const loose = plan.columns.find(({ id }) => comparisonKey(valueOf(rows, id)) !== valueOf(rows, id).sql);
    if (loose && !plan.all) throw unsupported(`recursive UNION without ALL over type ${loose.type.sqlName}`);
    this.#workTables.set(plan.cte, forms);
    const branch = (at: number): DuckSql =>
      branchSql(this.#compile(plan.inputs[at]), plan.inputColumns[at], plan.columns, forms);
    const first = branch(0);
    const [enclosing, definitions] = [this.#stepInputs, new Array<DuckSql>()];
    this.#stepInputs ??= definitions;
    const loop = duck`${rows.from} AS (${first} UNION ${plan.all ? "ALL " : ""}${branch(1)})`;
    this.#stepInputs = enclosing;
    return selectFrom(duck`(WITH RECURSIVE ${[...definitions, loop]} FROM ${rows.from})`, forms);
  }

  /** DuckDB can deadlock for good when it is interrupted while a recursion's step reads a file. */
  #readOnce(input: Select, definitions: DuckSql[]): Select {
    const name = duck`step_input${this.inputs.length}`;
    definitions.push(duck`${name} AS MATERIALIZED (${render(input)})`);
    return selectFrom(name, formsOf(input.values));
  }
}

/** A definition's rows under a scan's own columns. Nested at once, since a statement may read it twice. */
export function renamedFor({ columns, output }: Extract<PlanNode, { kind: "cteScan" }>, definition: Select): Select {
  const read = columns.filter(({ column }) => output.some(({ id }) => id === column.id));
  return nested({
    ...definition,
    values: new Map(read.map(({ column, source }) => [column.id, valueOf(definition, source.id)])),
  });
}

/** True for a row that passes every check; raises the first failing check's error for any other. */
function firstViolation(checks: Extract<PlanNode, { kind: "assert" }>["checks"]): Scalar {
  const branches = checks.flatMap(({ violated, error }) => [violated, { ...error, type: TYPES.bool }]);
  return { kind: "case", type: TYPES.bool, args: [...branches, TRUE] };
}

/** DuckDB refuses counts near the top of bigint, which no result reaches. */
function bounded(count: number): number {
  return Math.min(count, Number.MAX_SAFE_INTEGER);
}
