/** The part of PostgreSQL's regular expressions that RE2 also has: no back references, lookaround or options. */
import { ANY_CHARACTER, complement, namedClass, type CharacterSet } from "./character-sets.ts";

export type Regex = Readonly<
  | { kind: "set"; set: CharacterSet }
  | { kind: "start" | "end" }
  | { kind: "sequence" | "choice"; items: readonly Regex[] }
  | { kind: "capture"; item: Regex }
  | { kind: "repeat"; item: Regex; least: number; most: number; greedy: boolean }
>;

const LONGEST_PATTERN = 2000;
/** PostgreSQL's limit on a bound. */
const MOST_REPEATS = 255;
const LAST_ASCII = 0x7f;

const CLASS_ESCAPES: Readonly<Record<string, string>> = { d: "digit", s: "space", w: "word" };
const CONTROL_ESCAPES: Readonly<Record<string, string>> = { t: "\t", n: "\n", r: "\r", f: "\f", v: "\v" };

class Unparsed extends Error {}

/** Undefined for a pattern that is beyond this part, or invalid. */
export function parseRegex(pattern: string, ignoresCase: boolean): Regex | undefined {
  if (pattern.length > LONGEST_PATTERN) return undefined;
  try {
    return new Parser(pattern, ignoresCase).whole();
  } catch (error) {
    if (error instanceof Unparsed) return undefined;
    throw error;
  }
}

class Parser {
  #rest: string;
  readonly #ignoresCase: boolean;

  constructor(pattern: string, ignoresCase: boolean) {
    this.#rest = pattern;
    this.#ignoresCase = ignoresCase;
  }

  whole(): Regex {
    const regex = this.#choice();
    if (this.#rest) throw new Unparsed();
    return regex;
  }

  #take(token: RegExp): RegExpExecArray | null {
    const match = token.exec(this.#rest);
    if (match) this.#rest = this.#rest.slice(match[0].length);
    return match;
  }

  #expect(token: RegExp): RegExpExecArray {
    const match = this.#take(token);
    if (!match) throw new Unparsed();
    return match;
  }

  #choice(): Regex {
    const items = [this.#sequence()];
    while (this.#take(/^\|/)) items.push(this.#sequence());
    return items.length === 1 ? items[0] : { kind: "choice", items };
  }

  #sequence(): Regex {
    const items: Regex[] = [];
    while (/^[^|)]/.test(this.#rest)) {
      if (this.#take(/^(\^|\\A)/)) items.push({ kind: "start" });
      else if (this.#take(/^(\$|\\Z)/)) items.push({ kind: "end" });
      else items.push(this.#repeated(this.#atom()));
    }
    return { kind: "sequence", items };
  }

  #repeated(item: Regex): Regex {
    const [quantifier, symbol, from, comma, to, lazy] = this.#take(/^(?:([*+?])|\{(\d+)(,?)(\d*)\})(\??)/) ?? [];
    if (!quantifier) return item;
    const least = symbol ? Number(symbol === "+") : Number(from);
    const most = symbol === "?" ? 1 : symbol || (comma && !to) ? Infinity : Number(to || from);
    if (least > most || most === 0 || least > MOST_REPEATS || Number(to) > MOST_REPEATS) throw new Unparsed();
    return { kind: "repeat", item, least, most, greedy: !lazy };
  }

  #atom(): Regex {
    const group = this.#take(/^\((\?:)?/);
    if (group) {
      const item = this.#choice();
      this.#expect(/^\)/);
      return group[1] ? item : { kind: "capture", item };
    }
    if (this.#take(/^\./)) return { kind: "set", set: ANY_CHARACTER };
    if (this.#take(/^\[/)) return { kind: "set", set: this.#bracket() };
    if (/^[*+?{]/.test(this.#rest)) throw new Unparsed();
    const named = this.#classEscape();
    if (named) return { kind: "set", set: named };
    const code = this.#character();
    return { kind: "set", set: this.#range(code, code) };
  }

  #bracket(): CharacterSet {
    const isNegated = this.#take(/^\^/);
    const members: CharacterSet[] = [];
    do members.push(this.#bracketMember(members.length === 0));
    while (!this.#take(/^\]/));
    return isNegated ? complement(members.flat()) : members.flat();
  }

  #bracketMember(isFirst: boolean): CharacterSet {
    const name = this.#take(/^\[:(\w+):\]/)?.[1];
    const named = name ? namedClass(name) : this.#classEscape();
    if (named) return named;
    if (name || /^\[[:.=]/.test(this.#rest) || (!isFirst && /^-[^\]]/.test(this.#rest))) throw new Unparsed();
    const first = this.#character();
    const last = this.#take(/^-(?![\][])/) ? this.#character() : first;
    if (first > last) throw new Unparsed();
    return this.#range(first, last);
  }

  #classEscape(): CharacterSet | undefined {
    const letter = this.#take(/^\\([dswDSW])/)?.[1];
    if (!letter) return undefined;
    const set = namedClass(CLASS_ESCAPES[letter.toLowerCase()])!;
    return letter in CLASS_ESCAPES ? set : complement(set);
  }

  #character(): number {
    const [, control, punctuation, ordinary] = this.#expect(/^(?:\\([tnrfv])|\\([ -/:-@[-`{-~])|([^\\]))/u);
    return (CONTROL_ESCAPES[control] ?? punctuation ?? ordinary).codePointAt(0)!;
  }

  /** Cases are added here, since RE2 would also let `k` match the Kelvin sign. */
  #range(first: number, last: number): CharacterSet {
    if (!this.#ignoresCase) return [[first, last]];
    if (last > LAST_ASCII) throw new Unparsed();
    const text = String.fromCharCode(...Array.from({ length: last - first + 1 }, (_, index) => first + index));
    const codes = new Set([...text.toLowerCase(), ...text.toUpperCase()].map((character) => character.charCodeAt(0)));
    return [...codes].map((code) => [code, code]);
  }
}
