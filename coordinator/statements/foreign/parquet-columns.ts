// The columns that hold the values of all of a table's Parquet files.
import { pathSql } from "../../../engine/foreign/io/path-sql.ts";
import { folderValues } from "../../../engine/foreign/parquet/folders.ts";
import type { Footer } from "../../../engine/foreign/parquet/footer.ts";
import { describeSql, sourceColumns } from "../../../engine/foreign/parquet/schema.ts";
import { commonType, suggestedType, UNKNOWN } from "../../../engine/foreign/parquet/types.ts";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { COORDINATOR, type QueryNode } from "../../../proto/task.ts";
import type { Session } from "../../context/session.ts";
import type { OpenTable } from "../../data/foreign/open-table.ts";
import { footerOf, readEachFile } from "../../data/foreign/source-files.ts";
import { TypeGuess, type Found } from "./type-guess.ts";

export async function parquetColumns(session: Session, open: OpenTable): Promise<Found> {
  const types = new Map<string, string>();
  const folders = new Map<string, TypeGuess>();
  const query = session.services.cluster.open(session.current.queryId, session.current.signal);
  try {
    const files = readEachFile(session, open, async (batch) => ({ batch, footer: await footerOf(batch) }));
    for await (const { batch, footer } of files) {
      const own = await describe(query.on(COORDINATOR), batch.file, footer);
      for (const [name, type] of own) addColumn(types, own, name, type, batch.file);
      for (const [name, value] of folderValues(batch))
        folders.set(name, (folders.get(name) ?? new TypeGuess()).add(value));
    }
  } finally {
    await query.close();
  }
  for (const name of types.keys()) folders.delete(name.toLowerCase());
  return [
    ...[...types].map(([name, type]) => [name, type.replace(UNKNOWN, "text")] as const),
    ...[...folders].map(([name, guess]) => [name, guess.type] as const),
  ];
}

/** A name in another letter case is the same column, unless the file has both. */
function addColumn(types: Map<string, string>, own: Found, name: string, type: string, file: string): void {
  const isAlike = (other: string): boolean =>
    other.toLowerCase() === name.toLowerCase() && own.every(([twin]) => twin !== other);
  const known = types.has(name) ? name : ([...types.keys()].find(isAlike) ?? name);
  const before = types.get(known) ?? UNKNOWN;
  const common = commonType(before, type);
  if (common) return void types.set(known, common);
  throw new SqlError(
    SQLSTATE.datatypeMismatch,
    `column "${name}" is ${type} in ${file}, but ${before} in earlier files`,
    {
      hint: "Import the files apart, or declare the table's columns yourself.",
    },
  );
}

async function describe(node: QueryNode, file: string, footer: Footer): Promise<Found> {
  const path = await node.writeFile("footer.parquet", Buffer.concat([Buffer.from("PAR1"), footer.tail]));
  const { rows = [] } = await node.run({
    slice: 0,
    inputs: {},
    sql: describeSql(pathSql(path)),
    columns: ["column_name", "column_type", "arrow"].map((name) => ({ name, type: "VARCHAR" })),
    sink: { kind: "rows" },
    timeZone: "UTC",
    profile: false,
  });
  return sourceColumns(file, footer, rows).map(({ name, type }) => [name, suggestedType(type())]);
}
