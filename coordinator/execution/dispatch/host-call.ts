// A host step's statement, and the tasks that run it over spooled arguments.
import { duck, pg, type DuckSql, type PgSql } from "../../../proto/sql.ts";
import type { NodeId, TaskResult } from "../../../proto/task.ts";
import { keepsInputColumns } from "../../base/plan/relation.ts";
import type { Column, ColumnId } from "../../base/plan/scalar.ts";
import { TYPES } from "../../base/plan/type.ts";
import { canonicalText, fromCanonicalText, type Value } from "../../base/types/index.ts";
import { argumentsSql, printableSql } from "../../data/evaluation/evaluation-sql.ts";
import type { Offer } from "../../data/evaluation/evaluations.ts";
import type { Dispatcher } from "./dispatcher.ts";
import { sourcesOn, type Input, type Spool } from "./input.ts";
import type { NodeOf } from "./plan-walk.ts";
import { RoutineCalls } from "./routine-calls.ts";
import { columnName, engineColumns, formsOf, render, valueOf, type Select } from "./sql/select.ts";

export type HostStep = NodeOf<"host">;

/** Ids above the query's own. The first is for the number of an input row. */
export function numberColumn({ id }: HostStep, slot = 0): Column {
  return { id: (slot + 1) * 1e9 + id, name: "row", type: TYPES.int8 };
}

/** A step that runs for each portion of a table has spools of its own for each. */
export function spoolName({ rounds }: Dispatcher, { id }: HostStep, what: string): string {
  return `${rounds.get(id)?.prefix() ?? ""}${what}${id}`;
}

export class HostCall {
  readonly step: HostStep;
  /** The number of the row that a result belongs to. */
  readonly answered: Column;
  readonly #dispatcher: Dispatcher;
  readonly #offer: Offer;

  private constructor(dispatcher: Dispatcher, step: HostStep, offer: Offer) {
    this.step = step;
    this.answered = numberColumn(step, 1);
    this.#dispatcher = dispatcher;
    this.#offer = offer;
  }

  static async offer(dispatcher: Dispatcher, step: HostStep): Promise<HostCall> {
    const given = step.inputs.map(
      (_, at) =>
        pg`given${at} AS (${argumentsSql(
          at,
          argumentsOf(step, at).map(({ type }) => type),
        )})`,
    );
    const isNumbered = keepsInputColumns(step.mode);
    const nameOf = (column: Column): PgSql => pg`r${step.columns.indexOf(column)}`;
    const names = [...(isNumbered ? [pg`n`] : []), ...step.columns.map(nameOf)];
    const result = pg`result${names.length > 0 ? pg` (${names})` : ""} AS (${step.sql})`;
    // A volatile function may change a setting between two rows.
    const settings =
      step.volatile && (step.portability?.bound || !step.portability) ? undefined : dispatcher.context.settings;
    const calls = step.routine && new RoutineCalls(dispatcher.context.session, step, dispatcher.context.plan.root);
    const offer = await dispatcher.evaluations.offer({
      sqlWith: (items) => pg`WITH ${[...given, result]} SELECT ${items} FROM result`,
      items: [
        isNumbered ? pg`n` : pg`0`,
        ...resultsOf(step).map((column) => printableSql(nameOf(column), column.type, settings)),
      ],
      computeBatch: calls && ((batch, onHost) => calls.compute(batch, resultsOf(step), onHost)),
      isWhole: needsAllRows(step),
      portability: step.distribution.kind === "singleton" ? undefined : step.portability,
    });
    return new HostCall(dispatcher, step, offer);
  }

  /**
   * `sides` hold the numbered arguments of each input. With `beside`, a result gets these values of its argument row
   * in place of that row's number. Results stay on their node, unless there are `targets`.
   */
  async run(
    nodes: readonly NodeId[],
    sides: readonly Input[],
    { beside, targets }: Readonly<{ beside?: ReadonlyMap<ColumnId, Value>; targets?: readonly NodeId[] }> = {},
  ): Promise<Spool> {
    const { step } = this;
    const number = columnName(numberColumn(step).id);
    const selects = sides.map(({ select }, at) => {
      const texts = argumentsOf(step, at).map(
        ({ id }, index) => duck`${canonicalText(valueOf(select, id))} AS text${index}`,
      );
      return duck`${render(select, [number, ...texts])}${step.volatile ? duck` ORDER BY ${number}` : ""}`.text;
    });
    const answered = fromCanonicalText(duck`r0`, TYPES.int8);
    const values = new Map([
      ...(beside ?? (keepsInputColumns(step.mode) ? [[this.answered.id, answered] as const] : [])),
      ...resultsOf(step).map(({ id, type }, at) => [id, fromCanonicalText(duck`r${at + 1}`, type)] as const),
    ]);
    const from = beside ? duck`evaluated JOIN ${sides[0].select.from} ON ${answered.sql} = ${number}` : duck`evaluated`;
    const evaluated = { kind: "evaluated", evaluation: this.#offer.evaluation, selects } as const;
    const sources = Object.assign({}, ...sides.map((side) => side.sources), { evaluated: () => evaluated });
    const { results, ...spool } = await spoolFrom(this.#dispatcher, { sources }, nodes, {
      name: spoolName(this.#dispatcher, step, "answered"),
      select: { from, where: [], values },
      targetsOf: (node) => targets ?? [node],
    });
    const details = this.#dispatcher.evaluations.finish(this.#offer, results);
    if (Object.keys(details).length > 0) this.#dispatcher.measurements.add(step.id, { details });
    return spool;
  }
}

/** A step that takes any division of its rows runs for each batch, and so on several backends. */
function needsAllRows({ mode, inputs, together, portability }: HostStep): boolean {
  if (mode === "perRow" || mode === "lateral") return false;
  return mode === "ranks" || inputs.length !== 1 || together !== undefined || !portability;
}

function argumentsOf({ arguments: all, inputs }: HostStep, input: number): readonly Column[] {
  return inputs.length === 1 ? all : all.filter(({ id }) => inputs[input].output.some((column) => column.id === id));
}

function resultsOf({ columns, output }: HostStep): Column[] {
  return columns.filter(({ id }) => output.some((column) => column.id === id));
}

/** Runs a query over spools, outside any slice. `sql` replaces the plain rendering of `select`. */
export async function spoolFrom(
  dispatcher: Dispatcher,
  input: Pick<Input, "sources">,
  nodes: readonly NodeId[],
  {
    name,
    select,
    sql = render(select),
    targetsOf,
  }: Readonly<{ name: string; select: Select; sql?: DuckSql; targetsOf(node: NodeId): readonly NodeId[] }>,
): Promise<Spool & Readonly<{ results: readonly TaskResult[] }>> {
  const forms = formsOf(select.values);
  const results = await Promise.all(
    nodes.map((node) =>
      dispatcher.task(node, {
        inputs: sourcesOn(input, node),
        sql,
        columns: engineColumns(forms),
        sink: { kind: "spool", spool: name, targets: targetsOf(node), routed: false },
      }),
    ),
  );
  dispatcher.context.session.current.account(results);
  const rows = results.reduce((sum, { rowCount }) => sum + rowCount, 0);
  return { name, forms, rows, holders: new Set(results.flatMap(({ reached }) => reached ?? [])), results };
}
