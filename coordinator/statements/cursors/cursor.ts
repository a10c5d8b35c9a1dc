import type { FetchDirection } from "libpg-query";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { type Field, dataRow, measureRows, readCells, type Format } from "../../base/wire/rows.ts";
import type { Portal } from "../../context/portal.ts";
import type { Spool } from "./spool.ts";

const ROWS_PER_BATCH = 500;
/** Most cursors without SCROLL only stream, and must not copy a large result to the coordinator's disk. */
const MAX_UNASKED_BYTES = 16 * 1024 * 1024;

export type Batch = Readonly<{ messages: Buffer; count: number }>;

export type CursorDefinition = Readonly<{
  fields: readonly Field[];
  format: Format;
  scrolls: boolean;
  /** Otherwise it stops keeping them, and scrolling, once they are many. */
  mustKeepRows: boolean;
  isHeld: boolean;
  source: Portal;
  /** Keeps every row of a cursor that scrolls or is held. */
  spool?: Spool;
}>;

/** Moves over a query's rows, which it has in text format. */
export class Cursor {
  readonly definition: CursorDefinition;
  /** 0 is before the first row, and one more than the number of rows is after the last. */
  #position = 0;
  #rowsTaken = 0;
  #hasAllRows = false;
  #bytesTaken = 0;

  constructor(definition: CursorDefinition) {
    this.definition = definition;
  }

  get isOnRow(): boolean {
    return this.#position > 0 && this.#position <= this.#rowsTaken;
  }

  /** The rows that FETCH returns. `count` may be infinite. */
  async *fetch(direction: FetchDirection, count: number): AsyncIterable<Batch> {
    if (direction === "FETCH_ABSOLUTE") {
      if (count < 0) await this.takeAllRows();
      yield* this.#jump(count < 0 ? this.#rowsTaken + 1 + count : count, count < 0);
    } else if (direction === "FETCH_RELATIVE" || count === 0) {
      if (count !== 0 || this.isOnRow) yield* this.#jump(this.#position + count, count < 0);
    } else if ((direction === "FETCH_FORWARD") === count > 0) {
      yield* this.#forward(Math.abs(count));
    } else {
      yield* this.#backward(Math.abs(count));
    }
  }

  async takeAllRows(): Promise<void> {
    while (!this.#hasAllRows) await this.#take(ROWS_PER_BATCH);
  }

  async close(): Promise<void> {
    await this.definition.source.close();
    await this.definition.spool?.close();
  }

  get #keepsRows(): boolean {
    return this.definition.mustKeepRows || this.#bytesTaken <= MAX_UNASKED_BYTES;
  }

  async *#jump(row: number, goesBack: boolean): AsyncIterable<Batch> {
    if (goesBack || (row <= this.#position && this.#position > 0)) this.#requireScroll();
    while (this.#rowsTaken < row - 1 && !this.#hasAllRows) {
      await this.#take(Math.min(ROWS_PER_BATCH, row - 1 - this.#rowsTaken));
    }
    this.#position = Math.max(0, Math.min(row - 1, this.#rowsTaken));
    if (row > 0) yield* this.#forward(1);
  }

  async *#forward(count: number): AsyncIterable<Batch> {
    for (let left = count; left > 0;) {
      const size = Math.min(left, ROWS_PER_BATCH);
      const kept = Math.min(size, this.#rowsTaken - this.#position);
      const batch = kept > 0 ? await this.#reread(this.#position + 1, kept) : await this.#take(size);
      if (batch.count === 0) return void (this.#position = this.#rowsTaken + 1);
      this.#position += batch.count;
      left -= batch.count;
      yield batch;
    }
  }

  async *#backward(count: number): AsyncIterable<Batch> {
    this.#requireScroll();
    for (let left = count; left > 0;) {
      const size = Math.min(left, ROWS_PER_BATCH, this.#position - 1);
      if (size <= 0) return void (this.#position = 0);
      this.#position -= size;
      left -= size;
      const { messages } = await this.#reread(this.#position, size);
      yield { messages: Buffer.concat([...readCells(messages)].reverse().map(dataRow)), count: size };
    }
  }

  async #take(limit: number): Promise<Batch> {
    const pieces: Buffer[] = [];
    if (!this.#hasAllRows) {
      const tag = await this.definition.source.fetch(limit, (messages) => void pieces.push(messages));
      this.#hasAllRows = tag !== undefined;
    }
    const messages = Buffer.concat(pieces);
    const { count } = measureRows(messages, Infinity);
    this.#bytesTaken += messages.length;
    if (count > 0 && this.#keepsRows) await this.definition.spool?.append(messages, count);
    this.#rowsTaken += count;
    return { messages, count };
  }

  async #reread(first: number, count: number): Promise<Batch> {
    const { spool } = this.definition;
    if (!spool) throw new Error("a cursor has passed rows that it did not keep");
    return { messages: await spool.read(first, first + count - 1), count };
  }

  #requireScroll(): void {
    if (this.definition.scrolls && this.#keepsRows) return;
    throw new SqlError(SQLSTATE.objectNotInPrerequisiteState, "cursor can only scan forward", {
      hint: "Declare it with SCROLL option to enable backward scan.",
    });
  }
}
