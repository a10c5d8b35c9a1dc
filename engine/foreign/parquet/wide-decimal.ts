import { duck, lambda, type DuckSql } from "../../../proto/sql.ts";

const WORD_DIGITS = 8;
/** A word times a limb, summed over all words of 1,000 digits, fits a HUGEINT. */
const LIMB_DIGITS = 25;

export const MAX_DECIMAL_DIGITS = 1000;

/**
 * SQL for the text of a decimal that is stored as a big-endian integer, without the zeros at its end. DuckDB can add
 * BIGNUMs but not multiply them, so each 32-bit word is multiplied by its weight in decimal limbs, as on paper.
 */
export function wideDecimalText(bytes: DuckSql, precision: number, scale: number): DuckSql {
  const count = Math.ceil((precision * Math.log2(10) + 1) / 32);
  const width = count * WORD_DIGITS;
  const extended = duck`right(repeat(CASE WHEN hex(${bytes}) >= '8' THEN 'F' ELSE '0' END, ${width}) || hex(${bytes}), ${width})`;
  const words = (hex: DuckSql): DuckSql[] =>
    Array.from({ length: count }, (_, at) => {
      const word = duck`CAST('0x' || substr(${hex}, ${width - (at + 1) * WORD_DIGITS + 1}, ${WORD_DIGITS}) AS BIGINT)`;
      return at === count - 1 ? duck`${word} - CASE WHEN ${hex} >= '8' THEN ${2 ** 32} ELSE 0 END` : word;
    });
  const limbs = (list: DuckSql): DuckSql[] =>
    Array.from({ length: Math.ceil(precision / LIMB_DIGITS) + 1 }, (_, limb) => {
      const products = Array.from({ length: count }, (_, at) => {
        const weight = (2n ** BigInt(32 * at) / 10n ** BigInt(limb * LIMB_DIGITS)) % 10n ** BigInt(LIMB_DIGITS);
        return duck`${list}[${at + 1}] * CAST('${weight}' AS HUGEINT)`;
      });
      const zeros = duck.literal("0".repeat(limb * LIMB_DIGITS));
      return duck`CAST(CAST(${duck.join(products, " + ")} AS VARCHAR) || ${zeros} AS BIGNUM)`;
    });
  const pointed = (text: DuckSql): DuckSql =>
    duck`regexp_replace(repeat('0', ${scale}) || ltrim(${text}, '-'), '^0*(\d+)(\d{${scale}})$', '\1.\2')`;
  const steps = [
    lambda(1, (hex) => duck`[${words(hex)}]`),
    lambda(1, (list) => duck`CAST(${duck.join(limbs(list), " + ")} AS VARCHAR)`),
    lambda(
      1,
      (text) =>
        duck`CASE WHEN starts_with(${text}, '-') THEN '-' ELSE '' END || rtrim(rtrim(${pointed(text)}, '0'), '.')`,
    ),
  ];
  return steps.reduce((input, step) => duck`list_transform([${input}], ${step})[1]`, extended);
}
