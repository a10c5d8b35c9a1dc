// The text of the formatter pxfdelimited_import, whose delimiter may be several bytes long, rewritten as CSV.
import iconv from "iconv-lite";
import { SqlError, SQLSTATE, unsupported } from "../../../proto/errors.ts";
import { MAX_ROW_BYTES } from "../text/cut.ts";
import type { Options } from "../wrapper.ts";

const NEWLINES: Readonly<Record<string, string | undefined>> = { LF: "\n", CR: "\r", CRLF: "\r\n" };
/** In these, a character's later bytes can look like a delimiter or an escape. */
const OVERLAPS_ASCII = /^(SJIS|SHIFT_JIS|BIG5|GBK|GB18030|UHC|JOHAB)/;

/** Its strings have a character for each byte. With a quote, every field has quotes. */
export type Delimited = Readonly<{ delimiter: string; newline: string; quote?: string; escape?: string }>;

export function parseDelimitedOptions(options: Options, encoding: string): Delimited {
  const { delimiter, quote, escape = quote } = options;
  const newline = NEWLINES[options.newline?.toUpperCase() ?? "LF"];
  const invalid = (message: string): SqlError => new SqlError(SQLSTATE.invalidParameterValue, message);
  if (!delimiter) throw invalid("pxfdelimited_import needs a DELIMITER");
  if (!newline) throw invalid("NEWLINE can only be LF, CRLF or CR");
  if ([quote, escape].some((text) => text !== undefined && Buffer.byteLength(text) !== 1))
    throw invalid("QUOTE and ESCAPE must each be a single one-byte character");
  const isAscii = Buffer.byteLength(delimiter) === delimiter.length;
  if (OVERLAPS_ASCII.test(encoding) || !(isAscii || iconv.encodingExists(encoding)))
    throw unsupported(`pxfdelimited_import with the encoding ${encoding}`);
  return {
    delimiter: isAscii ? delimiter : iconv.encode(delimiter, encoding).toString("latin1"),
    newline,
    quote,
    escape,
  };
}

/** An empty field is NULL, in quotes too. */
export async function* delimitedToCsv(input: AsyncIterable<Buffer>, format: Delimited): AsyncGenerator<Buffer> {
  const { delimiter, newline, quote = "", escape } = format;
  const ends = `${pattern(delimiter)}|${pattern(newline)}`;
  const escapable = [escape ?? "", ...(quote ? [quote] : [delimiter, newline])].map(pattern).join("|");
  const escaped = escape === undefined ? "(?!)()" : `${pattern(escape)}(${escapable})`;
  const token = new RegExp(`${escaped}|${pattern(quote)}(${ends})${quote && `|${pattern(quote)}`}`, "g");
  let line = 1;
  const badQuote = (): SqlError =>
    new SqlError(SQLSTATE.badCopyFileFormat, `row ${line} has a field that is not in quotes, or a quote in a field`, {
      hint: "With QUOTE, every field has quotes. Check DELIMITER, NEWLINE and ESCAPE.",
    });

  /** Gives the whole rows, and the text after them. */
  const convert = (text: string, isLast: boolean): [csv: string, rest: string] => {
    let [csv, row, value, rowStart, at] = ["", "", "", 0, 0];
    for (let isFieldStart = true; at < text.length;) {
      if (isFieldStart && !text.startsWith(quote, at)) throw badQuote();
      token.lastIndex = at += isFieldStart ? quote.length : 0;
      const found = token.exec(text);
      // The next piece may complete a longer token.
      if (!found || (!isLast && found.index + delimiter.length + 3 > text.length)) break;
      const [, literal, end] = found;
      if (literal === undefined && end === undefined) throw badQuote();
      value += text.slice(at, found.index) + (literal ?? "");
      [at, isFieldStart] = [token.lastIndex, end !== undefined];
      if (end === undefined) continue;
      [row, value] = [row + (value && `"${value.replaceAll('"', '""')}"`) + (end === newline ? "\n" : ","), ""];
      if (end === newline) [csv, row, rowStart, line] = [csv + row, "", at, line + 1];
    }
    return [csv, text.slice(rowStart)];
  };

  let [rest, retryAt] = ["", 0];
  let csv: string;
  for await (const piece of input) {
    if ((rest += piece.toString("latin1")).length < retryAt) continue;
    [csv, rest] = convert(rest, false);
    retryAt = rest.length * 2;
    if (rest.length > MAX_ROW_BYTES) throw new SqlError(SQLSTATE.programLimitExceeded, `row ${line} does not end`);
    yield Buffer.from(csv, "latin1");
  }
  [csv, rest] = convert(rest && !rest.endsWith(newline) ? rest + newline : rest, true);
  if (rest) throw new SqlError(SQLSTATE.badCopyFileFormat, `row ${line} does not end`);
  yield Buffer.from(csv, "latin1");
}

function pattern(text: string): string {
  return [...text].map((character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, "0")}`).join("");
}
