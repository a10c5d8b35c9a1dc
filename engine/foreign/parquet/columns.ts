// Where in a file, or in its folders' names, each of a table's columns is.
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import type { FileBatch, ForeignColumn } from "../wrapper.ts";
import { folderValues } from "./folders.ts";
import type { Footer } from "./footer.ts";

/** A column of the file by its index, a folder's value, or nowhere. */
export type Place = number | Readonly<{ folder: string | null }> | undefined;

/** An exact name wins over one in another letter case, and the file's own column over a folder. */
export function placeColumns(columns: readonly ForeignColumn[], batch: FileBatch, footer: Footer): Place[] {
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

export function missingColumn({ sourceName }: ForeignColumn, file: string, footer: Footer): SqlError {
  return new SqlError(SQLSTATE.undefinedColumn, `${file} has no column "${sourceName}", nor has any other file`, {
    detail: `Its columns are: ${footer.columns.map(({ name }) => name).join(", ")}.`,
    hint: "A column's column_name option gives its name in the file.",
  });
}
