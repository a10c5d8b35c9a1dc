// CREATE, ALTER and DROP of resource groups and queues, in the spellings of Greenplum 6 and 7.
import bytes from "bytes";
import { SqlError, SQLSTATE } from "../../../../proto/errors.ts";
import type { GreenplumClauses, GroupLimits, ResourcePool } from "./clauses.ts";
import { NO_STATEMENT } from "./no-effect.ts";
import type { Tokens } from "./tokens.ts";

const MEGABYTE = 2 ** 20;

/** Greenplum's dumps give them, and they tune parts of Greenplum that Damson does not have. */
const WITHOUT_EFFECT = [
  ...["max_cost", "min_cost", "cost_overcommit", "priority", "cpu_weight", "cpuset", "io_limit"],
  ...["memory_shared_quota", "memory_spill_ratio", "memory_auditor"],
];

export function readPool(tokens: Tokens): ResourcePool | undefined {
  const kind = (["queue", "group"] as const).find((word) => tokens.accept("resource", word));
  return kind && { kind, name: tokens.identifier() };
}

export function readPoolStatement(tokens: Tokens): GreenplumClauses | undefined {
  const verb = tokens.accept("comment", "on") ? "comment" : tokens.acceptOneOf("create", "alter", "drop");
  const pool = verb && readPool(tokens);
  if (!verb || !pool) return undefined;
  tokens.replace(0, tokens.length, NO_STATEMENT);
  if (verb === "comment") return { ignored: [`comments on a resource ${pool.kind} are not kept`] };
  const options = verb === "drop" ? [] : readOptions(tokens);
  const limits: GroupLimits = Object.assign({}, ...options.map(([name, value]) => limitOf(pool, name, value)));
  const ignored = options.filter(([name]) => WITHOUT_EFFECT.includes(name)).map(([name]) => `${name} has no effect`);
  return { poolChange: { verb, pool, limits }, ignored };
}

function readOptions(tokens: Tokens): [name: string, value: string][] {
  const value = (): string => {
    if (tokens.atString) return tokens.string();
    const sign = tokens.accept("-") ? "-" : "";
    tokens.skip();
    return sign + tokens.peek(-1);
  };
  const options: [string, string][] = [];
  while (!tokens.atEnd) {
    if (tokens.accept("with"))
      options.push(...tokens.list<[string, string]>(() => [tokens.identifier(), (tokens.expect("="), value())]));
    else if (tokens.accept("without"))
      options.push(...tokens.list<[string, string]>(() => [tokens.identifier(), "-1"]));
    else if (tokens.accept("set")) options.push([tokens.identifier(), value()]);
    else if (tokens.accept("active", "threshold")) options.push(["active_statements", value()]);
    else if (tokens.accept("cost", "threshold")) options.push(["max_cost", value()]);
    else if (tokens.accept("ignore", "threshold")) options.push(["min_cost", value()]);
    else if (!tokens.acceptOneOf("overcommit", "noovercommit")) throw tokens.syntaxError();
  }
  return options;
}

/** -1 removes a limit. */
function limitOf({ kind }: ResourcePool, name: string, text: string): GroupLimits {
  const invalid = (): SqlError => new SqlError(SQLSTATE.invalidParameterValue, `invalid value for ${name}: "${text}"`);
  const whole = (most: number): number | undefined => {
    if (!Number.isInteger(Number(text)) || Number(text) < -1 || Number(text) > most) throw invalid();
    return Number(text) === -1 ? undefined : Number(text);
  };
  if (name === "concurrency" || name === "active_statements") return { concurrency: whole(2 ** 31) };
  if (name === "cpu_rate_limit" || name === "cpu_max_percent") {
    const percent = whole(100);
    if (percent === 0) throw invalid();
    return { cpuPercent: percent === 100 ? undefined : percent };
  }
  if (name === "memory_limit" && kind === "queue" && text !== "-1") {
    if (!/^\d+ *[kmg]b$/i.test(text)) throw invalid();
    return { memoryBytes: bytes(text)! || undefined };
  }
  if (name === "memory_limit" || name === "memory_quota") {
    const amount = whole(2 ** 31) || undefined;
    // Greenplum 6 gives a percentage, and 7 megabytes.
    const isPercent = name === "memory_limit" && (amount ?? 0) <= 100;
    return {
      memoryPercent: isPercent ? amount : undefined,
      memoryBytes: isPercent ? undefined : amount && amount * MEGABYTE,
    };
  }
  if (WITHOUT_EFFECT.includes(name)) return {};
  throw new SqlError(SQLSTATE.syntaxError, `option "${name}" of a resource ${kind} is not recognized`);
}
