// Looks ahead for further executions of a statement, as drivers send for a batch: Parse or not, Bind, Describe or not, Execute.
import { FieldReader, typeOf } from "../../../postgres/wire/frames.ts";
import type { Portal } from "../../context/portal.ts";

/** As many as are written without a plan. */
const MOST_TOGETHER = 200;

export type BindMessage = Readonly<{
  portal: string;
  statement: string;
  parameterCodes: readonly number[];
  values: readonly (Buffer | null)[];
  resultCodes: readonly number[];
}>;

/** Names are given as their bytes. */
export function readBind(message: Buffer): BindMessage {
  const reader = new FieldReader(message);
  const [portal, statement] = [reader.cstring().toString("latin1"), reader.cstring().toString("latin1")];
  const parameterCodes = reader.list(() => reader.int16());
  const values = reader.list(() => reader.nullable());
  const resultCodes = reader.list(() => reader.int16());
  reader.end();
  return { portal, statement, parameterCodes, values, resultCodes };
}

export class Pipeline {
  lastParse?: Buffer;
  /** Unless a statement has been made or closed since. */
  lastBind?: Buffer;
  /** For the coming Executes, whose work is done. */
  #ready: (() => Promise<Portal>)[] = [];
  /** How many of the coming Executes were tried together in vain. */
  #apart = 0;

  /** Then each Parse that comes is the same as the last. */
  get isAhead(): boolean {
    return this.#ready.length > 0;
  }

  reset(): void {
    [this.#ready, this.#apart] = [[], 0];
  }

  /** The portal for an Execute, unless it must run alone. `run` gets the Binds of the executions that follow it. */
  async open(
    execute: Buffer,
    arrived: Iterable<Buffer>,
    run: (later: readonly BindMessage[]) => Promise<(() => Promise<Portal>)[]>,
  ): Promise<Portal | undefined> {
    if (!this.isAhead && this.#apart-- <= 0) {
      const later = this.#repeats(execute, arrived);
      this.#ready = later.length > 0 ? await run(later) : [];
      this.#apart = this.isAhead ? 0 : later.length;
    }
    return this.#ready.shift()?.();
  }

  #repeats(execute: Buffer, arrived: Iterable<Buffer>): BindMessage[] {
    const found: BindMessage[] = [];
    if (!this.lastBind || !isUnnamed(execute) || !isUnnamed(this.lastBind)) return found;
    const first = readBind(this.lastBind);
    let pending: BindMessage | undefined;
    for (const message of arrived) {
      const type = typeOf(message);
      if (type === "P" && !pending && first.statement === "" && isUnnamed(message) && this.lastParse?.equals(message))
        continue;
      if (type === "D" && pending) continue;
      if (type === "B" && !pending) {
        pending = readOrNothing(message);
        if (!pending || shapeOf(pending) !== shapeOf(first)) break;
      } else if (pending && message.equals(execute) && found.push(pending) + 1 < MOST_TOGETHER) {
        pending = undefined;
      } else break;
    }
    return found;
  }
}

function isUnnamed(message: Buffer): boolean {
  return message[5] === 0;
}

/** A malformed message fails in its turn. */
function readOrNothing(message: Buffer): BindMessage | undefined {
  try {
    return readBind(message);
  } catch {
    return undefined;
  }
}

/** Drivers choose a parameter's format by its value, so that may differ. */
function shapeOf({ portal, statement, values, resultCodes }: BindMessage): string {
  return JSON.stringify([portal, statement, values.length, resultCodes]);
}
