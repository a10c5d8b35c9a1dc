import { SqlError, SQLSTATE } from "../../../../proto/errors.ts";
import { pg, type PgSql } from "../../../../proto/sql.ts";
import { toText } from "../../../../postgres/wire/requests.ts";
import { nullVariable, Namespace, variableOf } from "../scope.ts";
import type { Span } from "../../../base/syntax/token-cursor.ts";
import type { LoopHead, Query, StepOf } from "../syntax/steps.ts";
import { INTEGER, RECORD, rowsQuery, TEXT_ARRAY } from "../values.ts";
import { boundQuery } from "./cursors.ts";
import { variableNamed } from "./declare.ts";
import { assignRow, evaluateAs, isTrue, queryValue, temporary, textOf, withQuery } from "./evaluate.ts";
import type { Frame, Jump } from "./frame.ts";
import { ROWS, runOnHost } from "./host-block.ts";
import { areStepped, runSteps } from "./steps.ts";
import { storeRows } from "./stored-rows.ts";
import { runStretch } from "./stretch.ts";

type Loop = StepOf<"loop">;
type Head<Kind extends LoopHead["kind"]> = LoopHead & Readonly<{ kind: Kind }>;

/** Runs the body for one round, or for several on the host. */
type Round = () => Promise<Jump | undefined>;

export async function runLoop(frame: Frame, outer: Namespace, loop: Loop): Promise<Jump | undefined> {
  let count = 0;
  let jump: Jump | undefined;
  for await (const round of roundsOf(frame, outer, loop)) {
    count++;
    jump = await round();
    frame.place = loop;
    if (!jump) continue;
    if (jump.kind === "return" || (jump.label !== undefined && jump.label !== loop.label)) break;
    const { kind } = jump;
    jump = undefined;
    if (kind === "exit") break;
  }
  if (loop.head.kind !== "forever" && loop.head.kind !== "while") frame.setFound(count);
  return jump;
}

async function* roundsOf(frame: Frame, outer: Namespace, loop: Loop): AsyncIterable<Round> {
  const { head, label, body } = loop;
  const scope = new Namespace(outer, label);
  switch (head.kind) {
    case "forever":
    case "while":
      while (head.kind === "forever" || (await isTrue(frame, scope, head.condition)))
        yield () => runSteps(frame, scope, body);
      return;
    case "range":
      return yield* overRange(frame, outer, loop, head);
    case "array":
      return yield* overArray(frame, scope, loop, head);
    case "query":
      return yield* overRows(frame, scope, loop, head.targets, { query: head.query, scope });
    case "cursor": {
      const source = await boundQuery(frame, outer, variableNamed(outer, head.cursor), head.arguments);
      scope.names.set(head.variable, nullVariable(head.variable, RECORD));
      return yield* overRows(frame, scope, loop, pg.identifier(head.variable), source);
    }
  }
}

async function* overRange(frame: Frame, outer: Namespace, loop: Loop, head: Head<"range">): AsyncIterable<Round> {
  const integer = async (expression: Span, what: string): Promise<number> => {
    const { text } = await evaluateAs(frame, outer, expression, INTEGER);
    if (text === null) throw new SqlError(SQLSTATE.nullValueNotAllowed, `${what} of FOR loop cannot be null`);
    return Number(text);
  };
  const [from, to] = [await integer(head.from, "lower bound"), await integer(head.to, "upper bound")];
  const by = head.by ? await integer(head.by, "BY value") : 1;
  if (by <= 0) throw new SqlError(SQLSTATE.invalidParameterValue, "BY value of FOR loop must be greater than zero");
  const sign = head.isReverse ? -1 : 1;
  if (sign * from <= sign * to && !(await areStepped(frame, loop.body))) {
    const text = pg`FOR ${pg.identifier(head.variable)} IN ${head.isReverse ? "REVERSE" : ""} ${from} .. ${to} BY ${by}`;
    return yield () => runStretch(frame, outer, loop.body, { loop: { step: loop, head: text } });
  }
  for (let at = from; sign * at <= sign * to; at += sign * by) {
    const counter = variableOf(head.variable, { type: INTEGER, text: String(at) });
    yield () => runSteps(frame, new Namespace(outer, loop.label, [counter]), loop.body);
  }
}

async function* overArray(
  frame: Frame,
  scope: Namespace,
  loop: Loop,
  { targets, slice, array }: Head<"array">,
): AsyncIterable<Round> {
  const { variable, sql } = temporary(frame, await queryValue(frame, scope, array));
  const head = pg`FOREACH ${targets} ${slice} IN ARRAY`;
  const inner = scope.with(variable);
  const isStepped = await areStepped(frame, loop.body);
  const element = slice && !/^SLICE\s+0$/.test(slice) ? variable.type : await frame.run.types.element(variable.type);
  const each = temporary(frame, { type: element, text: null });
  const append = pg`${ROWS} := pg_catalog.array_append(${ROWS}, pg_damson.variable_text(${each.sql}));`;
  const found = frame.found.value;
  let rows: readonly (string | null)[] = [];
  await runOnHost(frame, inner.with(each.variable), {
    takeRows: (elements) => (rows = elements),
    text: pg`FOREACH ${each.sql} ${slice} IN ARRAY ${sql} LOOP ${append} ${isStepped ? "" : "EXIT;"} END LOOP;`,
  });
  frame.found.value = found;
  if (!isStepped && rows.length > 0)
    return yield () => runStretch(frame, inner, loop.body, { loop: { step: loop, head: pg`${head} ${sql}` } });
  for (const text of rows) {
    each.variable.value = { type: element, text };
    const before = frame.found.value;
    await runOnHost(frame, scope.with(each.variable), { text: pg`${head} ARRAY[${each.sql}] LOOP END LOOP;` });
    frame.found.value = before;
    yield () => runSteps(frame, scope, loop.body);
  }
}

async function* overRows(
  frame: Frame,
  scope: Namespace,
  loop: Loop,
  targets: PgSql,
  source: Readonly<{ query: Query; scope: Namespace }>,
): AsyncIterable<Round> {
  const { columns, count, batches, close } = await withQuery(frame, source.scope, source.query, (bound) =>
    storeRows(frame.run, bound),
  );
  const into = { isStrict: false, targets };
  try {
    if (count === 0) await assignRow(frame, scope, into, columns, []);
    // The end of each batch sets FOUND.
    const isStepped = (await areStepped(frame, loop.body)) || /\bfound\b/i.test(textOf(frame, loop));
    for await (const rows of batches) {
      if (isStepped) {
        for (const row of rows) {
          await assignRow(frame, scope, into, columns, [row]);
          yield () => runSteps(frame, scope, loop.body);
        }
        continue;
      }
      const arrays = columns.map((_, at) =>
        temporary(frame, { type: TEXT_ARRAY, text: toText(rows.map((row) => row[at])) }),
      );
      const head = pg`FOR ${targets} IN ${rowsQuery(
        columns,
        arrays.map(({ sql }) => sql),
      )}`;
      yield () =>
        runStretch(frame, scope.with(...arrays.map(({ variable }) => variable)), loop.body, {
          loop: { step: loop, head },
        });
    }
  } finally {
    await close();
  }
}
