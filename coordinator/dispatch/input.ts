import type { NodeId, Source, TaskResult } from "../../proto/task.ts";
import { engineColumns, selectFrom, type Forms, type Select } from "./sql/select.ts";

/** The rows that an operator at the edge of a slice stands for, ready to be read. */
export type Input = Readonly<{
  /** The relations that `select` names. */
  sources: Readonly<Record<string, (node: NodeId) => Source>>;
  select: Select;
  /** False only where there is certain to be no row. */
  mayHaveRows(node: NodeId): boolean;
  /** Gets the results of the tasks that read it. */
  finish?(results: TaskResult[]): Promise<void>;
}>;

/** Frames that tasks have left on their targets. `rows` counts a broadcast row once. */
export type Spool = Readonly<{ name: string; forms: Forms; rows: number; holders: ReadonlySet<NodeId> }>;

export function spoolInput({ name, forms, holders }: Spool): Input {
  return {
    sources: { [name]: () => ({ kind: "spool", spool: name, columns: engineColumns(forms) }) },
    select: selectFrom(name, forms),
    mayHaveRows: (node) => holders.has(node),
  };
}
