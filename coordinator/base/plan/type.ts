import { pg, type PgSql } from "../../../proto/sql.ts";

/** How segments treat a value. An `opaque` value is kept as its canonical text, and only the host computes with it. */
export type TypeKind =
  | "bool"
  | "int2"
  | "int4"
  | "int8"
  | "float4"
  | "float8"
  | "numeric"
  | "text"
  | "varchar"
  | "bpchar"
  | "bytea"
  | "uuid"
  | "json"
  | "jsonb"
  | "date"
  | "time"
  | "timestamp"
  | "timestamptz"
  | "interval"
  | "enum"
  | "array"
  | "opaque";

/** A PostgreSQL type. A domain appears as its base type. */
export type PgType = Readonly<{
  kind: TypeKind;
  oid: number;
  typmod: number;
  /** Spelled for a cast on the host under any `search_path`, without the typmod. */
  sqlName: PgSql;
  element?: PgType;
  /** The fields of an anonymous row, where they are known. */
  fields?: readonly Readonly<{ name: string; type: PgType }>[];
  /** An enum's labels, in their order. */
  labels?: readonly string[];
  /** The quoted name of a collation that does not order by bytes. */
  collation?: PgSql;
  /** Strings are equal under that collation only if their bytes are. */
  equalsByBytes?: boolean;
  /** The quoted schema of the comparison operators of an extension's type. */
  operatorSchema?: PgSql;
}>;

/** Objects below this oid are made by initdb, and are the same in every database. */
export const FIRST_USER_OID = 16384;
/** `tid`, which segments can order. */
export function isRowPointer({ oid }: PgType): boolean {
  return oid === 27;
}

/** regproc, regclass and their kin. */
const OBJECT_REFERENCES = new Set([24, 2202, 2203, 2204, 2205, 2206, 3734, 3769, 4089, 4096, 4191]);

/** Such a value's canonical text is its oid, because the name that it prints as changes with renames and `search_path`. */
export function isObjectReference({ oid }: PgType): boolean {
  return OBJECT_REFERENCES.has(oid);
}

function builtIn(kind: TypeKind, oid: number): PgType {
  return { kind, oid, typmod: -1, sqlName: pg`pg_catalog.${kind}` };
}

export const TYPES = {
  bool: builtIn("bool", 16),
  bytea: builtIn("bytea", 17),
  int8: builtIn("int8", 20),
  int2: builtIn("int2", 21),
  int4: builtIn("int4", 23),
  text: builtIn("text", 25),
  json: builtIn("json", 114),
  float4: builtIn("float4", 700),
  float8: builtIn("float8", 701),
  bpchar: builtIn("bpchar", 1042),
  varchar: builtIn("varchar", 1043),
  date: builtIn("date", 1082),
  time: builtIn("time", 1083),
  timestamp: builtIn("timestamp", 1114),
  timestamptz: builtIn("timestamptz", 1184),
  interval: builtIn("interval", 1186),
  numeric: builtIn("numeric", 1700),
  uuid: builtIn("uuid", 2950),
  jsonb: builtIn("jsonb", 3802),
} as const;

/** Kinds that have one text for each value. */
export const SPELLED_ONE_WAY: readonly TypeKind[] = [
  "bool",
  "int2",
  "int4",
  "int8",
  "text",
  "varchar",
  "bytea",
  "uuid",
  "enum",
  "date",
  "time",
  "timestamp",
  "timestamptz",
];

export type Collation = Readonly<{
  sqlName: PgSql;
  ordersByBytes: boolean;
  foldsAsciiOnly: boolean;
  deterministic: boolean;
}>;
