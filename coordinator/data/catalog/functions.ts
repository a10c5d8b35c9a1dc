import { pg } from "../../../proto/sql.ts";
import type { Comparison, FunctionRef } from "../../base/plan/scalar.ts";
import { catalogLookup, FIRST_USER_OID } from "./lookup.ts";
import type { WithHost } from "../../context/host/host.ts";

/** A function or an aggregate. */
export type FunctionEntry = Readonly<{
  ref: FunctionRef;
  parameterTypes: readonly number[];
  /** Its output parameters, or the columns of `RETURNS TABLE`. */
  outputs: readonly Readonly<{ name?: string; oid: number }>[];
}>;

export type OperatorEntry = Readonly<{
  name: string;
  schema: string;
  function: number;
  /** Its meaning in the default B-tree ordering of its operands, if it has one. */
  comparison?: Exclude<Comparison, "notDistinct">;
}>;

export const lookUpFunctions = catalogLookup<FunctionEntry>(pg`
  SELECT p.oid, json_build_object(
    'ref', json_build_object('schema', n.nspname, 'name', proname, 'strict', proisstrict, 'leakproof', proleakproof,
      'oid', CASE WHEN p.oid >= ${FIRST_USER_OID} THEN p.oid::int8 END,
      'volatility', CASE provolatile WHEN 'i' THEN 'immutable' WHEN 's' THEN 'stable' ELSE 'volatile' END),
    'parameterTypes', proargtypes::oid[]::int8[],
    'outputs', ARRAY(
      SELECT json_build_object('name', name, 'oid', type::int8)
      FROM unnest(proargnames, proallargtypes, proargmodes) parameter (name, type, mode) WHERE mode IN ('o', 'b', 't')))
  FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace WHERE p.oid = ANY ($1::oid[])`);

export const lookUpOperators = catalogLookup<OperatorEntry>(pg`
  SELECT o.oid, json_strip_nulls(json_build_object(
    'name', oprname, 'schema', n.nspname, 'function', oprcode::oid::int8,
    'comparison', (
      SELECT CASE WHEN amopopr = o.oid THEN (ARRAY['<', '<=', '=', '>=', '>'])[amopstrategy] ELSE '<>' END
      FROM pg_amop JOIN pg_opclass ON opcfamily = amopfamily AND opcdefault JOIN pg_am ON pg_am.oid = amopmethod
      WHERE amname = 'btree' AND (amopopr = o.oid OR amopopr = o.oprnegate AND amopstrategy = 3) LIMIT 1)))
  FROM pg_operator o JOIN pg_namespace n ON n.oid = oprnamespace WHERE o.oid = ANY ($1::oid[])`);

/** By source type. A cast with no function keeps the bytes. */
export const lookUpImplicitCasts = catalogLookup<readonly Readonly<{ target: number; function: number }>[]>(pg`
  SELECT source, to_json(ARRAY(
    SELECT json_build_object('target', casttarget::int8, 'function', castfunc::int8)
    FROM pg_cast WHERE castsource = source AND castcontext = 'i' AND castmethod <> 'i'))
  FROM unnest($1::oid[]) source`);

export async function deparse(session: WithHost, trees: readonly string[]): Promise<string[]> {
  if (trees.length === 0) return [];
  const sql = pg`SELECT pg_damson.deparse(tree, 0) FROM unnest($1::text[]) WITH ORDINALITY input (tree, n) ORDER BY n`;
  return (await session.host.trusted(sql, [trees])).map(([text]) => String(text));
}
