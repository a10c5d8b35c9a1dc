// Values between UTF-8, in which handlers work, and a client's encoding.
import { isAscii } from "node:buffer";
import { unsupported } from "../../../proto/errors.ts";
import { type Field, type Format, dataRow, readCells } from "./rows.ts";
import { TYPES } from "../plan/type.ts";
import type { Encoding } from "../../../postgres/wire/encoding.ts";

const NAME_OID = 19;

/** These types have the same bytes in text and in binary format. */
export const TEXTUAL_TYPES: ReadonlySet<number> = new Set([
  TYPES.text.oid,
  TYPES.varchar.oid,
  TYPES.bpchar.oid,
  TYPES.json.oid,
  NAME_OID,
]);

const BUILT_IN_TYPES: ReadonlySet<number> = new Set(Object.values(TYPES).map(({ oid }) => oid));

export function transcodeRows(
  messages: Buffer,
  fields: readonly Field[],
  formats: readonly Format[],
  from: Encoding,
  to: Encoding,
): Buffer {
  if (!from.converts && !to.converts) return messages;
  const convert = (cell: Buffer | null, index: number): Buffer | null => {
    if (cell === null || isAscii(cell)) return cell;
    const { typeOid, name } = fields[index];
    const isText = formats[index] !== "binary" || TEXTUAL_TYPES.has(typeOid) || typeOid === TYPES.jsonb.oid;
    if (isText) return to.encode(from.decode(cell));
    if (BUILT_IN_TYPES.has(typeOid)) return cell;
    throw unsupported(`binary format for column "${name}" in a client encoding other than UTF8`);
  };
  return Buffer.concat(Array.from(readCells(messages), (cells) => dataRow(cells.map(convert))));
}
