/** Node.js, DuckDB's code, and the frames that are on their way. */
const FIXED_BYTES = 2 ** 27;
/** DuckDB counts only its buffers, and its allocator keeps some that it has freed. */
const COUNTED_FRACTION = 0.85;
const LEAST_FRACTION = 0.5;

/** DuckDB's own limit, in a process that is to stay near `processLimit`. */
export function databaseMemory(processLimit: number): number {
  return Math.max((processLimit - FIXED_BYTES) * COUNTED_FRACTION, processLimit * LEAST_FRACTION);
}
