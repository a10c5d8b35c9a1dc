/** Quotes a name for PostgreSQL or DuckDB. */
export function quoteIdentifier(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

/** Quotes text for DuckDB, where a backslash is an ordinary character. */
export function quoteEngineLiteral(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

/** Quotes text for PostgreSQL, whatever the session's `standard_conforming_strings`. */
export function quoteHostLiteral(text: string): string {
  const quoted = quoteEngineLiteral(text);
  return text.includes("\\") ? `E${quoted.replaceAll("\\", "\\\\")}` : quoted;
}

/** Quotes an argument of a command that is shown for the user to paste into a shell. */
export function quoteShellWord(word: string): string {
  return /^[\w./:@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
