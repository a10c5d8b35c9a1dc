import { Counter, type Registry } from "prom-client";

export type EvaluationMetrics = Readonly<{ rows: Counter<"on">; seconds: Counter<"on">; standIns: Counter<"reason"> }>;

export function createEvaluationMetrics(registry: Registry): EvaluationMetrics {
  const counter = <Label extends string>(name: string, help: string, label: Label): Counter<Label> =>
    new Counter({ name: `damson_${name}`, help, labelNames: [label], registers: [registry] });
  return {
    rows: counter("evaluated_rows_total", "Rows that PostgreSQL computed for this node, by where it ran.", "on"),
    seconds: counter("evaluation_seconds_total", "Time that this node waited for those rows, by where it ran.", "on"),
    standIns: counter("evaluator_stand_ins_total", "Statements that the coordinator ran for this evaluator.", "reason"),
  };
}
