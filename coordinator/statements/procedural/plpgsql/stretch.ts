// A stretch is a run of statements that need no coordinator. The host gets their own text, whole, and only what leaves
// the stretch or asks about the routine is rewritten.
import { pg, type PgSql } from "../../../../proto/sql.ts";
import { ownName } from "../own-names.ts";
import type { Namespace } from "../scope.ts";
import { applyEdits, blanks, countLineEnds, type Edit, type Span } from "../../../base/syntax/token-cursor.ts";
import { childrenOf, type Step, type StepOf } from "../syntax/steps.ts";
import { diagnosticsCode, outsideHandler } from "./diagnostics.ts";
import type { Frame, Jump } from "./frame.ts";
import { END, ROWS, runOnHost, SIGNAL } from "./host-block.ts";

type Leaving = Jump | Readonly<{ kind: "reraise" | "noHandler" }>;
type Surroundings = Readonly<{ targets: readonly StepOf<"block" | "loop">[]; isInHandler: boolean }>;

export type StretchOptions = Readonly<{
  /** Expressions that the coordinator has evaluated, with the variables that hold their values. */
  replaced?: readonly Edit[];
  /** The statements are the body of this loop, and `head` makes the host go round it. An EXIT from it is reported. */
  loop?: Readonly<{ step: StepOf<"loop">; head: PgSql }>;
}>;

export async function runStretch(
  frame: Frame,
  scope: Namespace,
  steps: readonly Step[],
  { replaced = [], loop }: StretchOptions = {},
): Promise<Jump | undefined> {
  const { text } = frame.program;
  const span = steps.length > 0 ? { start: steps[0].start, end: steps.at(-1)!.end } : { start: 0, end: 0 };
  const rewriter = new Rewriter(frame, replaced, loop?.step);
  for (const step of steps) rewriter.visit(step, { targets: loop ? [loop.step] : [], isInHandler: false });
  const body = applyEdits(text, rewriter.edits(), span);
  const label = loop?.step.label === undefined ? "" : pg`<<${pg.identifier(loop.step.label)}>>`;
  const head = loop ? pg`${label} ${loop.head} LOOP${"\n"}` : "";
  const signal = await runOnHost(frame, scope, {
    text: loop ? pg`${head}${body} END LOOP;` : body,
    placeOf(lineInCode, title) {
      if (lineInCode <= countLineEnds(head)) return frame.place;
      const line = countLineEnds(text.slice(0, span.start)) + lineInCode - countLineEnds(head);
      return { line, title: rewriter.titles.get(`${line} ${title}`) ?? title };
    },
    takeRows: (rows) => addToOutput(frame, rows),
  });
  const leaving = signal === null ? undefined : rewriter.leavings[signal];
  if (leaving?.kind === "reraise") throw frame.caught ?? outsideHandler("RAISE without parameters");
  if (leaving?.kind === "noHandler") throw outsideHandler("GET STACKED DIAGNOSTICS");
  return leaving as Jump | undefined;
}

async function addToOutput(
  { run, callee: { output }, result }: Frame,
  rows: readonly (string | null)[],
): Promise<void> {
  if (!output || rows.length === 0) return;
  for (const row of rows) output.add(row);
  output.columns ??= result.value.columns ?? (await run.types.attributes(result.value.type));
}

/** Every line stays where it was. */
class Rewriter {
  readonly leavings: Leaving[] = [];
  /** The true titles of rewritten statements, by their line and the host's title. */
  readonly titles = new Map<string, string>();
  readonly #frame: Frame;
  readonly #edits: Edit[];
  readonly #batchedLoop?: Step;

  constructor(frame: Frame, replaced: readonly Edit[], batchedLoop: Step | undefined) {
    this.#frame = frame;
    this.#edits = [...replaced];
    this.#batchedLoop = batchedLoop;
  }

  edits(): Edit[] {
    const { text } = this.#frame.program;
    return this.#edits.map((edit) => ({
      ...edit,
      text: pg`${edit.text}${blanks("\n", countLineEnds(text.slice(edit.start, edit.end)))}`,
    }));
  }

  visit(step: Step, around: Surroundings): void {
    if (step.kind === "block" || step.kind === "loop") {
      const inside = { ...around, targets: [...around.targets, step] };
      for (const child of childrenOf(step)) {
        this.visit(child, step.body.includes(child) ? inside : { ...inside, isInHandler: true });
      }
    } else if (step.kind === "exit" || step.kind === "continue") {
      this.#jump(step, around);
    } else if (step.kind === "return" || step.kind === "returnNext") {
      this.#return(step);
    } else if (step.kind === "sql" || step.kind === "perform") {
      this.#edits.push({ start: step.end, end: step.end, text: pg` GET DIAGNOSTICS ${ownName("count")} = ROW_COUNT;` });
    } else if (step.kind === "reraise" && !around.isInHandler) {
      this.#replace(step, this.#leave({ kind: "reraise" }));
    } else if (step.kind === "diagnostics" && !(step.isStacked && around.isInHandler)) {
      this.#replace(
        step,
        step.isStacked && !this.#frame.caught ? this.#leave({ kind: "noHandler" }) : diagnosticsCode(this.#frame, step),
      );
    } else {
      for (const child of childrenOf(step)) this.visit(child, around);
    }
  }

  #jump(step: StepOf<"exit" | "continue">, { targets }: Surroundings): void {
    const { kind, label, condition } = step;
    const target = targets.findLast((each) => (label === undefined ? each.kind === "loop" : each.label === label));
    if (target && (kind === "continue" || target !== this.#batchedLoop)) return;
    const leave = this.#leave({ kind, label });
    if (condition) this.#surround(step, condition, pg`IF`, pg`THEN ${leave} END IF;`, "IF");
    else this.#replace(step, leave);
  }

  #return(step: StepOf<"return" | "returnNext">): void {
    const names = this.#frame.callee.outputs.map((_, at) => ownName(`output ${at}`));
    const row = step.value ? ownName("result") : names.length === 1 ? names[0] : pg`ROW(${names})`;
    const after =
      step.kind === "return"
        ? this.#leave({ kind: "return" })
        : pg`${ROWS} := pg_catalog.array_append(${ROWS}, pg_damson.variable_text(${row}));`;
    if (step.value) this.#surround(step, step.value, pg`${ownName("result")} :=`, pg`; ${after}`, "assignment");
    else this.#replace(step, after);
  }

  #leave(leaving: Leaving): PgSql {
    return pg`${SIGNAL} := ${this.leavings.push(leaving) - 1}; EXIT ${END};`;
  }

  #replace({ start, end }: Span, text: PgSql): void {
    this.#edits.push({ start, end, text });
  }

  #surround(step: Step, inner: Span, before: PgSql, after: PgSql, hostTitle: string): void {
    this.#replace({ start: step.start, end: inner.start }, pg`${before} `);
    this.#replace({ start: inner.end, end: step.end }, hostTitle === "IF" ? pg` ${after}` : after);
    this.titles.set(`${step.line} ${hostTitle}`, step.title);
  }
}
