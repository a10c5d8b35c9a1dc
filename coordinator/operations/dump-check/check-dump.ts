// Reads a Greenplum dump without a cluster, and names what Damson would refuse or do otherwise.
import { SqlError } from "../../../proto/errors.ts";
import { asWritten } from "../../../proto/sql.ts";
import { parseStatements } from "../../base/syntax/parse.ts";
import { sqlOfBody } from "./bodies.ts";
import { DefinitionChecker } from "./definitions.ts";
import { DumpInspector, type Finding } from "./findings.ts";
import { builtInNames, missingReferences } from "./references.ts";
import { sqlOfScript, type ScriptPart } from "./script.ts";

export type Report = Readonly<{ statements: number; findings: readonly (Finding & Readonly<{ lines: number[] }>)[] }>;

/** Lists what Damson refuses in a dump, then what it does otherwise, each with the lines where it occurs. */
export async function checkDump(lines: AsyncIterable<string> | Iterable<string>): Promise<Report> {
  const inspector = new DumpInspector();
  const definitions = new DefinitionChecker();
  // Awaiting it here would lose the lines that a stream sends meanwhile.
  const known = builtInNames();
  const found = new Map<string, Report["findings"][number]>();
  const bodies: ScriptPart[] = [];

  /** Gives the number of its statements. */
  const checkPart = async ({ line, text }: ScriptPart, prefix: string): Promise<number> => {
    const lineAt = (offset: number): number => line + [...text].slice(0, offset).filter((each) => each === "\n").length;
    const add = (verdict: Finding["verdict"], message: string, offset: number): void => {
      const entry = found.get(prefix + message) ?? { verdict, message: prefix + message, lines: [] };
      if (entry.lines.at(-1) !== lineAt(offset)) entry.lines.push(lineAt(offset));
      found.set(entry.message, entry);
    };
    try {
      const statements = await parseStatements(asWritten(text));
      for (const statement of statements) {
        const start = statement.offset + statement.text.search(/\S/);
        for (const { verdict, message } of inspector.inspect(statement)) add(verdict, message, start);
        for (const message of missingReferences(statement.ast, await known)) add("refused", message, start);
        await definitions.check(statement).catch((error) => {
          if (!(error instanceof SqlError)) throw error;
          add("refused", error.message, start);
        });
        bodies.push(...sqlOfBody(statement, lineAt(statement.offset)));
      }
      return statements.length;
    } catch (error) {
      if (!(error instanceof SqlError)) throw error;
      add("refused", error.message.split("\n")[0], (error.fields.position ?? 1) - 1);
      return 1;
    }
  };

  let statements = 0;
  for await (const part of sqlOfScript(lines)) statements += await checkPart(part, "");
  // A dump has its functions before the tables that they use.
  for (const part of bodies) await checkPart(part, "when a function runs: ");
  const findings = [...found.values()];
  return { statements, findings: findings.toSorted((a, b) => b.verdict.localeCompare(a.verdict)) };
}
