import { duck } from "../../../proto/sql.ts";
import type { NodeId, Source, TaskResult } from "../../../proto/task.ts";
import { engineColumns, selectFrom, type Forms, type Select } from "./sql/select.ts";

/** The rows that an operator at the edge of a slice stands for, ready to be read. */
export type Input = Readonly<{
  /** The relations that `select` names. */
  sources: Readonly<Record<string, (node: NodeId) => Source>>;
  select: Select;
  /** False only where there is certain to be no row. */
  mayHaveRows(node: NodeId): boolean;
  /** Set when the rows are just those of a spool. */
  spool?: Spool;
  /** An earlier statement has counted the operator's rows for EXPLAIN ANALYZE. */
  isCounted?: boolean;
  /** Gets the results of the tasks that read it. */
  finish?(results: TaskResult[]): Promise<void>;
}>;

/** Frames that tasks have left on their targets. `rows` counts a broadcast row once. */
export type Spool = Readonly<{
  name: string;
  forms: Forms;
  rows: number;
  holders: ReadonlySet<NodeId>;
  isBroadcast?: boolean;
}>;

export function spoolInput(spool: Spool): Input {
  const { name, forms, holders } = spool;
  return {
    spool,
    sources: { [name]: () => ({ kind: "spool", spool: name, columns: engineColumns(forms) }) },
    select: selectFrom(duck.identifier(name), forms),
    mayHaveRows: (node) => holders.has(node),
  };
}

export function sourcesOn({ sources }: Pick<Input, "sources">, node: NodeId): Record<string, Source> {
  return Object.fromEntries(Object.entries(sources).map(([name, source]) => [name, source(node)]));
}

export function storedRows(sources: Readonly<Record<string, Source>>): number {
  const stripes = Object.values(sources).flatMap((source) => (source.kind === "stripes" ? source.stripes : []));
  return stripes.reduce((sum, { rows }) => sum + rows, 0);
}
