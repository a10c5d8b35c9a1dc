// What can be told of an expression by looking at it.
import {
  isUserDefined,
  isVolatile,
  mapScalar,
  someScalar,
  type ColumnId,
  type Computed,
  type Scalar,
} from "../../../base/plan/scalar.ts";

const knownKeys = new WeakMap<Scalar, string>();
let subqueriesSeen = 0;

/** Equal for expressions that are written alike. */
export function keyOf(scalar: Scalar): string {
  const key = knownKeys.get(scalar) ?? `${headOf(scalar)}(${scalar.args.map(keyOf).join()})`;
  knownKeys.set(scalar, key);
  return key;
}

function headOf(scalar: Scalar): string {
  const type = `${scalar.type.oid}${scalar.type.collation ?? ""}`;
  switch (scalar.kind) {
    case "column":
      return `#${scalar.column.id}`;
    case "constant":
      return `${JSON.stringify(scalar.value)}:${type}`;
    case "call":
      return `${JSON.stringify([scalar.fn.schema, scalar.fn.name])}:${type}:${scalar.type.typmod}`;
    case "compare":
      return scalar.op;
    case "subquery":
      return `subquery ${subqueriesSeen++}`;
    default: {
      const { args, ...head } = scalar;
      return JSON.stringify({ ...head, type });
    }
  }
}

/** Without repeats. Two volatile expressions are never the same. */
export function distinctScalars(scalars: readonly Scalar[]): Scalar[] {
  const seen = new Set<string>();
  return scalars.filter((scalar) => isVolatile(scalar) || seen.size < seen.add(keyOf(scalar)).size);
}

export function isConstant(scalar: Scalar, value: string | null): boolean {
  return scalar.kind === "constant" && scalar.value === value;
}

export function mentions(scalar: Scalar, ids: ReadonlySet<ColumnId>): boolean {
  return someScalar(scalar, (part) => part.kind === "column" && ids.has(part.column.id));
}

export function mentionsOnly(scalar: Scalar, ids: ReadonlySet<ColumnId>): boolean {
  return !someScalar(scalar, (part) => part.kind === "column" && !ids.has(part.column.id));
}

export function hasSubquery(scalar: Scalar): boolean {
  return someScalar(scalar, (part) => part.kind === "subquery");
}

/** Does not look inside a subquery's relation. */
export function substitute(scalar: Scalar, values: ReadonlyMap<ColumnId, Scalar>): Scalar {
  return mapScalar(scalar, (part) => (part.kind === "column" && values.get(part.column.id)) || part);
}

export function valuesById(computed: readonly Computed[]): Map<ColumnId, Scalar> {
  return new Map(computed.map(({ column, value }) => [column.id, value]));
}

export function sizeOf(scalar: Scalar): number {
  return scalar.args.reduce((size, arg) => size + sizeOf(arg), 1);
}

/** The items that pass a test, and the others. */
export function partition<Item>(items: readonly Item[], test: (item: Item) => boolean): [Item[], Item[]] {
  const parts: [Item[], Item[]] = [[], []];
  for (const item of items) parts[test(item) ? 0 : 1].push(item);
  return parts;
}

/** Whether an expression reveals nothing about its columns except through its value. */
export function isLeakproof(scalar: Scalar): boolean {
  return !someScalar(
    scalar,
    (part) =>
      (part.kind === "call" && !part.fn.leakproof) ||
      (part.kind === "convert" && part.via === "text") ||
      part.kind === "hostSql" ||
      part.kind === "raise" ||
      part.kind === "array",
  );
}

const words = (list: string): string[] => list.split(/\s+/);
const TOTAL_OPERATORS = new Set(words("+ - * || = <> < <= > >= ~~ !~~ ~~* !~~* ^@ -> ->> #> #>> ? ?| ?& @> <@ && & |"));
const TOTAL_FUNCTIONS = new Set(
  words(`abs round floor ceil ceiling trunc sign random extract date_part date_trunc age
    lower upper initcap length char_length octet_length btrim ltrim rtrim substr substring left right replace reverse
    translate concat concat_ws md5 strpos position starts_with string_to_array array_to_string
    any_equal array_element array_length cardinality json_typeof jsonb_typeof to_json to_jsonb`),
);
/** Only their second operand, a pattern or a number, can be wrong. */
const TOTAL_FOR_CONSTANTS = new Set(words("~ !~ ~* !~* regexp_like regexp_replace to_char split_part"));
const WIDENING_CASTS = new Set(["int8", "numeric", "float8", "text", "bpchar", "date", "timestamp", "timestamptz"]);
const STRINGS = new Set(["text", "varchar", "bpchar"]);

/** Whether ordinary values, such as a zero divisor, can make an expression fail. Overflow counts only in a wary plan. */
export function mayFail(scalar: Scalar): boolean {
  return someScalar(scalar, (part) => {
    if (part.kind === "convert") return part.via === "text" && !STRINGS.has(part.type.kind);
    if (part.kind !== "call") return part.kind === "raise" || part.kind === "hostSql";
    const { name, operator = "", isCast, leakproof, isSuspect } = part.fn;
    if (leakproof) return false;
    if (isSuspect || isUserDefined(part.fn)) return true;
    if (operator === "/" || operator === "%") return part.args[1].kind !== "constant" || !Number(part.args[1].value);
    if (isCast) return !WIDENING_CASTS.has(name) || part.args[0].type.kind === "jsonb";
    if (TOTAL_FOR_CONSTANTS.has(operator || name)) return part.args[1]?.kind !== "constant";
    return !TOTAL_OPERATORS.has(operator) && !TOTAL_FUNCTIONS.has(name);
  });
}

/** As `mayFail`, for extreme values too. */
export function mayFailOrOverflow(scalar: Scalar): boolean {
  return mayFail(scalar) || someScalar(scalar, (part) => part.kind === "call" && !part.fn.leakproof);
}

/** Whether an expression is NULL whenever all of the columns are. */
export function yieldsNull(scalar: Scalar, ids: ReadonlySet<ColumnId>): boolean {
  const isNull = (arg: Scalar): boolean => yieldsNull(arg, ids);
  switch (scalar.kind) {
    case "column":
      return ids.has(scalar.column.id);
    case "call":
      return scalar.fn.strict && scalar.args.some(isNull);
    case "compare":
      return scalar.op !== "notDistinct" && scalar.args.some(isNull);
    case "not":
    case "convert":
    case "in":
      return isNull(scalar.args[0]);
    case "coalesce":
    case "and":
    case "or":
      return scalar.args.every(isNull);
    default:
      return false;
  }
}

/** Whether a condition cannot be true while all of the columns are NULL. */
export function rejectsNulls(condition: Scalar, ids: ReadonlySet<ColumnId>): boolean {
  const [operand] = condition.args;
  if (condition.kind === "and") return condition.args.some((arg) => rejectsNulls(arg, ids));
  if (condition.kind === "or") return condition.args.every((arg) => rejectsNulls(arg, ids));
  if (condition.kind === "not" && operand.kind === "isNull") return yieldsNull(operand.args[0], ids);
  return yieldsNull(condition, ids);
}

/** Whether an expression has a value whenever the columns in `notNull` do. */
export function isNeverNull(scalar: Scalar, notNull: ReadonlySet<ColumnId>): boolean {
  const hasValue = (arg: Scalar): boolean => isNeverNull(arg, notNull);
  switch (scalar.kind) {
    case "column":
      return notNull.has(scalar.column.id);
    case "constant":
      return scalar.value !== null;
    case "isNull":
      return true;
    case "coalesce":
      return scalar.args.some(hasValue);
    case "compare":
      return scalar.op === "notDistinct" || scalar.args.every(hasValue);
    case "and":
    case "or":
    case "not":
    case "in":
      return scalar.args.every(hasValue);
    case "convert":
      return scalar.via === "relabel" && hasValue(scalar.args[0]);
    default:
      return false;
  }
}
