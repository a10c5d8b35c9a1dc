// From surveys of columns to their types, and to how a file spells its dates and numbers.
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import type { DateOrder, DecimalMark, Dialect } from "../text/dialect.ts";
import { familyOf, hasDay, type Family } from "../text/spellings.ts";
import { DATE_ORDERS, NO_VALUE, type ColumnSurvey, type Example } from "./column-survey.ts";
import { Ambiguity, sniffTypes, type Workbench } from "./sniffer.ts";

/** A fraction is never a float, so money stays exact. */
const TYPES: Readonly<Record<string, string | undefined>> = {
  ...{ BOOLEAN: "boolean", BIGINT: "bigint", DOUBLE: "numeric", DATE: "date", TIME: "time" },
  ...{ TIMESTAMP: "timestamp", "TIMESTAMP WITH TIME ZONE": "timestamptz" },
};

/** A number with a currency or a unit. */
const AMOUNT = /^-?\p{Sc} ?-?[\d.,]+$|^-?\d[\d.,]*\s?[\p{Sc}\p{L}%]{1,3}$/u;

/** `declared` is its type, if the user or an existing table has said. */
export type Surveyed = Readonly<{ name: string; survey: ColumnSurvey; declared?: string }>;
export type Spelling = Pick<Dialect, "dateOrder" | "decimalMark">;
/** `notes` say why columns that nearly have another type are text. */
export type Typing = Readonly<{ types: readonly string[]; spelling: Spelling; notes: readonly string[] }>;

export async function chooseTypes(
  bench: Workbench,
  columns: readonly Surveyed[],
  given: Spelling & Pick<Partial<Dialect>, "delimiter">,
): Promise<Typing> {
  const open = columns.filter(({ declared, survey }) => !declared && survey.typed > 0 && survey.untyped === 0);
  const sniffed = await sniffTypes(
    bench,
    open.map(({ survey }) => survey.representatives),
  );
  const types = columns.map((column) => column.declared ?? exactType(column.survey, sniffed[open.indexOf(column)]));
  const ofFamily = (test: (family: Family) => boolean): Surveyed[] =>
    columns.filter((_, at) => test(familyOf(types[at])));
  const numbers = ofFamily((family) => family === "number");
  const decimalMark = given.decimalMark ?? chooseMark(bench, numbers, given.delimiter);
  const dateOrder = given.dateOrder ?? chooseOrder(bench, ofFamily(hasDay));
  const notes: string[] = [];
  for (const [at, { name, survey, declared }] of columns.entries()) {
    const misfit = familyOf(types[at]) === "number" ? survey.notWithMark.get(decimalMark ?? ".") : undefined;
    const { typed, untyped, firstUntyped: { text = "" } = {} } = survey;
    const isNearly = typed >= untyped || AMOUNT.test(text) || (typed > 0 && NO_VALUE.test(text));
    const odd = misfit ?? (isNearly && !survey.hasNested ? survey.firstUntyped : undefined);
    if (declared || !odd) continue;
    types[at] = "text";
    const advice =
      NO_VALUE.test(odd.text) && given.delimiter ? `. If that is no value, give ${bench.spell("null", odd.text)}` : "";
    notes.push(`column "${name}" is text because of ${quote(odd)}${advice}`);
  }
  return { types, spelling: { dateOrder, decimalMark }, notes };
}

function exactType(survey: ColumnSurvey, sniffed = ""): string {
  const { hasNested, hasCodes, hasLongNumbers, representatives } = survey;
  if (hasNested) return "jsonb";
  const type = TYPES[sniffed] ?? "text";
  const lacksZone = type === "timestamptz" && representatives.some((value) => !value.endsWith("+00"));
  const losesZone = type !== "timestamptz" && representatives.some((value) => value.endsWith("+00"));
  if (hasCodes || lacksZone || losesZone) return "text";
  return type === "bigint" && hasLongNumbers ? "numeric" : type;
}

/** Undefined where numbers are as PostgreSQL writes them. */
function chooseMark(bench: Workbench, columns: readonly Surveyed[], delimiter?: string): DecimalMark | undefined {
  const needsPoint = columns.some(({ survey }) => survey.notWithMark.has(",") && !survey.notWithMark.has("."));
  const withCommas = columns.filter(
    ({ survey }) => survey.commaNumber && !survey.notWithMark.has(needsPoint ? "." : ","),
  );
  const [comma, point] = [",", "."].map((mark) => bench.spell("decimal_mark", mark));
  if (needsPoint || withCommas.length === 0) {
    // Semicolons separate fields where the comma is the decimal mark.
    const grouped = !needsPoint && delimiter === ";" && columns.find(({ survey }) => survey.pointNumber);
    if (grouped)
      throw new Ambiguity(
        `column "${grouped.name}" has ${quote(grouped.survey.pointNumber!)}, whose point may or may not be a decimal mark`,
        `Give ${point} if it is, and ${comma} if not.`,
      );
    return columns.some(({ survey }) => survey.hasGroups && !survey.notWithMark.has(".")) ? "." : undefined;
  }
  // Where commas separate fields, `1,2` is as likely a list.
  if (delimiter !== "," && withCommas.some(({ survey }) => survey.notWithMark.has("."))) return ",";
  const [{ name, survey }] = withCommas;
  throw new Ambiguity(
    `column "${name}" has ${quote(survey.commaNumber!)}, whose comma may or may not be a decimal mark`,
    `Give ${comma} if it is, and ${point} if not.`,
  );
}

/** With no date of three numbers seen, `ymd` makes a later one an error, and not a guess. */
function chooseOrder(bench: Workbench, columns: readonly Surveyed[]): DateOrder | undefined {
  const spelled = columns.filter(({ survey }) => survey.numericDate);
  if (spelled.length === 0) return columns.length > 0 ? "ymd" : undefined;
  const misfits = DATE_ORDERS.map((order) => spelled.flatMap(({ survey }) => survey.notInOrder.get(order) ?? []).at(0));
  const possible = DATE_ORDERS.filter((_, at) => !misfits[at]);
  if (possible.length === 0) {
    const message = `dates are in more than one order: ${quote(misfits[0]!)}, but ${quote(misfits[1]!)}`;
    throw new SqlError(SQLSTATE.invalidDatetimeFormat, message, {
      hint: "Correct the file, or read those columns as text.",
    });
  }
  const uneven = spelled.find(({ survey }) => survey.unevenDate);
  if (possible.length === 1 || !uneven) return possible[0];
  throw new Ambiguity(
    `column "${uneven.name}" has dates that fit more than one order of day and month, such as ${quote(uneven.survey.unevenDate!)}`,
    `Give ${possible.map((order) => bench.spell("date_order", order)).join(" or ")}.`,
  );
}

function quote({ text, place }: Example): string {
  return `${JSON.stringify(text.slice(0, 60))} on ${place}`;
}
