import { SqlError } from "../../../proto/errors.ts";
import { parseStatements } from "../parse.ts";
import { DumpInspector, type Finding } from "./findings.ts";
import { sqlOfScript } from "./script.ts";

export type Report = Readonly<{ statements: number; findings: readonly (Finding & Readonly<{ lines: number[] }>)[] }>;

/** Lists what Damson refuses in a dump, then what it does otherwise, each with the lines where it occurs. */
export async function checkDump(lines: AsyncIterable<string> | Iterable<string>): Promise<Report> {
  const inspector = new DumpInspector();
  const found = new Map<string, Report["findings"][number]>();
  let statements = 0;
  for await (const { line, text } of sqlOfScript(lines)) {
    const add = (finding: Finding, offset: number): void => {
      const at = line + [...text].slice(0, offset).filter((character) => character === "\n").length;
      const entry = found.get(finding.message) ?? { ...finding, lines: [] };
      if (entry.lines.at(-1) !== at) entry.lines.push(at);
      found.set(finding.message, entry);
    };
    try {
      for (const statement of await parseStatements(text)) {
        statements++;
        for (const finding of inspector.inspect(statement)) add(finding, statement.offset);
      }
    } catch (error) {
      if (!(error instanceof SqlError)) throw error;
      statements++;
      add({ verdict: "refused", message: error.message.split("\n")[0] }, (error.fields.position ?? 1) - 1);
    }
  }
  const findings = [...found.values()];
  return { statements, findings: findings.toSorted((a, b) => b.verdict.localeCompare(a.verdict)) };
}
