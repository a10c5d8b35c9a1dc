import type { PartitionAction, PartitionItem, PartitionSelector } from "./clauses.ts";
import { readPartitionBound, readPartitionItem, readTemplate } from "./partitions.ts";
import type { Tokens } from "./tokens.ts";

const VERBS = ["add", "alter", "drop", "truncate", "rename", "exchange", "split"] as const;

/** Reads an action of classic partition maintenance if one comes next. */
export function readPartitionAction(tokens: Tokens): PartitionAction | undefined {
  if (tokens.accept("set", "subpartition", "template")) {
    return { kind: "template", items: tokens.accept("(", ")") ? [] : readTemplate(tokens) };
  }
  const kind = VERBS.find((verb) => tokens.at(verb, "partition") || tokens.at(verb, "default", "partition"));
  if (!kind) return undefined;
  tokens.index++;
  if (kind === "add") return { kind, item: readPartitionItem(tokens) };
  const isDefault = tokens.accept("default");
  tokens.expect("partition");
  const ifExists = kind === "drop" && tokens.accept("if", "exists");
  const partition: PartitionSelector = isDefault ? { kind: "default" } : readSelector(tokens);
  switch (kind) {
    case "alter": {
      const action = readPartitionAction(tokens);
      if (!action) throw tokens.syntaxError();
      return { kind, partition, action };
    }
    case "drop":
      return { kind, partition, ifExists, cascade: readCascade(tokens) };
    case "truncate":
      return { kind, partition, cascade: readCascade(tokens) };
    case "rename":
      tokens.expect("to");
      return { kind, partition, name: tokens.identifier() };
    case "exchange": {
      tokens.expect("with", "table");
      const table = tokens.qualifiedName();
      // The rows are validated either way, since a query that skips a partition relies on its bound.
      if (tokens.acceptOneOf("with", "without")) tokens.expect("validation");
      return { kind, partition, table };
    }
    case "split":
      return { kind, partition, at: readSplitPoint(tokens), into: readSplitTargets(tokens) };
  }
}

function readSelector(tokens: Tokens): PartitionSelector {
  if (!tokens.accept("for")) return { kind: "name", name: tokens.identifier() };
  if (!tokens.accept("(", "rank", "(")) return { kind: "value", value: tokens.group() };
  const rank = tokens.integer();
  tokens.expect(")", ")");
  return { kind: "rank", rank };
}

function readSplitPoint(tokens: Tokens): PartitionItem["bound"] {
  return tokens.accept("at")
    ? { kind: "list", values: tokens.list(() => tokens.expression()) }
    : readPartitionBound(tokens);
}

function readSplitTargets(tokens: Tokens): PartitionSelector[] {
  if (!tokens.accept("into")) return [];
  const targets = tokens.list((): PartitionSelector => {
    const isDefault = tokens.accept("default");
    tokens.expect("partition");
    if (!isDefault) return { kind: "name", name: tokens.identifier() };
    if (!tokens.at(",") && !tokens.at(")")) tokens.identifier();
    return { kind: "default" };
  });
  if (targets.length !== 2) throw tokens.syntaxError();
  return targets;
}

function readCascade(tokens: Tokens): boolean {
  return tokens.acceptOneOf("cascade", "restrict") === "cascade";
}
