// Small tables of every placement, with the same columns, few distinct values and many NULLs.
import { Random } from "./random.ts";

export type Kind = "number" | "text";

export const COLUMNS: readonly Readonly<{ name: string; type: string; kind: Kind }>[] = [
  { name: "a", type: "int", kind: "number" },
  { name: "b", type: "bigint", kind: "number" },
  { name: "c", type: "smallint", kind: "number" },
  { name: "n", type: "numeric(6, 1)", kind: "number" },
  { name: "f", type: "float8", kind: "number" },
  { name: "h", type: "char(1)", kind: "text" },
  { name: "t", type: "text", kind: "text" },
  { name: "v", type: "varchar(5)", kind: "text" },
];

const RANGES = [
  "FOR VALUES FROM (MINVALUE) TO (1)",
  "FOR VALUES FROM (1) TO (3)",
  "FOR VALUES FROM (4) TO (6)",
  "DEFAULT",
];
const LISTS = ["FOR VALUES IN ('a', 'b')", "FOR VALUES IN ('c', NULL)", "DEFAULT"];

const HASHES = [0, 1, 2].map((remainder) => `FOR VALUES WITH (MODULUS 3, REMAINDER ${remainder})`);

const DEFINITIONS: readonly Readonly<{
  name: string;
  rows: number;
  clauses: string;
  key?: string;
  partitions?: string[];
}>[] = [
  { name: "by_a", rows: 14, clauses: "DISTRIBUTED BY (a)" },
  { name: "by_b", rows: 12, clauses: "DISTRIBUTED BY (b)" },
  { name: "by_ac", rows: 13, clauses: "DISTRIBUTED BY (a, c)" },
  { name: "by_n", rows: 9, clauses: "DISTRIBUTED BY (n)" },
  { name: "by_f", rows: 8, clauses: "DISTRIBUTED BY (f)" },
  { name: "by_h", rows: 8, clauses: "DISTRIBUTED BY (h)" },
  { name: "by_v", rows: 10, clauses: "DISTRIBUTED BY (v)" },
  { name: "keyed", rows: 6, clauses: "DISTRIBUTED BY (id)", key: "PRIMARY KEY" },
  { name: "scattered", rows: 11, clauses: "DISTRIBUTED RANDOMLY" },
  { name: "copied", rows: 7, clauses: "DISTRIBUTED REPLICATED" },
  { name: "copied_too", rows: 4, clauses: "DISTRIBUTED REPLICATED" },
  { name: "ranged", rows: 15, clauses: "PARTITION BY RANGE (a) DISTRIBUTED BY (b)", partitions: RANGES },
  { name: "listed", rows: 10, clauses: "PARTITION BY LIST (t) DISTRIBUTED BY (a)", partitions: LISTS },
  { name: "sliced", rows: 9, clauses: "PARTITION BY HASH (b) DISTRIBUTED BY (c)", partitions: HASHES },
  { name: "vacant", rows: 0, clauses: "DISTRIBUTED BY (a)" },
];

export const TABLES = DEFINITIONS.map(({ name }) => name);

export function literal(random: Random, kind: Kind): string {
  return kind === "text" ? `'${random.pick([..."abcde"])}'` : `(${random.below(7) - 1})`;
}

/** Equal values that are not the same. Which of them stands for a group is open, so only `twinRows` reads them. */
function twins(id: number): string[] {
  return [["1", "1.0", "1.000", "2.0", "2.00"][id % 5], id % 2 === 0 ? "'0'" : "'-0'"];
}

export function schemaScript(): string {
  const random = new Random("tables");
  const cell = ({ name, kind }: (typeof COLUMNS)[number]) =>
    random.percent(15) ? "NULL" : literal(random, kind) + ("nf".includes(name) && random.percent(25) ? " + 0.5" : "");
  const statements = DEFINITIONS.flatMap(({ name, rows, clauses, key = "NOT NULL", partitions = [] }) => {
    const columns = COLUMNS.map((column) => `${column.name} ${column.type}`).join(", ");
    const values = Array.from({ length: rows }, (_, id) => `(${[id, ...COLUMNS.map(cell), ...twins(id)].join(", ")})`);
    return [
      `CREATE TABLE ${name} (id int ${key}, ${columns}, u numeric, z float8) ${clauses}`,
      ...partitions.map((bound, index) => `CREATE TABLE ${name}_${index} PARTITION OF ${name} ${bound}`),
      ...(rows > 0 ? [`INSERT INTO ${name} VALUES ${values.join(", ")}`] : []),
    ];
  });
  return [...statements, `ANALYZE ${TABLES.slice(1).join(", ")}`].join(";\n");
}
