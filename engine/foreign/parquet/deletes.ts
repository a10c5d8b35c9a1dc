// Leaves out of a data file the rows that a table format's delete files name.
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { duck, type DuckSql } from "../../../proto/sql.ts";
import { pathSql } from "../io/path-sql.ts";
import type { ScanState } from "../scan-state.ts";
import type { DeleteFile, FileIdentity } from "../wrapper.ts";
import { indexOfField } from "./field-ids.ts";
import type { Footer } from "./footer.ts";
import { LocalCopy } from "./local-copy.ts";
import { readRowGroups } from "./row-groups.ts";
import { describeSql, type SourceColumn } from "./schema.ts";

export const ROW_NUMBER = "file_row_number";

/** `joins` follow the data file, named `parquet`, in a FROM clause. They read these `chunks` of it. */
export type Deletes = Readonly<{ joins: DuckSql; chunks: readonly number[] }>;

export async function joinDeletes(
  scan: ScanState,
  { path, constants, deletes }: FileIdentity,
  footer: Footer,
  columns: readonly SourceColumn[],
): Promise<Deletes> {
  const groups = new Map<string, Readonly<{ fields: DeleteFile["equalFields"]; selects: DuckSql[] }>>();
  for (const file of deletes) {
    const key = String(file.equalFields?.map(({ id }) => id));
    if (!groups.has(key)) groups.set(key, { fields: file.equalFields, selects: [] });
    groups.get(key)!.selects.push(await selectFrom(scan, file));
  }
  const chunks: number[] = [];
  const joins = [...groups.values()].map(({ fields, selects }, group) => {
    const [rows, name] = [duck`(${duck.join(selects, " UNION ALL ")})`, duck`deleted${group}`];
    if (!fields) {
      const positions = duck`(SELECT pos FROM ${rows} WHERE file_path = ${duck.literal(path)})`;
      return duck`ANTI JOIN ${positions} AS ${name} ON parquet.${ROW_NUMBER} = ${name}.pos`;
    }
    const tests = fields.map((field, at) => {
      const column = columns[indexOfField(field, footer.columns)] as SourceColumn | undefined;
      chunks.push(...(column?.chunks ?? []));
      const constant = constants[field.id] === undefined ? duck`NULL` : duck.literal(constants[field.id]!);
      return duck`${column ? duck`parquet.${duck.identifier(column.engineName)}` : constant} IS NOT DISTINCT FROM ${name}.key${at}`;
    });
    return duck`ANTI JOIN ${rows} AS ${name} ON ${duck.join(tests, " AND ")}`;
  });
  return { joins: duck.join(joins, " "), chunks };
}

function selectFrom(scan: ScanState, file: DeleteFile): Promise<DuckSql> {
  const known = scan.deleteFiles;
  if (!known.has(file.file)) known.set(file.file, fetchFile(scan, file));
  return known.get(file.file)!;
}

async function fetchFile(scan: ScanState, file: DeleteFile): Promise<DuckSql> {
  const copy = new LocalCopy(file, scan);
  const footer = await copy.readFooter();
  await copy.start(footer);
  const chunks = [...footer.columns.flatMap(({ leaves }) => leaves).keys()];
  await copy.fetch((await readRowGroups(scan, pathSql(copy.path), chunks, [])).flatMap(({ ranges }) => ranges));
  const rows = duck`read_parquet(${pathSql(copy.path)}, hive_partitioning = false, can_have_nan = true)`;
  if (!file.equalFields) return duck`SELECT file_path, pos FROM ${rows}`;
  const described = await scan.inspect(describeSql(pathSql(copy.path)));
  const keys = file.equalFields.map((field, at) => {
    const name = described[indexOfField(field, footer.columns)]?.[0] as string | undefined;
    if (name !== undefined) return duck`${duck.identifier(name)} AS key${at}`;
    throw new SqlError(SQLSTATE.dataException, `the delete file ${file.file} lacks its column "${field.name}"`);
  });
  return duck`SELECT ${keys} FROM ${rows}`;
}
