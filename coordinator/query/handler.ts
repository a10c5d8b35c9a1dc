import { Readable } from "node:stream";
import { finished } from "node:stream/promises";
import type { Execution, Format, Parameter, Session, StatementHandler } from "../session/session.ts";
import { PlacementChanged } from "../storage/errors.ts";
import { bindQuery, type BoundQuery } from "./bind.ts";
import { runQuery } from "./run.ts";

const QUERIES = ["SelectStmt", "InsertStmt", "UpdateStmt", "DeleteStmt", "MergeStmt"];
/** A resize moves a table once, but two may follow each other. */
const MAX_ATTEMPTS = 3;

/** Takes the SELECT, INSERT, UPDATE, DELETE and MERGE statements that touch a table of Damson's. */
export const queryHandler: StatementHandler = async (session, { ast, hostText }, parameterTypes) => {
  if (!QUERIES.some((kind) => kind in ast) || ("SelectStmt" in ast && !namesTable(ast))) return undefined;
  const bind = (): Promise<BoundQuery | undefined> => bindQuery(session, hostText, parameterTypes);
  const first = await bind();
  if (!first) return undefined;
  let bound = first;
  return {
    parameterTypes: first.parameterTypes,
    fields: first.fields,
    async execute(parameters, formats) {
      for (let attempt = 1; ; attempt++) {
        try {
          return await execute(session, bound, parameters, formats);
        } catch (error) {
          if (!(error instanceof PlacementChanged) || attempt === MAX_ATTEMPTS) throw error;
          bound = (await bind()) ?? bound;
        }
      }
    },
  };
};

function namesTable(ast: object): boolean {
  for (const pending: unknown[] = [ast]; pending.length > 0;) {
    const node = pending.pop();
    if (typeof node !== "object" || node === null) continue;
    if ("relname" in node) return true;
    for (const part of Object.values(node)) pending.push(part);
  }
  return false;
}

async function execute(
  session: Session,
  bound: BoundQuery,
  parameters: readonly Parameter[],
  formats: readonly Format[],
): Promise<Execution> {
  const query = await bound.instantiate(parameters);
  const execution = await runQuery(session, query, formats, bound.tag);
  if (bound.fields || query.output.length === 0) return execution;
  // A write that the host does gives a row for each one written, only to be counted.
  await finished(Readable.from(execution.rows).resume());
  return { rows: Readable.from([]), tag: execution.tag };
}
