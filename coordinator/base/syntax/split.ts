import { scanTokens } from "./token-cursor.ts";

/** A statement's first byte and the byte after its last. */
export type Span = Readonly<{ start: number; end: number }>;

/** Finds the statements of a text that PostgreSQL cannot parse as it is. */
export function splitAtSemicolons(text: string): Span[] {
  const spans: Span[] = [];
  let span: Span | undefined;
  let previous = "";
  let parentheses = 0;
  // `BEGIN ATOMIC ... END` holds semicolons, and each CASE inside it has an END too.
  let blocks = 0;
  for (const token of scanTokens(text)) {
    const word = token.text.toLowerCase();
    if (word === "(") parentheses++;
    else if (word === ")") parentheses--;
    else if ((word === "atomic" && previous === "begin") || (word === "case" && blocks > 0)) blocks++;
    else if (word === "end" && blocks > 0) blocks--;
    previous = word;
    if (word !== ";" || parentheses > 0 || blocks > 0) span = { start: span?.start ?? token.start, end: token.end };
    else if (span) {
      spans.push(span);
      span = undefined;
    }
  }
  return span ? [...spans, span] : spans;
}
