/** A runtime filter's channel, as its producers and consumers know it. */
export type FilterChannel = Readonly<{
  id: string;
  /** The worker that serves it. */
  address: string;
  /** A bloom filter has 2 ** this many 64-bit words. Without it, the filter is the exact list of the keys' hashes. */
  wordBits?: number;
  /** How long a call to the worker may take. */
  timeoutMilliseconds: number;
}>;

/** Up to here the hashes themselves are sent: they are faster to probe than a bloom filter, and pass no strangers. */
export const MOST_LISTED_ROWS = 10_000;

/** The UBIGINT column that a producer's SQL returns. */
export const HASH_COLUMN = "key_hash";

/** Why a scan ran without its filter. */
export type FailOpenReason = "timeout" | "worker_lost" | "channels_full" | "too_large";

/** What a producer reports under `PRODUCER_REPORT`. */
export type ProducerReport = Readonly<{ bytes: number; failure?: FailOpenReason }>;
export const PRODUCER_REPORT = "anser_producer";

/** What a consumer reports under its source's `label`. */
export type ConsumerReport = Readonly<{
  checked: number;
  removed: number;
  bytes: number;
  waitedMilliseconds: number;
  failure?: FailOpenReason;
  /** The filter was put aside because a sample showed that it removes little. */
  isDropped?: boolean;
}>;
