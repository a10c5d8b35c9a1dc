// Users' functions and procedures, and which of them the coordinator has to step through.
import type { PgSql } from "../../../proto/sql.ts";
import type { Host } from "../../context/host/host.ts";
import { parseProgram } from "./syntax/parse.ts";
import { usesOfSql, usesOfStep, type Uses } from "./syntax/uses.ts";
import type { CalledRoutine, Routine } from "../../base/plan/routine.ts";
import { isAnyVolatile, routinesNamed, sqlOf } from "../../data/catalog/routines.ts";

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

  async describe(names: readonly string[]): Promise<CalledRoutine[]> {
    const described: CalledRoutine[] = [];
    for (const routine of await this.#load([...new Set(names)])) {
      const reached = new Set([routine]);
      const others = new Set<string>();
      for (const each of reached) {
        for (const name of this.#usesOf(each).calls) {
          const called = await this.#load([name]);
          if (called.length === 0) others.add(name);
          for (const callee of called) reached.add(callee);
        }
      }
      const uses = [...reached].map((each) => this.#usesOf(each));
      const hasEffects =
        uses.some((each) => each.hasEffects) || (await isAnyVolatile({ host: this.#host }, [], [...others]));
      described.push({ ...routine, isStepped: uses.some((each) => each.needsCoordinator), hasEffects });
    }
    return described;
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
    if (routine.language === "c") return { needsCoordinator: true, calls: [] };
    const uses =
      this.#uses.get(routine) ?? (routine.language === "sql" ? usesOfSql(sqlOf(routine)) : usesOfBody(routine.body));
    this.#uses.set(routine, uses);
    return uses;
  }
}

/** A body that is malformed is left to the host, which says why. */
export function usesOfBody(body: PgSql): Uses {
  try {
    const program = parseProgram(body);
    return usesOfStep(program, program.block);
  } catch {
    return { needsCoordinator: false, calls: [] };
  }
}
