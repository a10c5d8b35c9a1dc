// Iceberg's fields as a table's columns, and the other way round.
import { SqlError, SQLSTATE, unsupported } from "../../../../proto/errors.ts";
import type { FieldIdentity, ForeignColumn } from "../../wrapper.ts";
import { schemaOf, type Field, type IcebergType, type Metadata, type Snapshot } from "./metadata.ts";
import { digitsOf, kindOf } from "./values.ts";

const TYPES: Readonly<Record<string, string | undefined>> = {
  ...{ boolean: "bool", int: "int4", long: "int8", float: "float4", double: "float8", string: "text", uuid: "uuid" },
  ...{
    date: "date",
    time: "time",
    timestamp: "timestamp",
    timestamptz: "timestamptz",
    fixed: "bytea",
    binary: "bytea",
  },
  ...{ struct: "jsonb", map: "jsonb", list: "jsonb" },
};

type NameMapping = readonly Readonly<{ "field-id"?: number; names: readonly string[]; fields?: NameMapping }>[];

export function columnType(type: IcebergType): string {
  if (typeof type !== "string" && type.type === "list" && typeof type.element === "string")
    return `${columnType(type.element)}[]`;
  const { precision, scale } = digitsOf(type);
  const spelled = precision > 0 ? `numeric(${precision},${scale})` : TYPES[kindOf(type)];
  if (!spelled) throw unsupported(`Iceberg's type ${kindOf(type)}`);
  return spelled;
}

/** Names are today's. For an earlier snapshot, a name that is gone is looked for in the schema that it had. */
export function fieldsFor(columns: readonly ForeignColumn[], metadata: Metadata, past?: Snapshot): Field[] {
  const current = schemaOf(metadata);
  const schemas = past ? [current, schemaOf(metadata, past["schema-id"])] : [current];
  return columns.map(({ sourceName }) => {
    for (const { fields } of schemas) {
      const alike = fields.filter(({ name }) => name.toLowerCase() === sourceName.toLowerCase());
      const found = alike.length === 1 ? alike[0] : alike.find(({ name }) => name === sourceName);
      if (found) return found;
    }
    throw new SqlError(SQLSTATE.undefinedColumn, `the Iceberg table has no column "${sourceName}"`, {
      detail: `Its columns are: ${current.fields.map(({ name }) => name).join(", ")}.`,
      hint: "If it was renamed, rename it here too, or give it the option column_name.",
    });
  });
}

/** Gives a function that says how a field is found in a data file. */
export function identifier({ properties }: Metadata): (field: Field) => FieldIdentity {
  const mapped = new Map<number | undefined, readonly string[]>();
  const note = (mapping: NameMapping = []): void =>
    mapping.forEach((entry) => (mapped.set(entry["field-id"], entry.names), note(entry.fields)));
  note(JSON.parse(properties?.["schema.name-mapping.default"] ?? "[]") as NameMapping);
  const identify = ({ id, name, type }: Field): FieldIdentity => ({
    id,
    name,
    mappedNames: mapped.get(id) ?? [],
    parts: partsOf(type).map(identify),
  });
  return identify;
}

function partsOf(type: IcebergType): readonly Field[] {
  if (typeof type === "string") return [];
  if (type.type === "struct") return type.fields;
  if (type.type === "list") return [{ id: type["element-id"], name: "element", type: type.element }];
  return [
    { id: type["key-id"], name: "key", type: type.key },
    { id: type["value-id"], name: "value", type: type.value },
  ];
}
