// Rewrites PostgreSQL's regular expressions for DuckDB, where both would match alike.
import { ANY_CHARACTER, overlaps, setPattern, type CharacterSet } from "./character-sets.ts";
import { parseRegex, type Regex } from "./parse.ts";

export type EngineRegex = Readonly<{
  /** For RE2. */
  pattern: string;
  captures: number;
  /** Whether RE2 finds not only the same rows as PostgreSQL, but the same match and captures in each. */
  findsSameText: boolean;
  matchesEmpty: boolean;
  /** Whether some match may leave a capture unset, which RE2 reports as empty. */
  skipsCaptures: boolean;
}>;

/** RE2 refuses more repetitions than this, and programs much larger than this many ranges. */
const MOST_REPEATS = 1000;
const MOST_RANGES = 20_000;

export function translateRegex(pattern: string, ignoresCase: boolean): EngineRegex | undefined {
  const regex = parseRegex(pattern, ignoresCase);
  if (!regex || weight(regex, () => 1, Math.max) > MOST_REPEATS) return undefined;
  if (
    weight(
      regex,
      (set) => set.length,
      (a, b) => a + b,
    ) > MOST_RANGES
  )
    return undefined;
  const parts = partsOf(regex);
  const hasCapture = (part: Regex): boolean => partsOf(part).some(({ kind }) => kind === "capture");
  const repeats = parts.filter((part) => part.kind === "repeat");
  const isPlain = repeats.every(
    ({ greedy, most, item }) => greedy && !matchesEmpty(item) && (most === 1 || !hasCapture(item)),
  );
  return {
    pattern: spell(regex),
    captures: parts.filter(({ kind }) => kind === "capture").length,
    findsSameText: isPlain && (isDeterministic(regex, []) || fillsFromTheLeft(regex)),
    matchesEmpty: matchesEmpty(regex),
    skipsCaptures: parts.some((part) => (part.kind === "choice" || part.kind === "repeat") && hasCapture(part)),
  };
}

const childrenOf = (regex: Regex): readonly Regex[] =>
  "items" in regex ? regex.items : "item" in regex ? [regex.item] : [];
const partsOf = (regex: Regex): Regex[] => [regex, ...childrenOf(regex).flatMap(partsOf)];

function weight(regex: Regex, ofSet: (set: CharacterSet) => number, combine: (a: number, b: number) => number): number {
  if (regex.kind === "set") return ofSet(regex.set);
  const copies = regex.kind !== "repeat" ? 1 : Number.isFinite(regex.most) ? regex.most : Math.max(regex.least, 1);
  return copies * childrenOf(regex).reduce((total, child) => combine(total, weight(child, ofSet, combine)), 1);
}

function spell(regex: Regex): string {
  switch (regex.kind) {
    case "set":
      return setPattern(regex.set);
    case "start":
      return "^";
    case "end":
      return "$";
    case "sequence":
      return regex.items.map(spell).join("");
    case "choice":
      return `(?:${regex.items.map(spell).join("|")})`;
    case "capture":
      return `(${spell(regex.item)})`;
    case "repeat":
      return `(?:${spell(regex.item)}){${regex.least},${Number.isFinite(regex.most) ? regex.most : ""}}`;
  }
}

function matchesEmpty(regex: Regex): boolean {
  if (regex.kind === "set") return false;
  if (regex.kind === "choice") return regex.items.some(matchesEmpty);
  return (regex.kind === "repeat" && regex.least === 0) || childrenOf(regex).every(matchesEmpty);
}

/** The characters that can come first, where `next` are those that can follow. */
function firstOf(regex: Regex, next: CharacterSet): CharacterSet {
  if (regex.kind === "set") return regex.set;
  if (regex.kind === "end") return [];
  if (regex.kind === "choice") return regex.items.flatMap((item) => firstOf(item, next));
  const first = childrenOf(regex).reduceRight((following, item) => firstOf(item, following), next);
  return regex.kind === "repeat" && regex.least === 0 ? [...first, ...next] : first;
}

/**
 * PostgreSQL takes the longest match, and RE2 the first in its order of trying. They agree when the next character
 * always settles which way to go. `a|ab` is the simplest pattern for which they do not.
 */
function isDeterministic(regex: Regex, next: CharacterSet): boolean {
  if (regex.kind === "choice") {
    const firsts = regex.items.map((item) => firstOf(item, next));
    const areApart = firsts.every((first, index) => !overlaps(first, firsts.slice(0, index).flat()));
    return areApart && regex.items.every((item) => !matchesEmpty(item) && isDeterministic(item, next));
  }
  if (regex.kind === "repeat") {
    const again = firstOf(regex.item, []);
    if (regex.least < regex.most && overlaps(again, next)) return false;
    return isDeterministic(regex.item, regex.most > 1 ? [...again, ...next] : next);
  }
  let following = next;
  for (const item of [...childrenOf(regex)].reverse()) {
    if (!isDeterministic(item, following)) return false;
    following = firstOf(item, following);
  }
  return true;
}

/** They also agree when every match runs to the end of the text, and each part takes all it can, as in `(.*)@(.*)`. */
function fillsFromTheLeft(regex: Regex): boolean {
  const repeatsIn = (part: Regex): number => partsOf(part).filter(({ kind }) => kind === "repeat").length;
  const parts = partsOf(regex);
  const last = lastOf(regex);
  const takesTheRest =
    last.kind === "repeat" && last.most === Infinity && last.item.kind === "set" && last.item.set === ANY_CHARACTER;
  return (
    (last.kind === "end" || takesTheRest) &&
    parts.every(({ kind }) => kind !== "choice") &&
    childrenOf(regex).every((part) => repeatsIn(part) <= 1)
  );
}

function lastOf(regex: Regex): Regex {
  const last = regex.kind === "repeat" ? undefined : childrenOf(regex).at(-1);
  return last ? lastOf(last) : regex;
}
