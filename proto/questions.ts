// What a running task asks of the coordinator.
import type { ErrorData } from "./errors.ts";
import type { NodeId } from "./task.ts";

/** Under this topic the coordinator answers for all queries. Any other belongs to one scan or write. */
export const MISSING_FILE_TOPIC = "missing file";

export type Question = Readonly<
  /** Has the file brought to a segment's process from another that has it. */
  | { ask: "missingFile"; segment: NodeId; file: string; checksum: string; isDamaged: boolean }
  /** Answered with a `chunk`, or without one after the last. */
  | { ask: "chunk" }
  /** Answered with the same `lines` in UTF-8. */
  | { ask: "transcode"; encoding: string; lines: Buffer }
  /** Answered with the same `lines` in the encoding that is being written. */
  | { ask: "encode"; lines: Buffer }
  /** Answered with `isFound`: whether any of the table's files has the field. */
  | { ask: "find"; field: number }
  /** Answered with those `bytes` of the file that the coordinator holds. */
  | { ask: "range"; start: number; end: number }
  /** Answered once all nodes of the write have asked. */
  | { ask: "others" }
  /** Answered with the canonical `texts` of values in binary format, which come from these lines. */
  | { ask: "decode"; field: number; values: readonly Buffer[]; fromLine: number; toLine: number }
  /** Keeps a batch of arguments for the `evaluate` of the same call. They are numbered from 0 across its inputs. */
  | { ask: "keep"; call: string; number: number; batch: Buffer }
  /**
   * Runs the topic's statement on the session's backend, over so many batches for each input. All but the `last` have
   * been kept. Answered with the number of `pieces` to fetch, and the `rows` after those, as DataRow messages.
   */
  | { ask: "evaluate"; call: string; counts: readonly number[]; last?: Buffer }
  /** Answered with `rows`. */
  | { ask: "fetch"; call: string; piece: number }
  /** Answered with the host's `build`: see postgres/build.ts. */
  | { ask: "build" }
  /** Fails unless the rows may be skipped. */
  | { ask: "reject"; rows: readonly BadRow[] }
>;

export type Answer = Readonly<{
  chunk?: TextChunk;
  lines?: Buffer;
  isFound?: boolean;
  bytes?: Buffer;
  pieces?: number;
  rows?: Buffer;
  build?: string;
  texts?: readonly string[];
}>;

/** Says how each kind of question under one topic is answered. An error fails the task that asked. */
export type Answerer = Readonly<{
  [Asked in Question as Asked["ask"]]?: (question: Asked, from: NodeId) => Promise<Answer | void>;
}>;

/** Whole rows of text. */
export type TextChunk = Readonly<{
  bytes: Buffer;
  file?: string;
  firstLine: number;
  newline: "LF" | "CR" | "CRLF";
  /** Where the rows were not neighbours in the file: from each `line` on, the file's numbers are `shift` higher. */
  jumps?: readonly Readonly<{ line: number; shift: number }>[];
}>;

/** A row that cannot be read. With `column`, it is well formed but that column's type refuses `value`. */
export type BadRow = Readonly<{
  file?: string;
  line: number;
  error: ErrorData;
  /** Absent when the row is not valid text. */
  raw?: string;
  column?: string;
  value?: string;
  /** How many rows this node has read, up to and including this one. */
  rowsRead: number;
}>;
