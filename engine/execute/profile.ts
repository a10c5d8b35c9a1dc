import type { OperatorProfile } from "../../proto/task.ts";

type DuckDbOperator = Readonly<{
  type: string;
  intermediate_rows: number;
  timing: number;
  extra_info?: Record<string, unknown>;
  children?: readonly DuckDbOperator[];
}>;

/** Reads DuckDB's JSON profile. A statement that was answered from statistics alone has no operators. */
export function parseProfile(json: string): OperatorProfile | undefined {
  const [root] = (JSON.parse(json) as { operator?: readonly DuckDbOperator[] }).operator ?? [];
  return root && convert(root);
}

function convert(operator: DuckDbOperator): OperatorProfile {
  const children = (operator.children ?? []).map(convert);
  // A union counts nothing itself.
  const rows =
    operator.type === "UNION" ? children.reduce((sum, child) => sum + child.rows, 0) : operator.intermediate_rows;
  return {
    name: operator.type,
    rows,
    milliseconds: operator.timing * 1000,
    details: operator.extra_info ?? {},
    children,
  };
}
