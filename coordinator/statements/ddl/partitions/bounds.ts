// Turns classic partition items into PostgreSQL's bounds, whose ranges always include the start and exclude the end.
import type { WithHost } from "../../../context/host/host.ts";
import { SqlError, SQLSTATE, unsupported } from "../../../../proto/errors.ts";
import { pg, type PgSql } from "../../../../proto/sql.ts";
import type { PartitionItem, PartitionLevel, RangeEnd } from "../../../base/syntax/greenplum/clauses.ts";

/** The most partitions that one statement may make. Each holds several of the host's locks until the commit. */
export const MOST_PARTITIONS = 10_000;

const SMALLEST_STEPS = new Map([
  ["smallint", pg`1`],
  ["integer", pg`1`],
  ["bigint", pg`1`],
  ["date", pg`1`],
  ["timestamp without time zone", pg`interval '1 microsecond'`],
  ["timestamp with time zone", pg`interval '1 microsecond'`],
]);

/** `clause` follows PARTITION OF. `ordinal` counts the partitions that an item's EVERY makes. */
export type Bound = Readonly<{ item: PartitionItem; clause: PgSql; ordinal?: number }>;

/** `types` are those of the level's key. */
export async function resolveBounds(
  session: WithHost,
  level: PartitionLevel,
  types: readonly PgSql[],
  items: readonly PartitionItem[],
): Promise<Bound[]> {
  const ranges = items.flatMap(({ bound }) => (bound.kind === "range" ? [bound] : []));
  const bounds: Bound[] = [];
  for (const item of items) {
    const { bound } = item;
    if (bound.kind === "default") bounds.push({ item, clause: pg`DEFAULT` });
    else if (bound.kind !== level.strategy) {
      const message = `a partition of a ${level.strategy.toUpperCase()} level cannot have a ${bound.kind.toUpperCase()} bound`;
      throw new SqlError(SQLSTATE.invalidTableDefinition, message);
    } else if (bound.kind === "list") bounds.push({ item, clause: pg`FOR VALUES IN (${bound.values})` });
    else {
      const place = ranges.indexOf(bound);
      const from = startOf(bound.start, types) ?? endOf(ranges[place - 1]?.end, types);
      const to = endOf(bound.end, types) ?? startOf(ranges[place + 1]?.start, types);
      // A dump repeats EVERY on each of the tables that it once made.
      if (bound.every === undefined || item.tableName !== undefined)
        bounds.push({ item, clause: rangeClause(from, to, types) });
      else {
        const limits = await stepThrough(session, from, to, bound.every, types);
        const clauses = limits.slice(1).map((limit, index) => rangeClause(limits[index], limit, types));
        bounds.push(...clauses.map((clause, index) => ({ item, clause, ordinal: index + 1 })));
      }
    }
  }
  return bounds;
}

function rangeClause(from: PgSql | undefined, to: PgSql | undefined, types: readonly string[]): PgSql {
  const unbounded = (word: PgSql): PgSql[] => types.map(() => word);
  return pg`FOR VALUES FROM (${from ?? unbounded(pg`MINVALUE`)}) TO (${to ?? unbounded(pg`MAXVALUE`)})`;
}

function startOf(start: RangeEnd | undefined, types: readonly PgSql[]): PgSql | undefined {
  return start && (start.inclusive ? pg.join(start.values, ", ") : successor(start, types));
}

function endOf(end: RangeEnd | undefined, types: readonly PgSql[]): PgSql | undefined {
  return end && (end.inclusive ? successor(end, types) : pg.join(end.values, ", "));
}

function successor({ values }: RangeEnd, types: readonly PgSql[]): PgSql {
  const step = types.length === 1 ? SMALLEST_STEPS.get(types[0]) : undefined;
  if (!step) throw unsupported(`START ... EXCLUSIVE or END ... INCLUSIVE on a key of type ${types.join(", ")}`);
  return pg`CAST(${values[0]} AS ${types[0]}) + ${step}`;
}

/** The limits from `from` to `to`, both included, as literals. */
async function stepThrough(
  session: WithHost,
  from: PgSql | undefined,
  to: PgSql | undefined,
  every: PgSql,
  [type, ...otherTypes]: readonly PgSql[],
): Promise<PgSql[]> {
  if (!from || !to || otherTypes.length > 0) {
    throw new SqlError(SQLSTATE.invalidTableDefinition, "EVERY needs a START, an END and a key of one column");
  }
  const last = pg`CAST(${to} AS ${type})`;
  const { rows } = await session.host.query(
    pg`WITH RECURSIVE limits (value) AS (
       SELECT CAST(${from} AS ${type})
       UNION ALL SELECT least(CAST(value + (${every}) AS ${type}), ${last}) FROM limits WHERE value < ${last}
     ) SELECT value, value + (${every}) > value FROM limits LIMIT ${MOST_PARTITIONS + 2}`,
  );
  if (rows[0][1] !== "t") throw new SqlError(SQLSTATE.invalidObjectDefinition, "EVERY must be greater than zero");
  if (rows.length === 1) throw new SqlError(SQLSTATE.invalidObjectDefinition, "START must be less than END");
  return rows.map(([value]) => pg.literal(value!));
}
