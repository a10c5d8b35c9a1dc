// Whether a copy of the host gives the same answer as the session's own backend.
import { CLOCK_WORD } from "../../../proto/evaluation.ts";
import type { Portability, Reliance, Subject, Verdicts } from "../plan/portability.ts";
import type { FunctionRef, Scalar } from "../plan/scalar.ts";
import { FIRST_USER_OID, isObjectReference, type PgType } from "../plan/type.ts";

/** Stable functions that read only settings, which an evaluator is given, and the definitions of types. */
const PORTABLE_STABLE = new RegExp(
  `^(${[
    "(date|time|timetz|timestamp|timestamptz|interval)(_.*)?|timezone|make_timestamptz|extract|overlaps|in_range",
    "generate_series|to_(char|date|number|timestamp)|money|numeric|xml|xml_is_well_formed|enum_(first|last|range)",
    "concat|concat_ws|format|anytextcat|textanycat|quote_(literal|nullable)|array_to_string|length|convert(_from|_to)?",
    "jsonb?_.*|to_jsonb?|(row|array)_to_json|.*to_ts(query|vector)|ts_(headline|match_t[qt]|parse|token_type|debug)",
    "pg_typeof|(?!reg|pg_|aclitem).*(_in|_out|send|recv)",
  ].join("|")})$`,
);
const PORTABLE_VOLATILE = /^(random|gen_random_uuid|uuidv[47]|clock_timestamp)$/;
/** They may call the input function of any type. */
const READS_ANY_TYPE = /^jsonb?_(populate|to)_record|_in$/;
/** regconfig and regdictionary name what text search runs with, and not what the session can see. */
const TEXT_SEARCH_REFERENCES = [3734, 3769];

export function keyOf(subject: Subject): string {
  return Object.entries(subject)[0].join(" ");
}

export function combined(parts: readonly Portability[]): Portability {
  const bound = parts.find((part) => part.bound)?.bound;
  if (bound) return { bound };
  return {
    ...(parts.some((part) => part.usesDefinitions) && { usesDefinitions: true }),
    ...(parts.some((part) => part.usesRowTypes) && { usesRowTypes: true }),
    ...(parts.some((part) => part.namesClock) && { namesClock: true }),
    ...(parts.some((part) => part.readsDates) && { readsDates: true }),
  };
}

export function portabilityOf({ known, subjects }: Reliance, verdicts: Verdicts): Portability {
  const looked = subjects.map((subject) => verdicts[keyOf(subject)] ?? { bound: "its definitions were not examined" });
  const all = combined([known, ...looked]);
  return all.readsDates && all.namesClock ? { bound: "a constant may name the current time" } : all;
}

export function builtInPortability(name: string, volatility: FunctionRef["volatility"], arity?: number): Portability {
  const isPortable =
    volatility === "immutable" ||
    (volatility === "volatile" ? PORTABLE_VOLATILE.test(name) : PORTABLE_STABLE.test(name)) ||
    // With one argument it counts from today.
    (name === "age" && arity === 2);
  if (isPortable) return { readsDates: READS_ANY_TYPE.test(name), usesDefinitions: /ts(query|vector|_)/.test(name) };
  return { bound: `${name}() ${volatility === "volatile" ? "has effects" : "reads the session or the catalogs"}` };
}

/** `operators` are the functions of aggregates and windows, and `types` those of further columns. */
export function relianceOf(
  scalars: readonly Scalar[],
  operators: readonly FunctionRef[] = [],
  types: readonly PgType[] = [],
): Reliance {
  const known: Portability[] = [];
  const subjects = new Map<string, Subject>();
  const lookUp = (subject: Subject): void => void subjects.set(keyOf(subject), subject);
  const addFunction = ({ schema, name, volatility, oid }: FunctionRef, arity?: number): void => {
    if (oid) lookUp({ code: oid });
    else if (schema !== "damson") known.push(builtInPortability(name, volatility, arity));
  };
  const addType = (type: PgType): void => {
    // An enum runs no code of its owner's.
    if (type.kind === "enum") known.push({ usesDefinitions: true });
    else if (type.oid >= FIRST_USER_OID && type.element?.kind !== "enum") lookUp({ type: type.oid });
    if (type.collation?.startsWith("pg_catalog.") === false) known.push({ usesDefinitions: true });
    for (const field of type.fields ?? []) addType(field.type);
    if (type.element) addType(type.element);
  };
  operators.forEach((fn) => addFunction(fn));
  types.forEach(addType);
  const reached = new Set(scalars);
  for (const scalar of reached) {
    addType(scalar.type);
    if (scalar.kind === "constant" && CLOCK_WORD.test(scalar.value ?? "")) known.push({ namesClock: true });
    if (scalar.kind === "column" || scalar.kind === "constant") continue;
    for (const arg of scalar.args) reached.add(arg);
    if (scalar.kind === "apply") reached.add(scalar.body);
    if (scalar.kind === "call") addFunction(scalar.fn, scalar.args.length);
    if (scalar.kind === "hostSql") lookUp({ sql: `SELECT ${scalar.parts.join("$1")}` });
    const isViaText = scalar.kind === "convert" && scalar.via === "text";
    if (isViaText && mayHoldDates(scalar.type)) known.push({ readsDates: true });
    const spells =
      isViaText || scalar.kind === "hostSql" || (scalar.kind === "call" && scalar.fn.volatility !== "immutable");
    if (spells && [scalar, ...scalar.args].some(({ type }) => namesObjects(type))) {
      known.push({ bound: "the names of objects depend on the session" });
    }
  }
  return { known: combined(known), subjects: [...subjects.values()] };
}

export function namesObjects(type: PgType): boolean {
  const own = type.element ?? type;
  return isObjectReference(own) && !TEXT_SEARCH_REFERENCES.includes(own.oid);
}

export function mayHoldDates(type: PgType): boolean {
  const { kind, oid, sqlName, operatorSchema } = type.element ?? type;
  if (kind !== "opaque") return kind === "date" || kind.startsWith("time");
  return (oid >= FIRST_USER_OID && !operatorSchema) || /time|range/.test(sqlName);
}
