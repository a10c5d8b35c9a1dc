export type Newline = "LF" | "CR" | "CRLF";
export type DateOrder = "dmy" | "mdy" | "ymd";
export type DecimalMark = "." | ",";

/** How PostgreSQL's text or CSV format is spelled. Each character is ASCII. */
export type Dialect = Readonly<{
  csv: boolean;
  /** Absent when a line is one field. */
  delimiter?: string;
  quote: string;
  /** Absent when text has no escapes. */
  escape?: string;
  null: string;
  /** By default, however the first row ends. */
  newline?: Newline;
  header: "none" | "skip" | "match";
  /** Lines above the header or the first row, such as a title. */
  skipLines?: number;
  skipBlankLines?: boolean;
  fillMissing?: boolean;
  /** Indexes of fields. */
  forceNull?: readonly number[];
  forceNotNull?: readonly number[];
  /** A field with this text is NULL. Each field is then matched by a second one, after all, that says whether it had it. */
  defaultMarker?: string;
  /** Forgives what spreadsheets and editors leave, and refuses a quote that would be dropped. See docs/loading.md. */
  isTidy?: boolean;
  trims?: boolean;
  dateOrder?: DateOrder;
  /** With it, numbers may have separators between their thousands. */
  decimalMark?: DecimalMark;
  refusesLeadingZeros?: readonly number[];
  /** As PostgreSQL names it. */
  encoding: string;
}>;

export const TEXT: Dialect = {
  csv: false,
  delimiter: "\t",
  quote: '"',
  escape: "\\",
  null: "\\N",
  header: "none",
  encoding: "UTF8",
};
export const CSV: Dialect = { ...TEXT, csv: true, delimiter: ",", escape: '"', null: "" };

export const LF = 0x0a;
export const CR = 0x0d;
export const BOM = Buffer.from([0xef, 0xbb, 0xbf]);

/** A value that no byte has stands for a character that the dialect lacks. */
export function byteOf(character: string | undefined): number {
  return character === undefined ? -1 : character.charCodeAt(0);
}

export function lastByteOf(newline: Newline): number {
  return newline === "CR" ? CR : LF;
}
