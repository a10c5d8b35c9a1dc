import { deparsed, pg, type PgSql } from "../../../proto/sql.ts";
import { type Collation, TYPES, type PgType, type TypeKind } from "../../base/plan/type.ts";
import { catalogLookup, FIRST_USER_OID } from "./lookup.ts";
import type { WithHost } from "../../context/host/host.ts";

export type TypeReference = Readonly<{ oid: number; typmod: number; collation?: number }>;
export type RowField = Required<TypeReference> & Readonly<{ attnum: number; name: string }>;

export type TypeEntry = Readonly<{
  sqlName: PgSql;
  name: string;
  element?: number;
  array?: number;
  labels?: readonly string[];
  operatorSchema?: PgSql;
  /** A composite type's live fields. */
  fields?: readonly RowField[];
  /** `checks` and `default` are node trees. */
  domain?: Readonly<{
    base: number;
    typmod: number;
    notNull: boolean;
    checks: readonly Readonly<{ name: string; tree: string }>[];
    default?: string;
  }>;
}>;

/** What an operation takes from its collation. */
export type CollationUse = "equality" | "order" | "letterCase";

export const TYPE_OID = {
  name: 19,
  oid: 26,
  tid: 27,
  unknown: 705,
  record: 2249,
  void: 2278,
} as const;
const STRINGS = new Set<TypeKind>(["text", "varchar", "bpchar"]);
export const DEFAULT_COLLATION = 100;

const lookUpTypes = catalogLookup<TypeEntry>(pg`
  SELECT t.oid, json_strip_nulls(json_build_object(
    'sqlName', format('%s.%I', t.typnamespace::regnamespace, t.typname),
    'name', t.typname,
    'element', (SELECT e.oid::int8 FROM pg_type e WHERE e.oid = t.typelem AND e.typarray = t.oid),
    'array', nullif(t.typarray, 0)::int8,
    'labels', CASE t.typtype WHEN 'e' THEN
      ARRAY(SELECT enumlabel FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder) END,
    'operatorSchema', CASE WHEN t.typtype = 'b' AND t.oid >= ${FIRST_USER_OID} THEN (
      SELECT oprnamespace::regnamespace::text FROM pg_opclass c JOIN pg_am m ON m.oid = opcmethod
      JOIN pg_amop ON amopfamily = opcfamily AND amoplefttype = t.oid AND amoprighttype = t.oid
      JOIN pg_operator o ON o.oid = amopopr
      WHERE opcintype = t.oid AND opcdefault AND amname = 'btree' AND oprname = '=') END,
    'fields', CASE t.typtype WHEN 'c' THEN ARRAY(
      SELECT json_build_object('attnum', attnum, 'name', attname, 'oid', atttypid::int8, 'typmod', atttypmod,
        'collation', attcollation::int8)
      FROM pg_attribute WHERE attrelid = t.typrelid AND attnum > 0 AND NOT attisdropped ORDER BY attnum) END,
    'domain', CASE t.typtype WHEN 'd' THEN json_build_object(
      'base', t.typbasetype::int8, 'typmod', t.typtypmod, 'notNull', t.typnotnull, 'default', t.typdefaultbin::text,
      'checks', ARRAY(SELECT json_build_object('name', conname, 'tree', conbin::text)
        FROM pg_constraint WHERE contypid = t.oid AND contype = 'c' ORDER BY conname)) END))
  FROM pg_type t WHERE t.oid = ANY ($1::oid[])`);

const ordersByBytes = (provider: PgSql, locale: PgSql): PgSql =>
  pg`(${provider} = 'b' OR ${provider} = 'c' AND ${locale} IN ('C', 'POSIX', 'C.UTF-8', 'C.utf8'))`;

/** On the host a string with no named collation has the database's, so that one must order by bytes too. */
const COLLATIONS_SQL = pg`
  SELECT c.oid, json_build_object(
    'sqlName', format('%s.%I', c.collnamespace::regnamespace, c.collname),
    'deterministic', c.collisdeterministic,
    'ordersByBytes', ${ordersByBytes(pg`provider`, pg`ordering`)} AND ${ordersByBytes(pg`datlocprovider`, pg`datcollate`)},
    'foldsAsciiOnly', provider <> 'i' AND ctype IN ('C', 'POSIX'))
  FROM pg_collation c, pg_database d, LATERAL (
    SELECT d.datlocprovider, d.datcollate, coalesce(d.datlocale, d.datctype) WHERE c.collprovider = 'd' UNION ALL
    SELECT c.collprovider, c.collcollate, coalesce(c.colllocale, c.collctype) WHERE c.collprovider <> 'd'
  ) locale (provider, ordering, ctype)
  WHERE c.oid = ANY ($1::oid[]) AND d.datname = current_database()`;

const lookUpCollations = catalogLookup<Collation>(COLLATIONS_SQL, () => false);

const KINDS = new Map<number, TypeKind>([
  ...Object.values(TYPES).map(({ oid, kind }) => [oid, kind] as const),
  [TYPE_OID.name, "text"],
]);

/** The types and collations that one statement names, with those they are made of. */
export class TypeCatalog {
  /** Of the catalog, if what others have read at it may be used. */
  version?: string;
  readonly entries = new Map<number, TypeEntry>();
  private readonly collations = new Map<number, Collation>();
  private readonly described = new Map<string, PgType>();

  async load(session: WithHost, typeOids: Iterable<number>, collationOids: Iterable<number>): Promise<void> {
    const collations = new Set(collationOids);
    for (let wanted = [...typeOids]; (wanted = wanted.filter((oid) => oid && !this.entries.has(oid))).length > 0;) {
      const found = await lookUpTypes(session, new Set(wanted), this.version);
      wanted = [];
      for (const [oid, entry] of found) {
        this.entries.set(oid, entry);
        wanted.push(entry.element ?? 0, entry.domain?.base ?? 0, entry.array ?? 0);
        for (const field of entry.fields ?? []) {
          wanted.push(field.oid);
          collations.add(field.collation);
        }
      }
    }
    const missing = [];
    for (const oid of collations) {
      const known = this.collations.get(oid) ?? session.host.collations.get(oid);
      if (known) this.collations.set(oid, known);
      else if (oid !== 0) missing.push(oid);
    }
    for (const [oid, entry] of await lookUpCollations(session, missing)) {
      this.collations.set(oid, entry);
      if (oid < FIRST_USER_OID) session.host.collations.set(oid, entry);
    }
  }

  entry(oid: number): TypeEntry {
    const entry = this.entries.get(oid);
    if (!entry) throw new Error(`type ${oid} is not in the catalog`);
    return entry;
  }

  type(oid: number, typmod = -1, collation = 0): PgType {
    const key = `${oid} ${typmod} ${collation}`;
    const type = this.described.get(key) ?? this.describe(oid, typmod, collation);
    this.described.set(key, type);
    return type;
  }

  arrayOf(element: PgType): PgType {
    const { collation, typmod } = element;
    return { ...this.type(this.entry(element.oid).array ?? 0, typmod), element, ...(collation && { collation }) };
  }

  /** The name that `PgType.collation` holds. It is undefined where the collation does what segments do. */
  collationName(oid: number, use: CollationUse = "order"): PgSql | undefined {
    const entry = this.collations.get(oid);
    if (!entry || (use === "equality" && entry.deterministic)) return undefined;
    const foldsOtherwise = entry.foldsAsciiOnly || oid !== DEFAULT_COLLATION;
    return !entry.ordersByBytes || (use === "letterCase" && foldsOtherwise) ? entry.sqlName : undefined;
  }

  private describe(oid: number, typmod: number, collationOid: number): PgType {
    if (oid === TYPE_OID.unknown) return TYPES.text;
    const { sqlName, element, labels, domain, operatorSchema } = this.entry(oid);
    if (domain) return this.type(domain.base, domain.typmod, collationOid);
    const collation = this.collationName(collationOid);
    const kind = KINDS.get(oid) ?? (labels ? "enum" : element ? "array" : "opaque");
    return {
      kind,
      oid,
      typmod,
      sqlName: oid in SPELLED ? SPELLED[oid] : sqlName,
      ...(element && { element: this.type(element, typmod, collationOid) }),
      ...(labels && { labels }),
      ...(operatorSchema && { operatorSchema }),
      ...(collation && { collation }),
      ...(collation && STRINGS.has(kind) && !this.collationName(collationOid, "equality") && { equalsByBytes: true }),
    };
  }
}

/** So that a described built-in type equals its entry in `TYPES`. */
const SPELLED: Readonly<Record<number, PgSql>> = Object.fromEntries(
  Object.values(TYPES).map(({ oid, sqlName }) => [oid, sqlName]),
);

export async function describeTypes(session: WithHost, references: readonly TypeReference[]): Promise<PgType[]> {
  const catalog = new TypeCatalog();
  await catalog.load(
    session,
    references.map(({ oid }) => oid),
    references.map(({ collation }) => collation ?? 0),
  );
  return references.map(({ oid, typmod, collation }) => catalog.type(oid, typmod, collation));
}

export async function binarySenderOf({ host }: WithHost, oid: number): Promise<PgSql | undefined> {
  const sql = pg`SELECT format('%I.%I', nspname, proname) FROM pg_type t JOIN pg_proc p ON p.oid = typsend
    JOIN pg_namespace n ON n.oid = pronamespace WHERE t.oid = $1::oid`;
  const [found] = await host.trusted(sql, [oid]);
  return found && deparsed(found[0]!);
}

export async function typeNames({ host }: WithHost, oids: readonly number[]): Promise<PgSql[]> {
  return (await host.trusted(pg`SELECT format_type(unnest($1::oid[]), -1)`, [oids])).map(([name]) => deparsed(name!));
}
