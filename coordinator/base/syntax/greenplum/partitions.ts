import { unsupported } from "../../../../proto/errors.ts";
import type { PgSql } from "../../../../proto/sql.ts";
import type { ClassicPartitions, PartitionItem, PartitionLevel, RangeEnd } from "./clauses.ts";
import type { Tokens } from "./tokens.ts";

/** Reads what follows `PARTITION BY` or `SUBPARTITION BY`. */
function readLevel(tokens: Tokens): PartitionLevel {
  if (tokens.at("hash")) throw unsupported("HASH in the classic partition syntax", { position: tokens.position() });
  const strategy = tokens.acceptOneOf("range", "list");
  if (!strategy) throw tokens.syntaxError();
  return { strategy, columns: tokens.list(() => tokens.identifier()) };
}

/** Whether the cursor is at a `PARTITION BY` that goes on to list its partitions. */
export function atClassicPartitions(tokens: Tokens): boolean {
  if (!tokens.at("partition", "by")) return false;
  const start = tokens.index;
  tokens.index += 3;
  tokens.skip();
  const isClassic = tokens.at("(") || tokens.at("subpartition");
  tokens.index = start;
  return isClassic;
}

export function readClassicPartitions(tokens: Tokens): ClassicPartitions {
  tokens.expect("partition", "by");
  const levels = [readLevel(tokens)];
  while (tokens.accept("subpartition", "by") || tokens.accept(",", "subpartition", "by")) {
    const level = readLevel(tokens);
    levels.push(tokens.accept("subpartition", "template") ? { ...level, template: readTemplate(tokens) } : level);
  }
  return { levels, items: readPartitionItems(tokens) };
}

/** A dump's template names the tables that it once made, and those names are taken. */
export function readTemplate(tokens: Tokens): PartitionItem[] {
  return readPartitionItems(tokens).map((item) => ({ ...item, tableName: undefined }));
}

function readPartitionItems(tokens: Tokens): PartitionItem[] {
  return tokens.list(() => (skipColumnEncodings(tokens) ? [] : [readPartitionItem(tokens)])).flat();
}

export function readPartitionItem(tokens: Tokens): PartitionItem {
  const isDefault = tokens.accept("default");
  const isLabelled = tokens.acceptOneOf("partition", "subpartition") !== undefined;
  if (isDefault && !isLabelled) throw tokens.syntaxError();
  const atBound = ["values", "start", "end"].some((word) => tokens.at(word, "("));
  const name = isLabelled && !atBound ? tokens.identifier() : undefined;
  const bound: PartitionItem["bound"] = isDefault ? { kind: "default" } : readPartitionBound(tokens);
  const tableName = readStorage(tokens);
  return { name, tableName, bound, children: tokens.at("(") ? readPartitionItems(tokens) : undefined };
}

export function readPartitionBound(tokens: Tokens): PartitionItem["bound"] {
  const values = (): PgSql[] => tokens.list(() => tokens.expression());
  if (tokens.accept("values")) return { kind: "list", values: values() };
  const readEnd = (word: string, inclusive: boolean): RangeEnd | undefined => {
    if (!tokens.accept(word)) return undefined;
    const limit = values();
    return { values: limit, inclusive: tokens.accept("inclusive") || (!tokens.accept("exclusive") && inclusive) };
  };
  const start = readEnd("start", true);
  const end = readEnd("end", false);
  if (!start && !end) throw tokens.syntaxError();
  return { kind: "range", start, end, every: tokens.accept("every") ? tokens.group() : undefined };
}

/** Passes an item's storage clauses, of which only `tablename` has a meaning here. */
function readStorage(tokens: Tokens): string | undefined {
  let tableName: string | undefined;
  if (tokens.accept("using")) tokens.identifier();
  if (tokens.accept("with")) {
    tokens.list(() => {
      if (tokens.accept("tablename", "=")) tableName = tokens.atString ? tokens.string() : tokens.identifier();
      else tokens.expression();
    });
  }
  skipColumnEncodings(tokens);
  if (tokens.accept("tablespace")) tokens.identifier();
  skipColumnEncodings(tokens);
  return tableName;
}

/** Passes any number of `COLUMN name ENCODING (...)` and `DEFAULT COLUMN ENCODING (...)`. */
export function skipColumnEncodings(tokens: Tokens): boolean {
  const start = tokens.index;
  while (tokens.at("default", "column", "encoding") || (tokens.at("column") && tokens.peek(2) === "encoding")) {
    tokens.index += 3;
    tokens.group();
  }
  return tokens.index > start;
}
