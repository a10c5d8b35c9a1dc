// Where in a file, or in its folders' names, each of a table's columns is.
import { SqlError, SQLSTATE, unsupported } from "../../../proto/errors.ts";
import type { FileBatch, FileIdentity, ForeignColumn } from "../wrapper.ts";
import { indexOfField } from "./field-ids.ts";
import { folderValues } from "./folders.ts";
import type { Footer } from "./footer.ts";

/** A column of the file by its index, a folder's value, or nowhere. */
export type Place = number | Readonly<{ folder: string | null }> | undefined;

/** An exact name wins over one in another letter case, and the file's own column over a folder. */
export function placeColumns(columns: readonly ForeignColumn[], batch: FileBatch, footer: Footer): Place[] {
  if (batch.identity) return placeFields(batch.file, batch.identity, footer);
  const claimed = new Set(columns.map(({ sourceName }) => sourceName));
  const folders = folderValues(batch);
  const byName = new Map<string, number[]>();
  for (const [index, { name }] of footer.columns.entries()) {
    byName.set(name.toLowerCase(), [...(byName.get(name.toLowerCase()) ?? []), index]);
  }
  return columns.map(({ sourceName }) => {
    const alike = byName.get(sourceName.toLowerCase()) ?? [];
    const exact = alike.filter((index) => footer.columns[index].name === sourceName);
    const found = exact.length > 0 ? exact : alike.filter((index) => !claimed.has(footer.columns[index].name));
    if (found.length > 1) {
      throw new SqlError(SQLSTATE.ambiguousColumn, `${batch.file} has more than one column "${sourceName}"`, {
        hint: "A column's column_name option gives its exact name in the file.",
      });
    }
    const folder = folders.get(sourceName.toLowerCase());
    return found.at(0) ?? (folder === undefined ? undefined : { folder });
  });
}

function placeFields(file: string, { fields, constants }: FileIdentity, { columns }: Footer): Place[] {
  const hasMapping = fields.length === 0 || fields.some(({ mappedNames }) => mappedNames.length > 0);
  if (!hasMapping && columns.every(({ id }) => id === undefined))
    throw unsupported(`reading ${file}, which has no field ids, in a table that has no name mapping`);
  return fields.map((field) => {
    const index = indexOfField(field, columns);
    return index < 0 ? { folder: constants[field.id] ?? null } : index;
  });
}

export function missingColumn({ sourceName }: ForeignColumn, file: string, footer: Footer): SqlError {
  return new SqlError(SQLSTATE.undefinedColumn, `${file} has no column "${sourceName}", nor has any other file`, {
    detail: `Its columns are: ${footer.columns.map(({ name }) => name).join(", ")}.`,
    hint: "A column's column_name option gives its name in the file.",
  });
}
