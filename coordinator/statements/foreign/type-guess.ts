/** Only spellings with one meaning. A number with a leading zero is a code, and stays text. */
const SPELLINGS: readonly (readonly [type: string, RegExp])[] = [
  ["boolean", /^(true|false)$/i],
  ["bigint", /^-?(0|[1-9]\d{0,17})$/],
  ["numeric", /^-?(0|[1-9]\d*)(\.\d+)?(e[-+]?\d{1,3})?$/i],
  ["date", /^\d{4}-\d\d-\d\d$/],
  ["timestamp", /^\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d{1,6})?)?)?$/],
  ["timestamptz", /^\d{4}-\d\d-\d\d[ T]\d\d:\d\d(:\d\d(\.\d{1,6})?)?(Z|[-+]\d\d(:?\d\d)?)$/],
];

export type Found = readonly (readonly [name: string, type: string])[];

/** The narrowest type that takes all the texts that it was shown. */
export class TypeGuess {
  #candidates?: typeof SPELLINGS;

  get type(): string {
    return this.#candidates?.at(0)?.[0] ?? "text";
  }

  add(value: string | null | undefined): this {
    if (typeof value === "string") this.#keep(([, pattern]) => pattern.test(value));
    return this;
  }

  /** A string in JSON may be a date or a time, but is never a number or a boolean. */
  addString(value: string): this {
    this.#keep(([type, pattern]) => /^(date|time)/.test(type) && pattern.test(value));
    return this;
  }

  #keep(isPossible: (spelling: (typeof SPELLINGS)[number]) => boolean): void {
    this.#candidates = (this.#candidates ?? SPELLINGS).filter(isPossible);
  }
}
