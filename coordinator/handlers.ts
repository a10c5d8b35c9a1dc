import { copyHandler } from "./copy/handler.ts";
import { ddlHandler } from "./ddl/handler.ts";
import { explainHandler } from "./explain/handler.ts";
import { foreignHandler } from "./foreign/handler.ts";
import { queryHandler } from "./query/handler.ts";
import type { StatementHandler } from "./session/session.ts";
import { showHandler } from "./settings/statements.ts";
import { analyzeHandler } from "./statistics/handler.ts";

/** Asked in this order. A statement that none of them takes runs on the host as it is. */
export const HANDLERS: readonly StatementHandler[] = [
  showHandler,
  explainHandler,
  analyzeHandler,
  copyHandler,
  foreignHandler,
  ddlHandler,
  // The query handler comes last, because it has to analyse a statement before it can decline.
  queryHandler,
];
