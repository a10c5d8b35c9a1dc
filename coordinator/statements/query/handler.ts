// Queries and writes: the host analyses them, and they are translated, planned and run on the segments.
import { Readable } from "node:stream";
import { finished } from "node:stream/promises";
import type { PgSql } from "../../../proto/sql.ts";
import { isQueryOrWrite, partsOf } from "../../base/syntax/tree.ts";
import type { Execution, PreparedStatement, Session, StatementHandler } from "../../context/session.ts";
import type { Format, Parameter } from "../../base/wire/rows.ts";
import { PlacementChanged } from "../../data/storage/errors.ts";
import { executeTogether } from "./batch.ts";
import { bindQuery, type BoundQuery } from "./bind.ts";
import { runQuery } from "../../execution/query/run.ts";

/** A resize moves a table once, but two may follow each other. */
const MAX_ATTEMPTS = 3;

/** Takes the SELECT, INSERT, UPDATE, DELETE and MERGE statements that touch a table of Damson's. */
export const queryHandler: StatementHandler = async (session, { ast, hostText }, parameterTypes) => {
  if (!isQueryOrWrite({ ast }) || ("SelectStmt" in ast && !namesTable(ast))) return undefined;
  return prepareQuery(session, hostText, parameterTypes);
};

export async function prepareQuery(
  session: Session,
  hostText: PgSql,
  parameterTypes: readonly number[],
): Promise<PreparedStatement | undefined> {
  const bind = (): Promise<BoundQuery | undefined> => bindQuery(session, hostText, parameterTypes, { mayReuse: true });
  const first = await bind();
  if (!first) return undefined;
  let bound = first;
  return {
    parameterTypes: first.parameterTypes,
    fields: first.fields,
    executeTogether: (sets, formats) => executeTogether(session, bound, sets, formats),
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
}

function namesTable(ast: object): boolean {
  for (const part of partsOf(ast)) if ("relname" in part) return true;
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
