import type { CountedLimit } from "../../proto/task.ts";

/** One operator of DuckDB's profile. */
export type OperatorProfile = Readonly<{
  rows: number;
  milliseconds: number;
  details: Readonly<Record<string, unknown>>;
  children: readonly OperatorProfile[];
}>;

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
    rows,
    milliseconds: operator.timing * 1000,
    details: operator.extra_info ?? {},
    children,
  };
}

export function countedLimits(root: OperatorProfile): CountedLimit[] {
  const found: CountedLimit[] = [];
  const visit = ({ rows, details, children, milliseconds: own }: OperatorProfile): number => {
    const milliseconds = children.reduce((sum, child) => sum + visit(child), own);
    const limit = Number(details.Limit);
    if (limit >= 0) found.push({ limit, rows, milliseconds });
    return milliseconds;
  };
  visit(root);
  return found;
}
