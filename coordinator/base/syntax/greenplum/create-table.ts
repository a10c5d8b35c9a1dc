import { pg } from "../../../../proto/sql.ts";
import type { ClassicPartitions, Distribution, GreenplumClauses } from "./clauses.ts";
import { readDistribution } from "./distribution.ts";
import { atClassicPartitions, readClassicPartitions, skipColumnEncodings } from "./partitions.ts";
import type { Tokens } from "./tokens.ts";

export function readCreateTable(tokens: Tokens): GreenplumClauses | undefined {
  if (!tokens.accept("create")) return undefined;
  while (tokens.acceptOneOf("global", "local", "temp", "temporary", "unlogged"));
  if (!tokens.accept("table") && !tokens.accept("materialized", "view")) return undefined;
  tokens.accept("if", "not", "exists");
  tokens.qualifiedName();
  if (tokens.at("(") && !tokens.at("(", ")")) blankColumnEncodings(tokens);
  const columnsEnd = tokens.index;

  let distribution: Distribution | undefined;
  let partitions: ClassicPartitions | undefined;
  while (!tokens.atEnd) {
    const start = tokens.index;
    if (!distribution && (distribution = readDistribution(tokens))) tokens.blank(start);
    else if (!partitions && atClassicPartitions(tokens)) {
      partitions = readClassicPartitions(tokens);
      tokens.blank(start);
    } else tokens.skip();
  }
  if (partitions) {
    // PostgreSQL wants the key straight after the columns.
    const [{ strategy, columns }] = partitions.levels;
    const key = pg`PARTITION BY ${strategy} (${columns.map(pg.identifier)})`;
    tokens.replace(columnsEnd - 1, columnsEnd, pg`${tokens.text(columnsEnd - 1, columnsEnd)} ${key}`);
  }
  return { distribution, partitions };
}

/** PostgreSQL's grammar takes any other bare word as an option's value. */
export function readRowOrientation(tokens: Tokens): undefined {
  for (; !tokens.atEnd; tokens.index++) {
    if (tokens.at("orientation", "=", "row") && ["(", ","].includes(tokens.peek(-1)) && tokens.peek(3) !== "(") {
      tokens.replace(tokens.index + 2, tokens.index + 3, pg`'row'`);
    }
  }
}

function blankColumnEncodings(tokens: Tokens): void {
  let isFirst = true;
  tokens.list(() => {
    const start = tokens.index;
    if (skipColumnEncodings(tokens)) {
      if (isFirst) tokens.blank(start, tokens.index + (tokens.at(",") ? 1 : 0));
      else tokens.blank(start - 1);
      return;
    }
    isFirst = false;
    tokens.skip();
    blankEncodingClauses(tokens);
  });
}

/** Blanks `ENCODING (...)` up to the end of a column's definition. */
export function blankEncodingClauses(tokens: Tokens): void {
  while (!tokens.atEnd && !tokens.at(",") && !tokens.at(")")) {
    const start = tokens.index;
    if (tokens.accept("encoding") && tokens.at("(") && tokens.peek(2) === "=") {
      tokens.skip();
      tokens.blank(start);
    } else if (tokens.index === start) tokens.skip();
  }
}
