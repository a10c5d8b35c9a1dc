// How PostgreSQL spells an element in an array's text: in quotes only where it needs them.
const NULL_WORD = "[nN][uU][lL][lL]";
const ESCAPED = String.raw`"\\`;
const QUOTED = String.raw`{}, \t-\r`;

const NEEDS_QUOTES = new RegExp(`^$|^${NULL_WORD}$|[${QUOTED}${ESCAPED}]`);
const NEEDS_ESCAPE = new RegExp(`[${ESCAPED}]`, "g");

export function quoteArrayElement(text: string): string {
  return NEEDS_QUOTES.test(text) ? `"${text.replace(NEEDS_ESCAPE, "\\$&")}"` : text;
}

const BARE = `[^${QUOTED}${ESCAPED}]`;
const ESCAPE = String.raw`\\[${ESCAPED}]`;

/** Matches what `quoteArrayElement` gives, before a comma or a closing brace, and nothing else. */
export const ARRAY_ELEMENT_PATTERN =
  `(?!${NULL_WORD}[,}])${BARE}+|` + `"(?:|${NULL_WORD}|${BARE}*(?:[${QUOTED}]|${ESCAPE})(?:[^${ESCAPED}]|${ESCAPE})*)"`;
