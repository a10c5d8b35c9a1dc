// Users' functions and procedures, and which of them the coordinator has to step through.
import { FIRST_USER_OID } from "../../data/catalog/lookup.ts";
import type { Host } from "../../context/host/host.ts";
import { parseProgram } from "./syntax/parse.ts";
import { Source } from "./syntax/source.ts";
import { usesOfSql, usesOfStep, type Uses } from "./syntax/uses.ts";

export type RoutineParameter = Readonly<{
  name: string;
  /** In, out, both, variadic, or a column of RETURNS TABLE. */
  mode: "i" | "o" | "b" | "v" | "t";
  typeOid: number;
  isPolymorphic: boolean;
  default: string | null;
}>;

export type Routine = Readonly<{
  oid: number;
  name: string;
  language: "plpgsql" | "sql";
  body: string;
  isStandardBody: boolean;
  isProcedure: boolean;
  isVolatile: boolean;
  isStrict: boolean;
  returnsSet: boolean;
  returnTypeOid: number;
  isReturnPolymorphic: boolean;
  /** The owner of a SECURITY DEFINER routine. */
  definer: string | null;
  /** Its SET clauses, as `name=value`. */
  settings: readonly string[];
  parameters: readonly RoutineParameter[];
}>;

const IS_POLYMORPHIC = (type: string): string =>
  `(SELECT typtype = 'p' AND typname LIKE 'any%' FROM pg_type WHERE oid = ${type})`;

const NAMED = `
  SELECT json_build_object('oid', p.oid::bigint, 'name', proname, 'language', lanname,
    'body', coalesce(pg_get_function_sqlbody(p.oid), prosrc), 'isStandardBody', prosqlbody IS NOT NULL,
    'isProcedure', prokind = 'p', 'isVolatile', provolatile = 'v', 'isStrict', proisstrict, 'returnsSet', proretset,
    'returnTypeOid', prorettype::bigint, 'isReturnPolymorphic', ${IS_POLYMORPHIC("prorettype")},
    'definer', CASE WHEN prosecdef THEN pg_get_userbyid(proowner) END, 'settings', coalesce(proconfig, '{}'),
    'parameters', ARRAY(
      SELECT json_build_object('name', coalesce(proargnames[at], ''), 'mode', coalesce(proargmodes[at], 'i'),
        'typeOid', type::bigint, 'isPolymorphic', ${IS_POLYMORPHIC("type")},
        'default', pg_get_function_arg_default(p.oid, at::int))
      FROM unnest(coalesce(proallargtypes, proargtypes::oid[])) WITH ORDINALITY AS each (type, at)))
  FROM pg_proc p JOIN pg_language l ON l.oid = prolang
  WHERE proname = ANY ($1::name[]) AND p.oid >= ${FIRST_USER_OID} AND lanname IN ('plpgsql', 'sql') AND prokind IN ('f', 'p')
    AND prorettype NOT IN ('trigger'::regtype, 'event_trigger'::regtype)
    AND pronamespace::regnamespace::text NOT IN ('pg_catalog', 'pg_damson', 'gp_toolkit')`;

/** Most statements call only built-in functions, and this is the cheapest way to learn so. */
const ANY_NAMED = `SELECT FROM pg_catalog.pg_proc
  WHERE proname OPERATOR(pg_catalog.=) ANY ($1::pg_catalog.name[]) AND oid OPERATOR(pg_catalog.>=) '${FIRST_USER_OID}'`;

/** It lasts for one statement of the client's. */
export class Routines {
  readonly #host: Host;
  readonly #named = new Map<string, Routine[]>();
  readonly #uses = new WeakMap<Routine, Uses>();

  constructor(host: Host) {
    this.#host = host;
  }

  async find(name: string, oid: number): Promise<Routine | undefined> {
    return (await this.#load([name])).find((routine) => routine.oid === oid);
  }

  isStepped(routine: Routine): Promise<boolean> {
    return this.needCoordinator(this.#usesOf(routine));
  }

  /** Follows the calls. A name stands for all the routines that have it. */
  async needCoordinator({ needsCoordinator, calls }: Uses): Promise<boolean> {
    if (needsCoordinator) return true;
    const seen = new Set(calls);
    for (let names = calls; names.length > 0;) {
      const uses = (await this.#load(names)).map((routine) => this.#usesOf(routine));
      if (uses.some((each) => each.needsCoordinator)) return true;
      names = uses.flatMap((each) => each.calls).filter((name) => !seen.has(name) && seen.add(name));
    }
    return false;
  }

  forget(): void {
    this.#named.clear();
  }

  async #load(names: readonly string[]): Promise<Routine[]> {
    const missing = names.filter((name) => !this.#named.has(name));
    if (missing.length > 0) {
      const isAny = (await this.#host.query(ANY_NAMED, [missing])).rows.length > 0;
      const rows = isAny ? await this.#host.trusted(NAMED, [missing]) : [];
      const found = rows.map(([json]) => JSON.parse(json as string) as Routine);
      for (const name of missing)
        this.#named.set(
          name,
          found.filter((routine) => routine.name === name),
        );
    }
    return names.flatMap((name) => this.#named.get(name) ?? []);
  }

  #usesOf(routine: Routine): Uses {
    const uses =
      this.#uses.get(routine) ?? (routine.language === "sql" ? usesOfSql(sqlOf(routine)) : usesOfBody(routine.body));
    this.#uses.set(routine, uses);
    return uses;
  }
}

/** A body that is malformed is left to the host, which says why. */
export function usesOfBody(body: string): Uses {
  try {
    const program = parseProgram(body);
    return usesOfStep(program, program.block);
  } catch {
    return { needsCoordinator: false, calls: [] };
  }
}

/** The statements of a routine in the language SQL. */
export function sqlOf({ body, isStandardBody }: Routine): string {
  if (!isStandardBody) return body;
  const source = new Source(`${body};`);
  const statements: string[] = [];
  source.accept("begin", "atomic");
  while (source.peek() !== "" && source.peek() !== "end") {
    statements.push(`${source.accept("return") ? "SELECT " : ""}${source.slice(source.until(";"))}`);
    source.skip();
  }
  return statements.join(";");
}
