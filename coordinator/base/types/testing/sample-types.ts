import { TYPES, type PgType } from "../../plan/type.ts";
import { numericTypmod, TYPMOD_OFFSET } from "../form.ts";

export const MOOD: PgType = {
  kind: "enum",
  oid: 70000,
  typmod: -1,
  sqlName: "mood",
  labels: ["sad", "so so", "it's ok", "happy"],
};
export const INET: PgType = { kind: "opaque", oid: 869, typmod: -1, sqlName: "pg_catalog.inet" };

const opaque = (name: string, oid: number): PgType => ({ ...INET, oid, sqlName: `pg_catalog.${name}` });

/** Each range type's oid, and some values of its subtype in order. */
export const RANGES: Readonly<Record<string, readonly [number, ...string[]]>> = {
  int4range: [3904, "-5", "0", "1", "12"],
  int8range: [3926, "-5000000000", "0", "1", "12"],
  numrange: [3906, "-Infinity", "-0.5", "1.50", "1.5", "1e30", "NaN"],
  daterange: [3912, "-infinity", "0044-03-15 BC", "2024-01-31", "2024-02-01", "2024-02-29", "12345-06-07", "infinity"],
  tsrange: [3908, "0044-03-15 10:00 BC", "2024-01-31", "2024-01-31 00:00:00.5", "infinity"],
  tstzrange: [3910, "-infinity", "2024-01-31 00:00+00", "2024-01-31 00:00:00.5+00", "2024-07-01 12:00+02"],
};

export const numeric = (precision: number, scale: number): PgType => ({
  ...TYPES.numeric,
  typmod: ((precision << 16) | (scale & 0x7ff)) + TYPMOD_OFFSET,
});
export const char = (length: number): PgType => ({ ...TYPES.bpchar, typmod: length + TYPMOD_OFFSET });
export const varchar = (length: number): PgType => ({ ...TYPES.varchar, typmod: length + TYPMOD_OFFSET });
export const arrayOf = (element: PgType): PgType => ({
  kind: "array",
  oid: 80000 + element.oid,
  typmod: -1,
  sqlName: `${element.sqlName}[]`,
  element,
});

export function spell({ kind, sqlName, typmod }: PgType): string {
  if (typmod < 0) return sqlName;
  if (kind !== "numeric") return `${sqlName}(${kind.endsWith("char") ? typmod - TYPMOD_OFFSET : typmod})`;
  const { precision, scale } = numericTypmod(typmod);
  return `${sqlName}(${precision},${scale})`;
}

const VARIANTS: Readonly<Record<string, readonly PgType[]>> = {
  numeric: [
    TYPES.numeric,
    numeric(15, 2),
    numeric(7, 4),
    numeric(38, 10),
    numeric(4, 0),
    numeric(45, 5),
    numeric(3, -2),
  ],
  bpchar: [char(6), TYPES.bpchar, char(9)],
  enum: [MOOD],
  opaque: [INET],
  inet: [INET],
  jsonpath: [opaque("jsonpath", 4072)],
  ...Object.fromEntries(Object.entries(RANGES).map(([name, [oid]]) => [name, [opaque(name, oid)]])),
  array: [TYPES.int4, TYPES.text, TYPES.numeric, TYPES.timestamp].map(arrayOf),
};

/** Types of one kind that are held in different forms. */
export function typesOfKind(kind: string): readonly PgType[] {
  if (kind === "any") return ALL_TYPES;
  return VARIANTS[kind] ?? [TYPES[kind as keyof typeof TYPES]];
}

export const ALL_TYPES: readonly PgType[] = [...Object.keys(TYPES), "enum", "array", "opaque"].flatMap(typesOfKind);

/** The type that `pg_typeof` names by oid and, for an array, by its element's. */
export function typeByOid(oid: number, elementOid: number): PgType {
  const builtIn = (sought: number) => Object.values(TYPES).find((type) => type.oid === sought);
  const scalar = (sought: number) => builtIn(sought) ?? (sought === INET.oid ? INET : MOOD);
  return elementOid ? arrayOf(scalar(elementOid)) : scalar(oid);
}
