// SQL as a value. A fragment is made of what the source spells out, numbers, quoted text and fragments of its own
// dialect. Nothing else compiles, so text cannot become SQL by mistake.
import { quoteEngineLiteral, quoteHostLiteral, quoteIdentifier } from "./quote.ts";

/** What is known of a fragment, and so of all that contains it. */
type Facts = Readonly<{
  /** An error may only mean that a value did not fit, so its query is worth running again in a slower way. */
  isTentative: boolean;
  /** It refuses some values that PostgreSQL takes, so its query is then run again with an evaluator computing this. */
  mayDecline: boolean;
  /** How deeply lambdas nest in it. */
  lambdas: number;
}>;
const NO_FACTS: Facts = { isTentative: false, mayDecline: false, lambdas: 0 };

/** Text that differs between runs of what is otherwise one statement. */
class Varying {
  readonly value: string;

  constructor(value: string) {
    this.value = value;
  }
}

/** A symbol is the parameter of a lambda whose body is still being written. */
type Piece = string | symbol | Varying;

class Fragment {
  readonly pieces: readonly Piece[];
  readonly facts: Facts;

  constructor(pieces: readonly Piece[], facts = NO_FACTS) {
    this.pieces = pieces;
    this.facts = facts;
  }

  /** Inside a lambda's body, its parameters all read `_`. */
  get text(): string {
    return this.spelled(quoteEngineLiteral);
  }

  spelled(spellVarying: (value: string) => string): string {
    let text = "";
    for (const piece of this.pieces) {
      text += typeof piece === "string" ? piece : piece instanceof Varying ? spellVarying(piece.value) : "_";
    }
    return text;
  }

  toString(): never {
    throw new TypeError("SQL was used as plain text");
  }
}

/** Called a symbol because that is what the compiler keeps out of plain templates and away from `+`. */
type Sql<Dialect> = symbol & Readonly<{ dialect: Dialect; text: string; facts: Facts }>;
export type DuckSql = Sql<"DuckDB">;

/** It has no facts, so at run time it is its own text: it costs nothing, and travels in a plan or a message. */
export type PgSql = string & Readonly<{ dialect: "PostgreSQL" }>;

/** Text whose type lists its values, such as `"ASC" | "DESC"`, was written in the source. */
type Spelled<Hole, Own> = Hole extends string ? (Hole extends Own | EngineType ? Hole : IfListed<Hole>) : Hole;
type IfListed<Word extends string> = Record<never, never> extends Record<Word, 1> ? never : Word;

/** `any` may be text, and the `false` of `condition && fragment` would be written out. */
type Checked<Hole, Own> = unknown extends Hole
  ? never
  : Spelled<[Hole] extends [boolean] ? Hole : Exclude<Hole, false>, Own>;

export type DecimalType = `DECIMAL(${number},${number})`;
export type EngineType =
  | ("BOOLEAN" | "TINYINT" | "SMALLINT" | "INTEGER" | "BIGINT" | "HUGEINT" | "FLOAT" | "DOUBLE" | DecimalType)
  | ("VARCHAR" | "BLOB" | "UUID" | "DATE" | "TIME" | "TIMESTAMP" | "INTERVAL")
  | `STRUCT(number ${DecimalType}, shown TINYINT)`;

export interface Tag<Own> {
  /** A backslash stands for itself, and a list is joined with commas. */
  <Holes extends readonly (Own | readonly Own[] | number | bigint | boolean | string)[]>(
    source: TemplateStringsArray,
    ...holes: Holes & { [At in keyof Holes]: Checked<Holes[At], Own> }
  ): Own;
  join<Word extends string>(list: readonly Own[], separator: Own | (Word & Spelled<Word, Own>), whenEmpty?: Own): Own;
  literal(text: string): Own;
  identifier(name: string): Own;
}

function concatenate(parts: readonly unknown[]): Fragment {
  const pieces: Piece[] = [];
  let text = "";
  let { isTentative, mayDecline, lambdas } = NO_FACTS;
  const append = (part: unknown): void => {
    if (part instanceof Fragment) {
      part.pieces.forEach(append);
      isTentative ||= part.facts.isTentative;
      mayDecline ||= part.facts.mayDecline;
      lambdas = Math.max(lambdas, part.facts.lambdas);
    } else if (Array.isArray(part)) separated(part, ", ").forEach(append);
    else if (typeof part === "symbol" || part instanceof Varying) {
      pieces.push(text, part);
      text = "";
    } else text += part;
  };
  parts.forEach(append);
  pieces.push(text);
  return new Fragment(pieces, { isTentative, mayDecline, lambdas });
}

function separated(list: readonly unknown[], separator: unknown): unknown[] {
  const parts: unknown[] = [];
  list.forEach((item, at) => parts.push(at > 0 ? separator : "", item));
  return parts;
}

function tagOf<Own>(quoteLiteral: (text: string) => string): Tag<Own> {
  const tag = (source: TemplateStringsArray, ...holes: readonly unknown[]): Own => {
    const parts: unknown[] = [source.raw[0]];
    holes.forEach((hole, at) => parts.push(hole, source.raw[at + 1]));
    return concatenate(parts) as Own;
  };
  return Object.assign(tag, {
    join: (list: readonly Own[], separator: unknown, whenEmpty?: Own) =>
      (list.length === 0 && whenEmpty) || (concatenate(separated(list, separator)) as Own),
    literal: (text: string) => new Fragment([quoteLiteral(text)]) as Own,
    identifier: (name: string) => new Fragment([quoteIdentifier(name)]) as Own,
  });
}

export const duck: Tag<DuckSql> = tagOf(quoteEngineLiteral);

export const pg: Tag<PgSql> = Object.assign(
  ({ raw }: TemplateStringsArray, ...holes: readonly unknown[]): PgSql => {
    let text = raw[0];
    holes.forEach((hole, at) => (text += (Array.isArray(hole) ? hole.join(", ") : hole) + raw[at + 1]));
    return text as PgSql;
  },
  {
    join: (list: readonly PgSql[], separator: string, whenEmpty = "") =>
      (list.length === 0 ? whenEmpty : list.join(separator)) as PgSql,
    literal: quoteHostLiteral as (text: string) => PgSql,
    identifier: quoteIdentifier as (name: string) => PgSql,
  },
);

/** SQL that a user wrote as SQL, such as a statement, a routine's body or a part of one. Never a name or a value. */
export const asWritten = (text: string): PgSql => text as PgSql;

/** SQL that PostgreSQL printed, and so quoted: a definition, a type's name, a `regclass`. */
export const deparsed = (text: string): PgSql => text as PgSql;

const open = (sql: DuckSql): Fragment => sql as unknown as Fragment;
const sealed = (pieces: readonly Piece[], facts?: Facts): DuckSql => new Fragment(pieces, facts) as unknown as DuckSql;

export function isSql(value: unknown): value is DuckSql {
  return value instanceof Fragment;
}

/** The one way in for text: a part of a task, which the coordinator made with `duck` and its message carried as text. */
export function taskSql(text: string): DuckSql {
  return sealed([text]);
}

/** A literal that is new in each run, such as a path in scratch space. */
export function varying(text: string): DuckSql {
  return sealed([new Varying(text)]);
}

/** A statement with `$1`, `$2` and so on for its varying literals, and their values. */
export type Template = Readonly<{ text: string; values: readonly string[] }>;

export function templateOf(sql: DuckSql): Template {
  const values: string[] = [];
  return { text: open(sql).spelled((value) => `$${values.push(value)}`), values };
}

export function withFacts(sql: DuckSql, facts: Partial<Facts>): DuckSql {
  return sealed(open(sql).pieces, { ...sql.facts, ...facts });
}

/**
 * Parameters are named for the depth of the lambdas within, so that equal expressions give equal SQL and none captures
 * another's name.
 */
export function lambda(arity: number, body: (...parameters: DuckSql[]) => DuckSql): DuckSql {
  const own: Piece[] = Array.from({ length: arity }, () => Symbol());
  const parameters = own.map((parameter) => sealed([parameter]));
  const { pieces, facts } = open(duck`lambda ${parameters}: ${body(...parameters)}`);
  const named = pieces.map((piece) => (own.includes(piece) ? `_${facts.lambdas}_${own.indexOf(piece)}` : piece));
  return sealed(concatenate(named).pieces, { ...facts, lambdas: facts.lambdas + 1 });
}
