// What one column's values have in common, in memory that does not grow with their number.
import type { DateOrder, DecimalMark } from "../text/dialect.ts";
import { isoDate, LEADING_ZERO, NUMERIC_DATE, plainNumber } from "../text/spellings.ts";

export const DATE_ORDERS: readonly DateOrder[] = ["dmy", "mdy", "ymd"];
const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
const MONTH = `(${MONTHS.join("|")}|january|february|march|april|june|july|august|sept|september|october|november|december)`;
const DAY_THEN_MONTH = new RegExp(`^(\\d\\d?)[- ]${MONTH},?[- ](\\d{4}|\\d\\d)(,? \\d.*)?$`, "i");
const MONTH_THEN_DAY = new RegExp(`^${MONTH} (\\d\\d?),? (\\d{4})(,? \\d.*)?$`, "i");
const YEAR_FIRST = /^(\d{4})([-/.])(\d\d?)\2(\d\d?)([ T].*)?$/;
const CLOCK = /^(\d\d?):(\d\d)(:\d\d(?:\.\d{1,6})?)?(?: ?[ap]m)?(Z| ?UTC| ?[-+]\d\d(?::?\d\d)?)?$/i;
const NOT_A_NUMBER = /^(nan|[-+]?inf(inity)?)$/i;
const SOME_DAY = "2000-01-01";
const MOST_SHAPES = 200;
const KEY_SAMPLE = 1000;

/** A value, and where it is, such as `line 7 of a.csv`. */
export type Example = Readonly<{ text: string; place: string }>;

/** What exports write where a value is missing. */
export const NO_VALUE = /^(#?n\/?a|null|none|nil|\\N|-+|\?|\.)$/i;

/** Undefined for what only text would hold. */
export function kindOfValue(text: string): "number" | "boolean" | "moment" | undefined {
  const survey = new ColumnSurvey();
  survey.add(text, () => "");
  const shape = survey.representatives.at(0);
  if (shape === undefined) return undefined;
  return shape === "true" ? "boolean" : /[-:]/.test(shape) ? "moment" : "number";
}

export class ColumnSurvey {
  typed = 0;
  untyped = 0;
  firstUntyped?: Example;
  /** Set by a number such as a postal code, which only text holds whole. */
  hasCodes = false;
  hasNested = false;
  hasLongNumbers = false;
  /** For each order or mark, a value that it cannot read. */
  readonly notInOrder = new Map<DateOrder, Example>();
  readonly notWithMark = new Map<DecimalMark, Example>();
  /** A date of three numbers whose day and month differ, any such date, and a number with a comma or with groups. */
  unevenDate?: Example;
  numericDate?: Example;
  commaNumber?: Example;
  /** A number whose point may separate thousands. */
  pointNumber?: Example;
  hasGroups = false;
  /** One value of each shape, spelled as the sniffer knows it. */
  readonly #shapes = new Map<string, string>();
  #firstValues: Set<string> | undefined = new Set();

  get representatives(): string[] {
    const values = [...this.#shapes.values()];
    // The sniffer takes dates followed by timestamps for text, though a timestamp holds both.
    return values.includes(`${SOME_DAY} 00:00:00`) ? values.filter((value) => value !== SOME_DAY) : values;
  }

  /** Whether the first values all differ, as a key's do. */
  get startsUnique(): boolean {
    return (this.#firstValues?.size ?? 0) > 0;
  }

  /** A `string` of JSON may be a date or a time, but is never a number or a boolean. */
  add(value: string | null, place: () => string, isString = false): void {
    const seen = this.#firstValues;
    if (seen && seen.size < KEY_SAMPLE)
      this.#firstValues = value === null || seen.has(value) ? undefined : seen.add(value);
    const text = value?.trim();
    if (!text) return;
    const example = (): Example => ({ text, place: place() });
    const known =
      this.#asTime(text, example) ?? (isString ? undefined : (this.#asNumber(text, example) ?? asBoolean(text)));
    const shape = known?.replace(/\d+/g, "9");
    if (shape !== undefined && (this.#shapes.has(shape) || this.#shapes.size < MOST_SHAPES)) {
      this.typed++;
      if (!this.#shapes.has(shape)) this.#shapes.set(shape, known!);
    } else if (this.untyped++ === 0) this.firstUntyped = example();
  }

  #asNumber(text: string, example: () => Example): string | undefined {
    if (NOT_A_NUMBER.test(text)) return "0.5";
    // `12E3` is more often a code than a number.
    if (!/^[-+\d.,]/.test(text) || /^\d+e\d+$/i.test(text)) return undefined;
    const isDigits = /^[-+]?\d+$/.test(text);
    const [point, comma] = isDigits ? [text, text] : [plainNumber(text, "."), plainNumber(text, ",")];
    const plain = point ?? comma;
    if (plain === undefined) return undefined;
    this.hasCodes ||= LEADING_ZERO.test(text);
    this.hasLongNumbers ||= text.length > 18;
    if (isDigits) return "1";
    if (point === undefined && !this.notWithMark.has(".")) this.notWithMark.set(".", example());
    if (comma === undefined && !this.notWithMark.has(",")) this.notWithMark.set(",", example());
    if (text.includes(",")) this.commaNumber ??= example();
    else if (comma !== undefined && text.includes(".")) this.pointNumber ??= example();
    this.hasGroups ||= point !== text;
    return "0.5";
  }

  #asTime(text: string, example: () => Example): string | undefined {
    if (CLOCK.test(text)) return isoClock(text);
    // With dots and a short year, only two digits in each place tell a date from a version.
    if (!NUMERIC_DATE.test(text) || /^(\d\.\d+|\d+\.\d)\.\d\d$/.test(text)) return isoMoment(text);
    const readings = DATE_ORDERS.map((order) => isoDate(text, order));
    const moment = isoMoment(readings.find(Boolean) ?? "");
    if (!moment) return undefined;
    DATE_ORDERS.forEach(
      (order, at) => readings[at] || this.notInOrder.has(order) || this.notInOrder.set(order, example()),
    );
    this.numericDate ??= example();
    if (!this.unevenDate && new Set(readings.filter(Boolean)).size > 1) this.unevenDate = example();
    return moment;
  }
}

function asBoolean(text: string): string | undefined {
  // A column of `NO` or `F` alone may be of countries or sexes.
  return /^(true|false)$/i.test(text) ? "true" : undefined;
}

/** Its form matters here, and not its value. */
function isoClock(text: string): string | undefined {
  const [, hours, minutes, , zone] = CLOCK.exec(text) ?? [];
  return Number(hours) <= 24 && Number(minutes) < 60 ? `00:00:00${zone ? "+00" : ""}` : undefined;
}

function isoMoment(text: string): string | undefined {
  const [, , , month, day, rest] = YEAR_FIRST.exec(text) ?? [];
  const named = month ? undefined : (DAY_THEN_MONTH.exec(text) ?? MONTH_THEN_DAY.exec(text));
  if (!named && !(+month >= 1 && +month <= 12 && +day >= 1 && +day <= 31)) return undefined;
  const time = (named ? named[4] : rest)?.replace(/^,?[ T]/, "");
  const clock = time === undefined ? "" : isoClock(time);
  return clock === undefined ? undefined : `${SOME_DAY}${clock && ` ${clock}`}`;
}
