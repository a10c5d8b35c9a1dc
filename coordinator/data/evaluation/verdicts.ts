// Decides before a query runs which of its functions and types an evaluator may use. Trying would not do: a handler can
// swallow the error of a write on a standby, and now() differs there with no error at all.
import { builtInPortability, combined, keyOf } from "../../base/host-sql/portability.ts";
import type { Portability, Subject, Verdicts } from "../../base/plan/portability.ts";
import type { WithHost } from "../../context/host/host.ts";
import {
  IMPLICIT_CASTS,
  lookUpDefinitions,
  type Definition,
  type DefinitionKey,
  type RoutineDefinition,
} from "../catalog/definitions.ts";
import { mentionsOf } from "./mentions.ts";

/** What is known of a key by itself, and the keys that it leads to. */
type Examined = Readonly<{ own: Portability; uses: readonly DefinitionKey[] }>;

/** Their volatile functions only draw random bytes. Others' look at the state of the server. */
const RANDOM_EXTENSIONS = ["pgcrypto", "uuid-ossp"];
/** Runs a cast that it spells from an oid. */
const TRUSTED_HELPER = "pg_damson.fit_array";

export async function verdictsOn(session: WithHost, subjects: readonly Subject[]): Promise<Verdicts> {
  const examined = new Map<DefinitionKey, Examined>();
  for (const subject of subjects) {
    if ("sql" in subject) examined.set(keyOf(subject), examineText(subject.sql, "the expression"));
  }
  for (let reached = subjects.map(keyOf); ;) {
    const leads = [...reached, ...[...examined.values()].flatMap(({ own, uses }) => (own.bound ? [] : uses))];
    reached = [...new Set(leads)].filter((key) => !examined.has(key));
    if (reached.length === 0) break;
    for (const [key, definitions] of await lookUpDefinitions(session, reached))
      examined.set(key, examineKey(key, definitions));
  }
  return Object.fromEntries(subjects.map(keyOf).map((key) => [key, withAllItUses(key, examined)]));
}

function withAllItUses(key: DefinitionKey, examined: ReadonlyMap<DefinitionKey, Examined>): Portability {
  const keys = new Set([key]);
  const parts: Portability[] = [];
  for (const each of keys) {
    const { own, uses } = examined.get(each)!;
    if (own.bound) return own;
    parts.push(own);
    for (const used of uses) keys.add(used);
  }
  return combined(parts);
}

function merged(parts: readonly Examined[]): Examined {
  return { own: combined(parts.map(({ own }) => own)), uses: parts.flatMap(({ uses }) => uses) };
}

function examineKey(key: DefinitionKey, definitions: readonly Definition[]): Examined {
  // A function may have been made after the transaction's snapshot, which PostgreSQL itself would still find.
  if (definitions.length === 0 && /^(function|code) /.test(key)) {
    return { own: { bound: `${key} was not found` }, uses: [] };
  }
  return merged(
    definitions.flatMap(({ routine, checks = [], isRowType, uses }) => [
      {
        own: {
          usesDefinitions: !routine || !(routine.isBuiltIn || routine.schema === "pg_damson"),
          usesRowTypes: isRowType,
        },
        uses,
      },
      ...(routine ? [examineRoutine(routine)] : []),
      ...checks.map((check) => examineText(`SELECT ${check}`, "a domain's constraint")),
    ]),
  );
}

function examineRoutine(routine: RoutineDefinition): Examined {
  const { name, schema, language, volatility, text } = routine;
  if (routine.isBuiltIn) return { own: builtInPortability(name, volatility), uses: [] };
  if (`${schema}.${name}` === TRUSTED_HELPER) return { own: {}, uses: [] };
  if (text) return merged([examineText(text, `${name}()`), { own: {}, uses: [IMPLICIT_CASTS] }]);
  if (language !== "c" && language !== "internal")
    return { own: { bound: `${name}() is written in ${language}` }, uses: [] };
  // An aggregate counts as immutable, and is judged by its parts.
  const isPure =
    volatility === "immutable" ||
    (language === "c" &&
      routine.isParallelSafe &&
      (volatility === "stable" || RANDOM_EXTENSIONS.includes(routine.extension ?? "")));
  return { own: isPure ? {} : { bound: `${name}() may read the session or have effects` }, uses: [] };
}

function examineText(text: string, subject: string): Examined {
  const { bound, functions, fields, operators, types, ...own } = mentionsOf(text);
  if (bound) return { own: { bound: `${subject} ${bound}` }, uses: [] };
  const keys = (kind: string, names: readonly string[]): DefinitionKey[] => names.map((name) => `${kind} ${name}`);
  const uses = [
    keys("function", functions),
    keys("field", fields),
    keys("operator", operators),
    keys("typename", types),
  ];
  return { own, uses: uses.flat() };
}
