// Output that the segments cannot produce exactly, such as a rare type's binary form, comes from the host.
import type { WithHost } from "../../context/host/host.ts";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { pg } from "../../../proto/sql.ts";
import { fromTextSql, isReadable } from "../../base/host-sql/scalar-sql.ts";
import { type Row, type Format, dataRow } from "../../base/wire/rows.ts";
import type { PgType } from "../../base/plan/type.ts";
import { decodeTextRows } from "./text-rows.ts";
import { binarySenderOf } from "../../data/catalog/types.ts";

const BATCH_ROWS = 5_000;

/** Turns the messages of `encodeTextRow` into DataRow messages. */
export async function* outputOnHost(
  session: WithHost,
  types: readonly PgType[],
  formats: readonly Format[],
  messages: AsyncIterable<Buffer>,
): AsyncIterable<Buffer> {
  const items = await Promise.all(
    types.map(async (type, at) => {
      const { oid, sqlName } = type;
      const text = pg`(texts OPERATOR(pg_catalog.->>) ${at})`;
      const value = isReadable(type) ? fromTextSql(text, type) : pg`${text}::${sqlName}`;
      if (formats[at] === "text") return value;
      const found = await binarySenderOf(session, oid);
      if (!found)
        throw new SqlError(SQLSTATE.undefinedFunction, `no binary output function available for type ${sqlName}`);
      return pg`pg_catalog.encode(${found}(${value}), 'hex')`;
    }),
  );
  const sql = pg`SELECT ${items} FROM pg_catalog.json_array_elements($1::pg_catalog.json) AS given(texts)`;
  const encoded = (row: Row): (string | Buffer | null)[] =>
    row.map((text, at) => (text !== null && formats[at] === "binary" ? Buffer.from(text, "hex") : text));
  for await (const batch of decodeTextRows(messages, BATCH_ROWS)) {
    const { rows } = await session.host.query(sql, [JSON.stringify(batch)]);
    yield Buffer.concat(rows.map((row) => dataRow(encoded(row))));
  }
}
