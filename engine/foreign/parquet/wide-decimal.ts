const WORD_DIGITS = 8;
/** A word times a limb, summed over all words of 1,000 digits, fits a HUGEINT. */
const LIMB_DIGITS = 25;

export const MAX_DECIMAL_DIGITS = 1000;

/**
 * SQL for the text of a decimal that is stored as a big-endian integer, without the zeros at its end. DuckDB can add
 * BIGNUMs but not multiply them, so each 32-bit word is multiplied by its weight in decimal limbs, as on paper.
 */
export function wideDecimalText(bytes: string, precision: number, scale: number): string {
  const count = Math.ceil((precision * Math.log2(10) + 1) / 32);
  const width = count * WORD_DIGITS;
  const extended = `right(repeat(CASE WHEN hex(${bytes}) >= '8' THEN 'F' ELSE '0' END, ${width}) || hex(${bytes}), ${width})`;
  const words = Array.from({ length: count }, (_, at) => {
    const word = `CAST('0x' || substr(given, ${width - (at + 1) * WORD_DIGITS + 1}, ${WORD_DIGITS}) AS BIGINT)`;
    return at === count - 1 ? `${word} - CASE WHEN given >= '8' THEN ${2 ** 32} ELSE 0 END` : word;
  });
  const limbs = Array.from({ length: Math.ceil(precision / LIMB_DIGITS) + 1 }, (_, limb) => {
    const products = words.map((_, at) => {
      const weight = (2n ** BigInt(32 * at) / 10n ** BigInt(limb * LIMB_DIGITS)) % 10n ** BigInt(LIMB_DIGITS);
      return `given[${at + 1}] * CAST('${weight}' AS HUGEINT)`;
    });
    return `CAST(CAST(${products.join(" + ")} AS VARCHAR) || '${"0".repeat(limb * LIMB_DIGITS)}' AS BIGNUM)`;
  });
  const digits = `repeat('0', ${scale}) || ltrim(given, '-')`;
  const pointed = `regexp_replace(${digits}, '^0*(\\d+)(\\d{${scale}})$', '\\1.\\2')`;
  const steps = [
    `[${words.join(", ")}]`,
    `CAST(${limbs.join(" + ")} AS VARCHAR)`,
    `CASE WHEN starts_with(given, '-') THEN '-' ELSE '' END || rtrim(rtrim(${pointed}, '0'), '.')`,
  ];
  return steps.reduce((input, step) => `list_transform([${input}], lambda given: ${step})[1]`, extended);
}
