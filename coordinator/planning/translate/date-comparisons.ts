// Comparisons between dates and timestamps of different types, in a form that statistics, partitions and stripes can use.
import { and, builtInFunction, compare, constant, type Comparison, type Scalar } from "../../base/plan/scalar.ts";
import { TYPES, type PgType } from "../../base/plan/type.ts";

const COMPARISONS: Readonly<Record<string, Comparison>> = { eq: "=", ne: "<>", lt: "<", le: "<=", gt: ">", ge: ">=" };
const ORDINARY_DAY = /^[1-8]\d{3}-\d\d-\d\d(?!.*BC)/;
const DAY_MILLISECONDS = 86_400_000;
/** A zone's clock has jumped by as much as a day. */
const MARGIN_DAYS = 2;

/** Has the host compute an expression of constants. The result may be a NULL that stands in until the next pass. */
type Evaluate = (scalar: Scalar) => Scalar;

/** `day <= date '2024-01-01' + interval '1 month'` compares two types, and so does `day > now()`. */
export function narrowDateComparison(scalar: Scalar, evaluate: Evaluate): Scalar {
  if (scalar.kind !== "call" || scalar.fn.schema !== "pg_catalog") return scalar;
  const op =
    COMPARISONS[/^(?:date|timestamp|timestamptz)_(..)_(?:date|timestamp|timestamptz)$/.exec(scalar.fn.name)?.[1] ?? ""];
  const at = scalar.args.findIndex(({ kind }) => kind === "constant");
  if (!op || at < 0 || !dayOf(scalar.args[at])) return scalar;
  const [given, subject] = [scalar.args[at], scalar.args[1 - at]];
  const converted = (type: PgType): Scalar =>
    evaluate({ kind: "call", fn: { ...builtInFunction(type.kind), volatility: "stable" }, type, args: [given] });
  const isZoned = given.type.kind === "timestamptz";

  const exact =
    subject.type.kind === "timestamptz" ? converted(TYPES.timestamptz) : !isZoned && atMidnight(given, subject.type);
  if (exact && dayOf(exact)) return at === 0 ? compare(op, exact, subject) : compare(op, subject, exact);
  if (subject.kind !== "column" || subject.type.kind === "timestamptz" || op === "<>") return scalar;

  // No constant of the column's type means just the same, so the comparison stays, beside bounds that it implies.
  const day = dayOf(isZoned ? converted(TYPES.date) : given);
  if (!day) return scalar;
  const shifted = (days: number): Scalar =>
    midnightOf(new Date(Date.parse(day) + days * DAY_MILLISECONDS).toISOString().slice(0, 10), subject.type);
  const isBelow = op.startsWith("<") === (at === 1);
  const margin = isZoned ? MARGIN_DAYS : 0;
  return and([
    ...(op === "=" || !isBelow ? [compare(">=", subject, shifted(-margin))] : []),
    ...(op === "=" || isBelow ? [compare("<=", subject, shifted(margin))] : []),
    scalar,
  ]);
}

function dayOf(value: Scalar): string | undefined {
  return value.kind === "constant" ? ORDINARY_DAY.exec(value.value ?? "")?.[0] : undefined;
}

function midnightOf(day: string, type: PgType): Scalar {
  return type.kind === "date" ? constant(day, TYPES.date) : constant(`${day} 00:00:00`, TYPES.timestamp);
}

/** A date, or a timestamp at midnight, as the other of the two types. */
function atMidnight(given: Scalar, type: PgType): Scalar | undefined {
  const day = given.kind === "constant" && /^(\S+)( 00:00:00)?$/.exec(given.value ?? "")?.[1];
  return day ? midnightOf(day, type) : undefined;
}
