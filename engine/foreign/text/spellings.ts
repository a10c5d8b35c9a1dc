// Dates and numbers as people write them, respelled as PostgreSQL reads them in every session.
import { SQLSTATE, type ErrorData } from "../../../proto/errors.ts";
import type { DateOrder, DecimalMark, Dialect } from "./dialect.ts";

/** What a type's values are, as far as spelling goes. */
export type Family = "number" | "date" | "timestamp" | "timestamptz" | "text" | "other";

/** Three numbers, and perhaps a time. */
export const NUMERIC_DATE = /^(\d{1,2})([-/.])(\d{1,2})\2(\d{4}|\d\d)((?:,? |T).*)?$/s;
export const LEADING_ZERO = /^(\+|-?0\d)/;
/** As in PostgreSQL, two digits name the year that is nearest to 2020. */
const CENTURY_TURNS_AT = 70;

const SUSPECT_FIELD = /,"(["\s+]|-?0\d|\d\d?[-/.]\d\d?[-/.])/;
const GROUPED: Readonly<Record<DecimalMark, RegExp>> = {
  ".": /^[-+]?(\d*|[1-9]\d{0,2}([,'’\u00a0\u202f]\d{3})+)(\.\d+)?([eE][-+]?\d+)?$/,
  ",": /^[-+]?(\d*|[1-9]\d{0,2}([.'’\u00a0\u202f]\d{3})+)(,\d+)?([eE][-+]?\d+)?$/,
};
/** What PostgreSQL drops from a value in silence. Midnight and UTC are no loss. */
const DROPPED: Partial<Record<Family, Readonly<{ part: string; pattern: RegExp; keeper: string }>>> = {
  date: {
    part: "time of day",
    pattern: /[ T](?!(0?0:00(:00(\.0+)?)?|12:00(:00)? ?am)(?![\d:.]))\d\d?:\d/i,
    keeper: "timestamp",
  },
  timestamp: {
    part: "time zone",
    pattern: /:\d\d(\.\d+)?( ?[ap]m)? ?([-+](?=[\d:]*[1-9])|(?!(z|utc|gmt|[ap]m|ad|bc)\b)[a-z])/i,
    keeper: "timestamptz",
  },
};

/** Whether `DATE_ORDER` may refuse a value that PostgreSQL would take. */
export function mayLosePart(family: Family): boolean {
  return family in DROPPED;
}

/** `type` is as `pg_type` or SQL names it. */
export function familyOf(type: string): Family {
  if (type.endsWith("]")) return "other";
  if (/^(int\d?|integer|smallint|bigint|numeric|decimal|float\d?|real|double precision)\b/i.test(type)) return "number";
  if (/^date\b/i.test(type)) return "date";
  if (/^timestamp(tz)?\b/i.test(type)) return /^timestamptz|with time zone$/i.test(type) ? "timestamptz" : "timestamp";
  return /^(text|varchar|bpchar|char|character|name)\b/i.test(type) ? "text" : "other";
}

export function hasDay(family: Family): boolean {
  return family === "date" || family === "timestamp" || family === "timestamptz";
}

/** Undefined unless the text is a number with this mark. */
export function plainNumber(text: string, mark: DecimalMark): string | undefined {
  if (!GROUPED[mark].test(text) || !/^[^eE]*\d/.test(text)) return undefined;
  return text.replace(mark === "." ? /[^-+\d.eE]/g : /[^-+\d,eE]/g, "").replace(",", ".");
}

/** For a text that matches `NUMERIC_DATE`. Undefined if it is no date in this order. */
export function isoDate(text: string, order: DateOrder): string | undefined {
  const [, first, , second, third, time = ""] = NUMERIC_DATE.exec(text)!;
  const [year, month, day] = { dmy: [third, second, first], mdy: [third, first, second], ymd: [first, second, third] }[
    order
  ];
  if (year.length === 1 || day.length > 2 || !(+month >= 1 && +month <= 12 && +day >= 1 && +day <= 31))
    return undefined;
  const century = year.length === 4 ? "" : Number(year) < CENTURY_TURNS_AT ? "20" : "19";
  return `${century}${year}-${month.padStart(2, "0")}-${day.padStart(2, "0")}${time.replace(/^,/, "")}`;
}

type Row = readonly (string | null)[];
export type SpelledField = Readonly<{ name: string; family: Family }>;

export class Respeller {
  readonly #dialect: Dialect;
  readonly #fields: readonly SpelledField[];
  /** For each field, how a value starts that may need respelling. */
  readonly #suspects: readonly (RegExp | undefined)[];
  readonly #losses: readonly RegExp[];

  private constructor(dialect: Dialect, fields: readonly SpelledField[]) {
    this.#dialect = dialect;
    this.#fields = fields;
    this.#losses = [...new Set(fields.flatMap(({ family }) => (dialect.dateOrder && DROPPED[family]?.pattern) || []))];
    this.#suspects = fields.map(({ family }, at) => {
      if (dialect.trims || (dialect.decimalMark && family === "number")) return /^/;
      const starts = [
        ...(dialect.isTidy && family !== "text" ? ["\\s*$"] : []),
        ...(dialect.dateOrder && hasDay(family) ? ["\\s*\\d\\d?[-/.]"] : []),
        ...(dialect.dateOrder && mayLosePart(family) ? [`.*${DROPPED[family]!.pattern.source}`] : []),
        ...(family === "number" && dialect.refusesLeadingZeros?.includes(at) ? ["\\s*(\\+|-?0\\d)"] : []),
      ];
      return starts.length > 0 ? new RegExp(`^(${starts.join("|")})`, "i") : undefined;
    });
  }

  /** Undefined if the dialect asks for nothing. */
  static for(dialect: Dialect, fields: readonly SpelledField[]): Respeller | undefined {
    const respeller = new Respeller(dialect, fields);
    return respeller.#suspects.some(Boolean) ? respeller : undefined;
  }

  /** A quick test of a whole row in normal form. */
  mayChange(row: string): boolean {
    if (this.#dialect.trims || this.#dialect.decimalMark !== undefined) return true;
    return SUSPECT_FIELD.test(row) || this.#losses.some((loss) => loss.test(row));
  }

  /** Gives the same array if nothing changes. */
  row(values: Row): Row | ErrorData {
    let changed: (string | null)[] | undefined;
    for (let at = 0; at < values.length; at++) {
      const value = values[at];
      if (value === null || !this.#suspects[at]?.test(value)) continue;
      const respelled = this.#value(value.trim(), at);
      if (respelled !== null && typeof respelled !== "string") return respelled;
      if (respelled !== value) (changed ??= [...values])[at] = respelled;
    }
    return changed ?? values;
  }

  #value(text: string, at: number): string | null | ErrorData {
    const { dateOrder, decimalMark, refusesLeadingZeros } = this.#dialect;
    const { name, family } = this.#fields[at];
    if (text === "") return null;
    const dropped = dateOrder && DROPPED[family];
    if (dropped?.pattern.test(text)) {
      const message = `"${text}" would lose its ${dropped.part} in column "${name}"`;
      return { code: SQLSTATE.invalidDatetimeFormat, message, hint: `Make the column ${dropped.keeper}.` };
    }
    if (hasDay(family) && dateOrder && NUMERIC_DATE.test(text)) {
      const message = `"${text}" in column "${name}" is not a date in the order ${dateOrder}`;
      return (
        isoDate(text, dateOrder) ?? { code: SQLSTATE.invalidDatetimeFormat, message, hint: "Set another DATE_ORDER." }
      );
    }
    if (family !== "number") return text;
    if (LEADING_ZERO.test(text) && refusesLeadingZeros?.includes(at)) {
      const message = `"${text}" would lose its first character as a number in column "${name}"`;
      return { code: SQLSTATE.invalidTextRepresentation, message, hint: "If it is a code, make the column text." };
    }
    return (decimalMark && plainNumber(text, decimalMark)) || text;
  }
}
