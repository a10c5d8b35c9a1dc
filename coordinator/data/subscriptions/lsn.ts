/** A position in a PostgreSQL's write-ahead log. */
export type Lsn = bigint;

export function parseLsn(text: string): Lsn {
  const [high, low] = text.split("/").map((half) => BigInt(`0x${half}`));
  return (high << 32n) | low;
}

export function printLsn(lsn: Lsn): string {
  return `${(lsn >> 32n).toString(16)}/${BigInt.asUintN(32, lsn).toString(16)}`.toUpperCase();
}
