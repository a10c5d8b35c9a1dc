// PostgreSQL's names for encodings. `damson check` needs them with no server to ask.
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";

/** In the order of their numbers, each with its other names. */
const ENCODINGS = `SQL_ASCII EUC_JP EUC_CN EUC_KR EUC_TW EUC_JIS_2004 UTF8,unicode MULE_INTERNAL LATIN1,iso88591
  LATIN2,iso88592 LATIN3,iso88593 LATIN4,iso88594 LATIN5,iso88599 LATIN6,iso885910 LATIN7,iso885913 LATIN8,iso885914
  LATIN9,iso885915 LATIN10,iso885916 WIN1256 WIN1258,abc,tcvn,tcvn5712,vscii WIN866,alt WIN874 KOI8R,koi8 WIN1251,win
  WIN1252 ISO_8859_5 ISO_8859_6 ISO_8859_7 ISO_8859_8 WIN1250 WIN1253 WIN1254 WIN1255 WIN1257 KOI8U
  SJIS,mskanji,shiftjis,win932 BIG5,win950 GBK,win936 UHC,win949 GB18030 JOHAB SHIFT_JIS_2004`
  .split(/\s+/)
  .map((names) => names.split(","));

const keyOf = (name: string): string =>
  name
    .replace(/[^a-z\d]/gi, "")
    .toLowerCase()
    .replace(/^windows(?=\d)/, "win");

/** An encoding's own name, given any of its names or its number. */
export function findEncoding(name: string): string | undefined {
  const isNamed = (names: readonly string[]): boolean => names.some((each) => keyOf(each) === keyOf(name));
  return (/^\d+$/.test(name) ? ENCODINGS[Number(name)] : ENCODINGS.find(isNamed))?.[0];
}

/** What a file is in, by its ENCODING option. */
export function fileEncoding(name: string): string {
  const found = findEncoding(name);
  if (found) return found === "SQL_ASCII" ? "UTF8" : found;
  const hint = /^utf-?16/i.test(name) ? "Convert the file with: iconv -f UTF-16 -t UTF-8" : undefined;
  const message = 'argument to option "encoding" must be a valid encoding name';
  throw new SqlError(SQLSTATE.invalidParameterValue, message, { hint });
}
