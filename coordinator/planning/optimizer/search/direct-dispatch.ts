import type { Senders } from "../../../base/plan/physical.ts";
import { conjunctsOf, type Column, type Scalar } from "../../../base/plan/scalar.ts";
import { hashAlike, plainColumn } from "../memo/equivalences.ts";
import { scanHashing } from "../memo/memo.ts";
import type { OperatorOf } from "../memo/operators.ts";
import type { Candidate } from "../cost/properties.ts";

type Owners = Extract<Senders, { kind: "owners" }>;

/** With more keys than this, every segment is likely to own one. */
const MAX_KEYS = 64;

/** The segments that can hold a slice's rows, if each of its partitioned sources is a lookup of constant keys. */
export function directSenders(slice: Candidate): Owners | undefined {
  const sources = lookups(slice, []);
  if (!sources || sources.length === 0 || sources.some(({ segments }) => segments !== sources[0].segments))
    return undefined;
  const keys = new Map(sources.flatMap((source) => source.keys).map((row) => [JSON.stringify(row), row]));
  return keys.size <= MAX_KEYS ? { ...sources[0], keys: [...keys.values()] } : undefined;
}

function lookups(plan: Candidate, conditions: readonly Scalar[]): Owners[] | undefined {
  const { operator } = plan;
  // Rows that every segment has only ever accompany partitioned ones, or pass through `keepOwn`.
  if (plan.locus.kind !== "partitioned") return [];
  switch (operator.kind) {
    case "scan": {
      const owners = lookup(operator, conditions);
      return owners && [owners];
    }
    case "filter":
      return lookups(plan.inputs[0], [...conditions, ...operator.conditions.flatMap(conjunctsOf)]);
    case "motion":
    case "keepOwn":
    case "cteScan":
    case "foreignScan":
    case "with":
    case "sequence":
      return undefined;
    default: {
      const below = plan.inputs.map((input) => lookups(input, []));
      return below.every((owners) => owners !== undefined) ? below.flat() : undefined;
    }
  }
}

function lookup(scan: OperatorOf<"scan">, conditions: readonly Scalar[]): Owners | undefined {
  const hashing = scanHashing(scan);
  if (!hashing) return undefined;
  let keys: Scalar[][] = [[]];
  for (const column of hashing.keys) {
    const values = conditions.map((condition) => allowedValues(condition, column)).find((found) => found?.length);
    if (!values || keys.length * values.length > MAX_KEYS) return undefined;
    keys = keys.flatMap((row) => values.map((value) => [...row, value]));
  }
  return { kind: "owners", keys, segments: hashing.segments };
}

/** A constant of another hash family may equal values that hash differently, as `'a'::char(2)` does 'a' and 'a '. */
function allowedValues(condition: Scalar, column: Column): readonly Scalar[] | undefined {
  if (condition.kind === "or") {
    const parts = condition.args.map((part) => allowedValues(part, column));
    return parts.every((part) => part !== undefined) ? parts.flat() : undefined;
  }
  const isEquality = condition.kind === "compare" && condition.op === "=";
  if (!isEquality && condition.kind !== "in") return undefined;
  const [subject, ...values] =
    isEquality && condition.args[0].kind === "constant" ? condition.args.toReversed() : condition.args;
  const areConstants = values.every(
    (value) => ["constant", "parameter"].includes(value.kind) && hashAlike(value, column),
  );
  return areConstants && plainColumn(subject)?.id === column.id ? values : undefined;
}
