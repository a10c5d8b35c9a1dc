// Finds the fields of a table format, such as Iceberg, in a file that may be older than their names.
import type { FieldIdentity } from "../wrapper.ts";
import type { FooterColumn } from "./footer.ts";
import type { SourceType } from "./schema.ts";

/** -1 if the file was written without the field. Names count only in a file that has no ids. */
export function indexOfField({ id, mappedNames }: FieldIdentity, columns: readonly FooterColumn[]): number {
  const hasIds = columns.some((column) => column.id !== undefined);
  return columns.findIndex((column) => (hasIds ? column.id === id : mappedNames.includes(column.name)));
}

/** The type with the table's fields, under their present names, in each of its structs. */
export function withPresentFields(type: SourceType, column: FooterColumn, field: FieldIdentity): SourceType {
  // Lists and maps keep their items in a repeated group, which the oldest writers leave out.
  const [group = column] = column.parts;
  const part = (inner: SourceType, at: number): SourceType => {
    const isItem = type.kind === "list" && group.parts.length !== 1;
    return withPresentFields(inner, isItem ? group : group.parts[at], field.parts[at]);
  };
  if (type.kind === "list") return { kind: "list", element: part(type.element, 0) };
  if (type.kind === "map") return { kind: "map", key: part(type.key, 0), value: part(type.value, 1) };
  if (type.kind !== "struct") return type;
  const fields = field.parts.map((present) => {
    const at = indexOfField(present, column.parts);
    const held =
      at < 0 ? undefined : { at, type: withPresentFields(type.fields[at].held!.type, column.parts[at], present) };
    return { name: present.name, held };
  });
  return { kind: "struct", fields };
}
