// A key sets three bits of one 64-bit word, so a probe is one lookup. The hash's high bits choose the word and its
// low bits the three. A filter is its words in order, each with its highest bit first.
import { duck, type DuckSql } from "../../proto/sql.ts";

const BIT_SHIFTS = [0, 6, 12];
const WORD_DIGITS = 16;
const WORD_TEXT = `0x${"0".repeat(WORD_DIGITS)},`;

export function wordOf(hash: DuckSql, wordBits: number): DuckSql {
  return duck`(${hash} >> ${64 - wordBits}::UBIGINT)`;
}

function bitsOf(hash: DuckSql): DuckSql[] {
  return BIT_SHIFTS.map((shift) => duck`((${hash} >> ${shift}::UBIGINT) & 63::UBIGINT)`);
}

/** One row with the filter of the column `hash` of `select` as a BLOB, or no row for no keys. */
export function buildBloomSql(select: DuckSql, hash: DuckSql, wordBits: number): DuckSql {
  const positions = bitsOf(hash).map((bit) => duck`(${wordOf(hash, wordBits)} * 64 + 63 - ${bit})::BIGINT`);
  return duck`SELECT bitstring_agg(position, 0::BIGINT, ${64 * 2 ** wordBits - 1}::BIGINT)::BLOB
    FROM (SELECT unnest([${positions}]) AS position FROM (${select})) HAVING count(*) > 0`;
}

export function hasBitsSql(word: DuckSql, hash: DuckSql): DuckSql {
  const bits = bitsOf(hash).map((bit) => duck`(${word} >> ${bit})`);
  return duck`(${duck.join(bits, " & ")} & 1::UBIGINT) = 1::UBIGINT`;
}

/** The words in the form of a list of hashes: each followed by a comma. */
export function wordsAsText(filter: Buffer): Buffer {
  const digits = Buffer.from(filter.toString("hex"), "latin1");
  const text = Buffer.alloc((digits.length / WORD_DIGITS) * WORD_TEXT.length, WORD_TEXT);
  for (let from = 0, to = "0x".length; from < digits.length; to += "0x,".length) {
    for (const end = from + WORD_DIGITS; from < end;) text[to++] = digits[from++];
  }
  return text;
}
