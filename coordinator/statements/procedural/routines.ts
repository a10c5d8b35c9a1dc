// Users' functions and procedures, and which of them the coordinator has to step through.
import type { Host } from "../../context/host/host.ts";
import { parseProgram } from "./syntax/parse.ts";
import { TokenCursor } from "../../base/syntax/token-cursor.ts";
import { usesOfSql, usesOfStep, type Uses } from "./syntax/uses.ts";
import { type Routine, routinesNamed } from "../../data/catalog/routines.ts";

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
      const found = await routinesNamed({ host: this.#host }, missing);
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
  const source = new TokenCursor(`${body};`);
  const statements: string[] = [];
  source.accept("begin", "atomic");
  while (source.peek() !== "" && source.peek() !== "end") {
    statements.push(`${source.accept("return") ? "SELECT " : ""}${source.slice(source.until(";"))}`);
    source.skip();
  }
  return statements.join(";");
}
