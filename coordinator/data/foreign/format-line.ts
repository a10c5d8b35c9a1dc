import { duck, type DuckSql } from "../../../proto/sql.ts";
import type { WrittenDialect } from "./format-options.ts";

const CONTROL_LETTERS: Readonly<Record<string, string>> = {
  "\b": "b",
  "\f": "f",
  "\n": "n",
  "\r": "r",
  "\t": "t",
  "\v": "v",
};

/** DuckDB SQL for a row's line with its newline, as PostgreSQL's COPY TO writes it, given SQL for each value's text. */
export function lineSql(texts: readonly DuckSql[], dialect: WrittenDialect): DuckSql {
  const fields = texts.map((text, index) => {
    const replaced = replacements(dialect).reduce(
      (sql, [from, to]) => duck`replace(${sql}, ${duck.literal(from)}, ${duck.literal(to)})`,
      text,
    );
    const written = dialect.csv
      ? duck`${duck.literal(dialect.quote)} || ${replaced} || ${duck.literal(dialect.quote)}`
      : replaced;
    const tests = [duck`regexp_matches(${text}, ${duck.literal(specialPattern(dialect))})`];
    for (const lookalike of lookalikes(dialect, texts.length)) tests.push(duck`${text} = ${duck.literal(lookalike)}`);
    const isForced = dialect.forceQuote.includes(index);
    const field = isForced ? written : duck`CASE WHEN ${duck.join(tests, " OR ")} THEN ${written} ELSE ${text} END`;
    return duck`coalesce(${field}, ${duck.literal(dialect.null)})`;
  });
  return duck`concat(${duck.join(fields, duck`, ${duck.literal(dialect.delimiter ?? "")}, `, duck`''`)}, chr(10))`;
}

export function headerLine(names: readonly string[], dialect: WrittenDialect): string {
  const special = new RegExp(specialPattern(dialect));
  const fields = names.map((name) => {
    if (!special.test(name) && !lookalikes(dialect, names.length).includes(name)) return name;
    const replaced = replacements(dialect).reduce((text, [from, to]) => text.replaceAll(from, () => to), name);
    return dialect.csv ? dialect.quote + replaced + dialect.quote : replaced;
  });
  return `${fields.join(dialect.delimiter)}\n`;
}

/** In order: the escape comes first, since the others add more of it. */
function replacements({ csv, delimiter, quote, escape }: WrittenDialect): (readonly [string, string])[] {
  if (escape === undefined) return [];
  const characters = new Set(csv ? [escape, quote] : [escape, ...Object.keys(CONTROL_LETTERS), delimiter ?? escape]);
  return [...characters].map((from) => [from, escape + (csv ? from : (CONTROL_LETTERS[from] ?? from))]);
}

/** Matches a value that needs quotes or escapes. */
function specialPattern(dialect: WrittenDialect): string {
  const { csv, delimiter = "\n", quote } = dialect;
  const characters = csv ? [delimiter, quote, "\r", "\n"] : ["\n", ...replacements(dialect).map(([from]) => from)];
  return `[${characters.map((character) => `\\x${Buffer.from(character).toString("hex")}`).join("")}]`;
}

/** Values that CSV quotes because they would read back as something else. */
function lookalikes({ csv, null: nullText }: WrittenDialect, columns: number): string[] {
  return csv ? [nullText, ...(columns === 1 ? ["\\."] : [])] : [];
}
