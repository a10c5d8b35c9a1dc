/** Inclusive ranges of code points. */
export type CharacterSet = readonly (readonly [first: number, last: number])[];

const LAST_CODE_POINT = 0x10ffff;

export const ANY_CHARACTER: CharacterSet = [[0, LAST_CODE_POINT]];

/** What the C library's C.UTF-8 locale puts in each class. Only ASCII digits are digits; the others are letters. */
const CLASSES: ReadonlyMap<string, RegExp> = new Map([
  ["digit", /[0-9]/],
  ["xdigit", /[0-9a-fA-F]/],
  ["space", /[\t-\r \u1680\u2000-\u2006\u2008-\u200a\u2028\u2029\u205f\u3000]/],
  ["alpha", /\p{Alphabetic}|(?![0-9])\p{Nd}/u],
  ["alnum", /[\p{Alphabetic}\p{Nd}]/u],
  ["word", /[\p{Alphabetic}\p{Nd}_]/u],
]);

/** No class has a member beyond the first four planes. */
const LAST_CLASSIFIED = 0x3ffff;
const knownClasses = new Map<string, CharacterSet>();

export function namedClass(name: string): CharacterSet | undefined {
  const test = CLASSES.get(name);
  if (!test || knownClasses.has(name)) return knownClasses.get(name);
  const ranges: [number, number][] = [];
  for (let code = 0; code <= LAST_CLASSIFIED; code++) {
    if (!test.test(String.fromCodePoint(code))) continue;
    const last = ranges.at(-1);
    if (last?.[1] === code - 1) last[1] = code;
    else ranges.push([code, code]);
  }
  knownClasses.set(name, ranges);
  return ranges;
}

export function complement(set: CharacterSet): CharacterSet {
  const gaps: [number, number][] = [];
  let next = 0;
  for (const [first, last] of [...set].sort((a, b) => a[0] - b[0])) {
    if (first > next) gaps.push([next, first - 1]);
    next = Math.max(next, last + 1);
  }
  return next > LAST_CODE_POINT ? gaps : [...gaps, [next, LAST_CODE_POINT]];
}

export function overlaps(a: CharacterSet, b: CharacterSet): boolean {
  return a.some(([first, last]) => b.some(([otherFirst, otherLast]) => first <= otherLast && otherFirst <= last));
}

/** In RE2's syntax. */
export function setPattern(set: CharacterSet): string {
  const spell = (code: number): string =>
    /\w/.test(String.fromCodePoint(code)) ? String.fromCodePoint(code) : `\\x{${code.toString(16)}}`;
  if (set.length === 0) return `[^\\x00-${spell(LAST_CODE_POINT)}]`;
  if (set.length === 1 && set[0][0] === set[0][1]) return spell(set[0][0]);
  return `[${set.map(([first, last]) => (first === last ? spell(first) : `${spell(first)}-${spell(last)}`)).join("")}]`;
}
