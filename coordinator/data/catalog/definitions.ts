// The definitions behind names, for deciding where code may run.
import { pg } from "../../../proto/sql.ts";
import type { FunctionRef } from "../../base/plan/scalar.ts";
import type { WithHost } from "../../context/host/host.ts";
import { FIRST_USER_OID } from "./lookup.ts";

/** What to look up. Keys are `function NAME`, `field NAME`, `operator NAME`, `typename NAME`, `type OID` and `code OID`. */
export type DefinitionKey = string;

export type RoutineDefinition = Readonly<{
  name: string;
  schema: string;
  isBuiltIn: boolean;
  language: string;
  volatility: FunctionRef["volatility"];
  isParallelSafe: boolean;
  extension?: string;
  /** CREATE FUNCTION, for SQL and PL/pgSQL. */
  text?: string;
}>;

/** `uses` are the keys of what PostgreSQL may call on its behalf, and `checks` a domain's constraints. */
export type Definition = Readonly<{
  routine?: RoutineDefinition;
  checks?: readonly string[];
  isRowType?: boolean;
  uses: readonly DefinitionKey[];
}>;

/** The validator loads a library, whose settings are hidden until then. */
const DEFINITIONS = pg`
  WITH wanted AS (
    SELECT key, kind, name, CASE WHEN kind IN ('type', 'code') THEN name::oid END AS oid
    FROM unnest($1::text[]) key, split_part(key, ' ', 1) kind, substr(key, length(kind) + 2) name
  ), routines AS (
    SELECT key, p.oid FROM wanted w JOIN pg_proc p ON proname = w.name::name
    WHERE kind = 'function' OR kind = 'field' AND pronargs = 1 AND (p.oid >= ${FIRST_USER_OID} OR provolatile <> 'i' AND proname <> 'age')
    UNION ALL SELECT key, oid FROM wanted WHERE kind = 'code'
  )
  SELECT key, json_strip_nulls(json_build_object(
    'routine', json_build_object('name', proname, 'schema', pronamespace::regnamespace, 'language', lanname,
      'isBuiltIn', p.oid < ${FIRST_USER_OID}, 'isParallelSafe', proparallel = 's',
      'volatility', CASE provolatile WHEN 'i' THEN 'immutable' WHEN 's' THEN 'stable' ELSE 'volatile' END,
      'extension', CASE WHEN lanname = 'c' THEN (
        SELECT extname FROM pg_depend JOIN pg_extension e ON e.oid = refobjid
        WHERE classid = 'pg_proc'::regclass AND objid = p.oid AND deptype = 'e') END,
      'text', CASE WHEN lanname IN ('sql', 'plpgsql') AND p.oid >= ${FIRST_USER_OID} THEN pg_get_functiondef(p.oid) END),
    'loaded', CASE WHEN lanname = 'c' AND provolatile = 's' AND proparallel = 's' THEN fmgr_c_validator(p.oid)::text END,
    'uses', CASE WHEN p.oid < ${FIRST_USER_OID} THEN '{}' ELSE ARRAY(
      SELECT 'type ' || type FROM unnest(coalesce(proallargtypes, proargtypes::oid[]) || prorettype) type
      WHERE type >= ${FIRST_USER_OID}
      UNION SELECT 'code ' || part::oid FROM pg_aggregate,
        unnest(ARRAY[aggtransfn, aggfinalfn, aggmtransfn, aggminvtransfn, aggmfinalfn]) part
      WHERE aggfnoid = p.oid AND part <> 0) END))
  FROM routines JOIN pg_proc p USING (oid) JOIN pg_language l ON l.oid = prolang
  UNION ALL
  SELECT key, json_build_object('uses', ARRAY['code ' || oprcode::oid])
  FROM wanted w JOIN pg_operator o ON oprname = w.name::name WHERE kind = 'operator' AND o.oid >= ${FIRST_USER_OID} AND oprcode <> 0
  UNION ALL
  SELECT key, json_build_object('uses', ARRAY['type ' || t.oid])
  FROM wanted w JOIN pg_type t ON typname = w.name::name WHERE kind = 'typename' AND t.oid >= ${FIRST_USER_OID}
  UNION ALL
  SELECT key, json_build_object(
    'isRowType', typrelid <> 0,
    'checks', ARRAY(SELECT pg_get_expr(conbin, 0) FROM pg_constraint WHERE contypid = t.oid AND contype = 'c'),
    'uses', ARRAY(
      SELECT 'type ' || part FROM (
        VALUES (typbasetype), (typelem) UNION SELECT atttypid FROM pg_attribute WHERE attrelid = typrelid
        UNION SELECT rngsubtype FROM pg_range WHERE t.oid IN (rngtypid, rngmultitypid)) parts (part)
      WHERE part >= ${FIRST_USER_OID}
      UNION SELECT 'code ' || castfunc FROM pg_cast WHERE t.oid IN (castsource, casttarget) AND castfunc <> 0
      UNION SELECT 'code ' || amproc::oid FROM pg_amproc JOIN pg_opfamily f ON f.oid = amprocfamily
        JOIN pg_am m ON m.oid = opfmethod WHERE amproclefttype = t.oid AND amname IN ('btree', 'hash')))
  FROM wanted w JOIN pg_type t USING (oid) WHERE kind = 'type'
  UNION ALL
  SELECT key, json_build_object('uses', ARRAY['code ' || castfunc]) FROM wanted, pg_cast c
  WHERE kind = 'casts' AND c.oid >= ${FIRST_USER_OID} AND castfunc <> 0 AND greatest(castsource, casttarget) < ${FIRST_USER_OID}`;

/** Users' casts between built-in types, which any code may use without naming them. */
export const IMPLICIT_CASTS: DefinitionKey = "casts all";

/** Every key gets a list, which is empty if users have defined nothing of that name. */
export async function lookUpDefinitions(
  { host }: WithHost,
  keys: readonly DefinitionKey[],
): Promise<Map<DefinitionKey, Definition[]>> {
  const found = new Map(keys.map((key): [DefinitionKey, Definition[]] => [key, []]));
  for (const [key, json] of await host.trusted(DEFINITIONS, [keys]))
    found.get(key!)!.push(JSON.parse(json!) as Definition);
  return found;
}
