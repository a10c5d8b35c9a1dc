// From an analysed statement to the optimizer's query.
import type { RowLocking } from "./row-marks.ts";
import type { Query } from "../../base/plan/relation.ts";
import { IdSource, type Scalar } from "../../base/plan/scalar.ts";
import type { WithSql } from "../../context/session.ts";
import type { StatementCatalog } from "./catalog.ts";
import { Folder } from "./fold.ts";
import { withinStack } from "./limits.ts";
import type { ForeignAccess, Rows, Translation } from "./scope.ts";
import { translateSelect } from "./select.ts";
import { COMMAND, type QueryNode } from "./tree/nodes.ts";
import { translateWrite } from "./write/write.ts";

export type TranslationInputs = Readonly<{
  catalog: StatementCatalog;
  foreign?: ForeignAccess;
  parameters?: readonly Scalar[];
  firstId?: number;
  /** Called for each pass. */
  newLocking?: () => RowLocking;
}>;

export function translateStatement(session: WithSql, statement: QueryNode, inputs: TranslationInputs): Promise<Query> {
  return translateUntilSettled(session, inputs, (translation) => {
    if (statement.commandType === COMMAND.select) return translateSelect(statement, translation);
    const { returning, enclose, alone } = translateWrite(statement, translation);
    return returning
      ? { ...returning, relation: enclose(returning.relation) }
      : { relation: alone(), output: [], order: [] };
  });
}

/** Repeats `pass` until the host has computed all of its constant expressions. */
export function translateUntilSettled(
  session: WithSql,
  {
    catalog,
    foreign = { scans: new Map(), inserts: new Map() },
    parameters = [],
    firstId,
    newLocking,
  }: TranslationInputs,
  pass: (translation: Translation) => Rows,
): Promise<Query> {
  const folder = new Folder();
  return folder.settle(session, () => {
    const ids = new IdSource(firstId);
    const translation = {
      catalog,
      foreign,
      parameters,
      ids,
      folder,
      locking: newLocking?.(),
      translateWrite,
      expressionNodes: 0,
      repeatedNodes: 0,
      modified: [],
    };
    const { relation, output, order } = withinStack(() => pass(translation));
    return { root: relation, output, order, nextId: ids.next };
  });
}
