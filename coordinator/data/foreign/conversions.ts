// The statements that run a type's input function on the texts that a segment cannot read by itself.
import { deparsed, pg, type PgSql } from "../../../proto/sql.ts";
import { mayHoldDates, namesObjects, portabilityOf, relianceOf } from "../../base/host-sql/portability.ts";
import { fromTextSql } from "../../base/host-sql/scalar-sql.ts";
import { isObjectReference, TYPES, type PgType } from "../../base/plan/type.ts";
import type { Settings } from "../../base/types/index.ts";
import type { WithStatement } from "../../context/session.ts";
import type { WithHost } from "../../context/host/host.ts";
import { argumentsSql, printableSql } from "../evaluation/evaluation-sql.ts";
import type { Evaluations, Offer, Statement } from "../evaluation/evaluations.ts";
import { verdictsOn } from "../evaluation/verdicts.ts";
import type { Domain } from "./domains.ts";

/** `domain` must take the value too. */
export type Target = Readonly<{ type: PgType; domain?: Domain }>;

const TYPE_NAMES = pg`SELECT pg_catalog.format_type(pg_catalog.unnest($1::pg_catalog.oid[]), pg_catalog.unnest($2::pg_catalog.int4[]))`;

/** Each statement is as `ScanSpec.conversions` describes. `indexes` has the one for each target. */
export async function offerConversions(
  session: WithHost & WithStatement,
  evaluations: Evaluations,
  all: readonly Target[],
): Promise<Readonly<{ offers: Offer[]; indexes: number[] }>> {
  const keyOf = ({ type, domain }: Target): string => `${type.oid} ${type.typmod} ${domain?.oid}`;
  const targets = new Map(all.map((target) => [keyOf(target), target]));
  const types = [...targets.values()].map(({ type }) => type);
  const reliances = [...targets.values()].map(({ type, domain }) => {
    const { subjects } = relianceOf([], [], [type]);
    const known = namesObjects(type) ? { bound: "it names objects" } : { readsDates: mayHoldDates(type) };
    return { known, subjects: domain ? [...subjects, { type: domain.oid }] : subjects };
  });
  const [settings, { rows: names }, verdicts] = await Promise.all([
    session.settings(),
    session.host.query(TYPE_NAMES, [types.map(({ oid }) => oid), types.map(({ typmod }) => typmod)]),
    verdictsOn(
      session,
      reliances.flatMap(({ subjects }) => subjects),
    ),
  ]);
  const offers = [...targets.values()].map((target, at) => {
    const portability = settings.evaluators === "off" ? undefined : portabilityOf(reliances[at], verdicts);
    return evaluations.offer({ ...conversion(target, deparsed(names[at][0]!), settings), portability });
  });
  const keys = [...targets.keys()];
  return { offers: await Promise.all(offers), indexes: all.map((target) => keys.indexOf(keyOf(target))) };
}

function conversion({ type, domain }: Target, typeName: PgSql, settings: Settings): Statement {
  // A cast would read an interval before it knew the column's fields, and take '1' for a second instead of a year.
  const input =
    type.kind === "interval"
      ? pg`pg_catalog.interval_in(given::pg_catalog.cstring, 0, ${type.typmod})`
      : isObjectReference(type)
        ? fromTextSql(pg`given`, type)
        : pg`CAST(given AS ${typeName})`;
  const canonical = pg`pg_catalog.format('%s', ${printableSql(input, type, settings)})`;
  const checked = pg.literal(domain?.name ?? typeName);
  const over = (items: readonly PgSql[], converted: PgSql): PgSql =>
    pg`SELECT ${items} FROM (SELECT n, given, ${converted} AS canonical
       FROM (${argumentsSql(0, [TYPES.text])}) texts (n, given) OFFSET 0) converted
     WHERE (canonical OPERATOR(pg_catalog.=) given) IS NOT TRUE`;
  const fault = pg`CASE WHEN canonical IS NULL THEN pg_catalog.row_to_json(pg_catalog.pg_input_error_info(given, ${checked})) END`;
  return {
    items: [pg`n`, pg`canonical`, fault],
    sqlWith: (items) =>
      over(items, pg`CASE WHEN pg_catalog.pg_input_is_valid(given, ${checked}) THEN ${canonical} END`),
    // A cast cuts a string that is too long, where input refuses it.
    hopefulSql: type.typmod < 0 && !domain ? over([pg`n`, pg`canonical`, pg`NULL`], canonical) : undefined,
    isWhole: false,
  };
}
