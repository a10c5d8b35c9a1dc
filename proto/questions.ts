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
  /** Answered with one of `conversions` for each text. */
  | { ask: "convert"; field: number; texts: readonly string[] }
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
  /** Fails unless the rows may be skipped. */
  | { ask: "reject"; rows: readonly BadRow[] }
>;

export type Answer = Readonly<{
  chunk?: TextChunk;
  conversions?: readonly Conversion[];
  lines?: Buffer;
  isFound?: boolean;
  bytes?: Buffer;
}>;

/** Says how each kind of question under one topic is answered. An error fails the task that asked. */
export type Answerer = Readonly<{
  [Asked in Question as Asked["ask"]]?: (question: Asked, from: NodeId) => Promise<Answer | void>;
}>;

/** Canonical text, or why the type refuses the value. */
export type Conversion = string | ErrorData;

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
