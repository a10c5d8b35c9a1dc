// A key sets three bits of one 64-bit word, so a probe is one lookup. The hash's high bits choose the word and its
// low bits the three. A filter is its words in order, each with its highest bit first.

const BIT_SHIFTS = [0, 6, 12];

export function wordOf(hash: string, wordBits: number): string {
  return `(${hash} >> ${64 - wordBits}::UBIGINT)`;
}

function bitsOf(hash: string): string[] {
  return BIT_SHIFTS.map((shift) => `((${hash} >> ${shift}::UBIGINT) & 63::UBIGINT)`);
}

/** One row with the filter of the column `hash` of `select` as a BLOB, or no row for no keys. */
export function buildBloomSql(select: string, hash: string, wordBits: number): string {
  const positions = bitsOf(hash).map((bit) => `(${wordOf(hash, wordBits)} * 64 + 63 - ${bit})::BIGINT`);
  return `SELECT bitstring_agg(position, 0::BIGINT, ${64 * 2 ** wordBits - 1}::BIGINT)::BLOB
    FROM (SELECT unnest([${positions.join(", ")}]) AS position FROM (${select})) HAVING count(*) > 0`;
}

export function hasBitsSql(word: string, hash: string): string {
  const bits = bitsOf(hash).map((bit) => `(${word} >> ${bit})`);
  return `(${bits.join(" & ")} & 1::UBIGINT) = 1::UBIGINT`;
}

/** The words in the form of a list of hashes: each followed by a comma. */
export function wordsAsText(filter: Buffer): string {
  return filter.toString("hex").replace(/.{16}/g, "0x$&,");
}
