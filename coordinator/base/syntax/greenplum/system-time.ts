import { pg } from "../../../../proto/sql.ts";
import type { GreenplumClauses } from "./clauses.ts";
import type { Tokens } from "./tokens.ts";

/** The function, in the schema `pg_damson`, that marks the clause in a query's tree. */
export const SYSTEM_TIME_MARK = "system_time";

const CLAUSE = ["for", "system_time", "as", "of"];
const BEFORE_TABLE = new Set(["from", "join", "using", ",", "(", ""]);
const AFTER_TABLE = new Set(
  `, ) ; join inner left right full cross natural on where group having window order limit offset fetch for union intersect
   except returning into using with`.split(/\s+/),
);
/** Words that go on with a time after a whole operand. */
const GOES_ON = /^(at|time|zone|local|without|to|year|month|day|hour|minute|second)$/;
const NAME = /^["\p{L}_]/u;

/**
 * Spells `t FOR SYSTEM_TIME AS OF x [AS] alias`, or `t alias FOR SYSTEM_TIME AS OF x`, as
 * `(t alias JOIN (SELECT) ON pg_damson.system_time(x))`. That has the same names and columns, and a view can store it.
 */
export function readSystemTime(tokens: Tokens): GreenplumClauses | undefined {
  for (let clause = 1; clause < tokens.length; clause++) {
    tokens.index = clause;
    if (!tokens.at(...CLAUSE)) continue;
    while (!BEFORE_TABLE.has(tokens.peek(-1))) tokens.index--;
    const table = tokens.index;
    const time = (tokens.index = clause + CLAUSE.length);
    skipTime(tokens);
    const alias = tokens.index;
    if (table === clause || alias === time) throw tokens.syntaxError();
    if (!endsTable(tokens)) {
      tokens.accept("as");
      tokens.identifier();
      if (tokens.at("(")) tokens.skip();
    }
    tokens.replace(table, table + 1, pg`(${tokens.text(table, table + 1)}`);
    tokens.replace(clause, time, pg`${tokens.text(alias)} JOIN (SELECT) ON pg_damson.${SYSTEM_TIME_MARK}(`);
    tokens.replace(alias - 1, tokens.index, pg`${tokens.text(alias - 1, alias)}))`);
  }
  return undefined;
}

function endsTable(tokens: Tokens): boolean {
  return tokens.atEnd || (AFTER_TABLE.has(tokens.peek()) && !tokens.at("with", "time"));
}

/** Stops before an alias, which is a name that follows a whole operand. */
function skipTime(tokens: Tokens): void {
  for (let isAfterOperand = false; !endsTable(tokens) && !tokens.at("as");) {
    const [word, isString] = [tokens.peek(), tokens.atString];
    const goesOn = GOES_ON.test(word) || word === "with";
    if (isAfterOperand && NAME.test(word) && !isString && !goesOn) return;
    isAfterOperand = isString || (/^[\w$("[\p{L}]/u.test(word) && !(word === "zone" && tokens.peek(-2) === "at"));
    tokens.skip();
  }
}
