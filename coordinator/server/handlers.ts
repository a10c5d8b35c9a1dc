import { copyHandler } from "../statements/copy/handler.ts";
import { ddlHandler } from "../statements/ddl/handler.ts";
import { dumpHandler, greenplumCallsHandler } from "../statements/dumps/handler.ts";
import { explainHandler } from "../statements/explain/handler.ts";
import { foreignHandler } from "../statements/foreign/handler.ts";
import { historyHandler } from "../statements/history/handler.ts";
import { queryHandler } from "../statements/query/handler.ts";
import type { StatementHandler } from "../context/session.ts";
import { showHandler } from "../statements/settings/statements.ts";
import { subscriptionHandler, type SubscriptionWorkers } from "../statements/subscriptions/handler.ts";
import { analyzeHandler } from "../statements/analyze/handler.ts";
import type { LiveSession } from "./session/live-session.ts";
import { explainExecuteHandler, prepareHandler } from "./session/prepare-handler.ts";
import { cursorHandler } from "../statements/cursors/handler.ts";
import { proceduralHandler } from "../statements/procedural/handler.ts";

/** Asked in this order. A statement that none of them takes runs on the host as it is. */
export const listHandlers = (subscriptions: SubscriptionWorkers): readonly StatementHandler<LiveSession>[] => [
  greenplumCallsHandler,
  prepareHandler,
  explainExecuteHandler,
  cursorHandler,
  historyHandler,
  proceduralHandler,
  showHandler,
  explainHandler,
  analyzeHandler,
  copyHandler,
  foreignHandler,
  subscriptionHandler(subscriptions),
  dumpHandler,
  ddlHandler,
  // The query handler comes last, because it has to analyse a statement before it can decline.
  queryHandler,
];
