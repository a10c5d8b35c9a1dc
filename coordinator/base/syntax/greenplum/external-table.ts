// Greenplum's EXTERNAL TABLE statements, rewritten as the FOREIGN TABLE statements that they stand for.
import { checkFormatter, joinLocations } from "../../../../engine/foreign/wrappers/external.ts";
import { SqlError, SQLSTATE } from "../../../../proto/errors.ts";
import { pg, type PgSql } from "../../../../proto/sql.ts";
import { readRejects } from "./copy.ts";
import type { GreenplumClauses } from "./clauses.ts";
import { readDistribution } from "./distribution.ts";
import type { Tokens } from "./tokens.ts";

type Option = readonly [name: string, value: string];

export function readExternalTable(tokens: Tokens): GreenplumClauses | undefined {
  const verb = tokens.acceptOneOf("create", "drop", "alter");
  const direction = verb === "create" ? tokens.acceptOneOf("readable", "writable") : undefined;
  if (!verb || !tokens.accept("external")) return undefined;
  const isWeb = tokens.accept("web");
  const isTemporary = verb === "create" && tokens.acceptOneOf("temp", "temporary") !== undefined;
  tokens.expect("table");
  tokens.replace(1, tokens.index, pg`FOREIGN TABLE`);
  if (verb !== "create") return {};

  tokens.accept("if", "not", "exists");
  const nameStart = tokens.index;
  const [name, ...rest] = tokens.qualifiedName();
  if (isTemporary && rest.length > 0) throw invalid("cannot create temporary relation in non-temporary schema");
  if (isTemporary) tokens.replace(nameStart, tokens.index, pg`pg_temp.${pg.identifier(name)}`);
  tokens.group();
  const start = tokens.index;
  const isWritable = direction === "writable";
  const source = readSource(tokens, isWeb);
  const options = [...source, ...readFormat(tokens, source), ...readTrailingClauses(tokens, isWritable)];
  if (!tokens.atEnd) throw tokens.syntaxError();
  tokens.replace(
    start,
    tokens.index,
    pg`SERVER gp_exttable_server ${optionsClause([...options, ["is_writable", String(isWritable)]])}`,
  );
  return {};
}

export function optionsClause(options: readonly Option[]): PgSql {
  const spelled = options.map(([name, value]) => pg`${pg.identifier(name)} ${pg.literal(value)}`);
  return options.length > 0 ? pg`OPTIONS (${spelled})` : pg``;
}

function invalid(message: string, hint?: string): SqlError {
  return new SqlError(SQLSTATE.syntaxError, message, { hint });
}

function readSource(tokens: Tokens, isWeb: boolean): Option[] {
  let source: Option;
  if (tokens.accept("execute")) {
    if (!isWeb)
      throw invalid("EXECUTE may not be used with a regular external table", "Use CREATE EXTERNAL WEB TABLE.");
    source = ["command", tokens.string()];
  } else {
    tokens.expect("location");
    source = ["location_uris", joinLocations(tokens.list(() => tokens.string()))];
  }
  return tokens.accept("on") ? [source, ["execute_on", readPlacement(tokens)]] : [source];
}

function readPlacement(tokens: Tokens): string {
  if (tokens.accept("all")) return "ALL_SEGMENTS";
  if (tokens.acceptOneOf("coordinator", "master")) return "COORDINATOR_ONLY";
  if (tokens.accept("host")) return tokens.atString ? `HOST:${tokens.string()}` : "PER_HOST";
  return `${tokens.accept("segment") ? "SEGMENT_ID" : "TOTAL_SEGS"}:${tokens.integer()}`;
}

function readFormat(tokens: Tokens, [[, location]]: readonly Option[]): Option[] {
  tokens.expect("format");
  const format = tokens.string().toLowerCase();
  const settings: Option[] = [];
  if (tokens.accept("(")) {
    while (!tokens.accept(")")) {
      settings.push(readSetting(tokens));
      tokens.accept(",");
    }
  }
  if (format === "custom") checkFormatter(settings.find(([name]) => name === "formatter")?.[1], location);
  return [["format", format], ...settings];
}

function readSetting(tokens: Tokens): Option {
  if (tokens.accept("fill", "missing", "fields")) return ["fill_missing_fields", "true"];
  for (const words of [
    ["force", "not", "null"],
    ["force", "null"],
    ["force", "quote"],
  ]) {
    if (tokens.accept(...words)) return [words.join("_"), tokens.accept("*") ? "*" : readColumns(tokens)];
  }
  if (tokens.accept("header", "match")) return ["header", "match"];
  const name = tokens.identifier();
  const isAssigned = tokens.acceptOneOf("as", "=") !== undefined;
  if (tokens.atString) return [name, tokens.string()];
  if (/^\d+$/.test(tokens.peek())) return [name, String(tokens.integer())];
  return [name, isAssigned ? tokens.identifier() : (tokens.acceptOneOf("true", "false") ?? "true")];
}

function readColumns(tokens: Tokens): string {
  const names = [tokens.identifier()];
  while (tokens.accept(",")) names.push(tokens.identifier());
  return names.map(pg.identifier).join(",");
}

function readTrailingClauses(tokens: Tokens, isWritable: boolean): Option[] {
  const options: Option[] = [];
  if (tokens.accept("options") && !tokens.accept("(", ")")) {
    options.push(...tokens.list((): Option => [tokens.identifier(), tokens.string()]));
  }
  if (tokens.accept("encoding")) {
    tokens.accept("=");
    if (!tokens.accept("default"))
      options.push(["encoding", tokens.atString ? tokens.string() : String(tokens.integer())]);
  }
  const rejects = readRejects(tokens);
  if (rejects) {
    options.push(["reject_limit", String(rejects.limit)], ["reject_limit_type", rejects.unit]);
    if (rejects.logErrors) options.push(["log_errors", rejects.persistently ? "persistently" : "true"]);
  }
  const distribution = readDistribution(tokens);
  if (distribution && !isWritable) throw invalid("readable external tables can't specify a DISTRIBUTED BY clause");
  if (distribution?.kind === "replicated") throw invalid("external tables can't have a DISTRIBUTED REPLICATED clause");
  if (distribution?.kind === "hashed")
    options.push(["distributed_by", distribution.columns.map(pg.identifier).join(",")]);
  return options;
}
