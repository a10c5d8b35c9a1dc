// What the speed of the network between segments means for a motion.

/** Below this, compressing a frame takes less time than sending the bytes that it saves. */
const SLOW_MBIT = 2_500;
const COMPRESSED_FRACTION = 0.6;

export function isSlowLink(mbit: number): boolean {
  return mbit < SLOW_MBIT;
}

/** Nanoseconds for each byte of a row. The sender and the receiver need one however fast the link is. */
export function byteCost(mbit: number): number {
  return Math.max(1, ((isSlowLink(mbit) ? COMPRESSED_FRACTION : 1) * 8_000) / mbit);
}
