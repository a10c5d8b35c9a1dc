import type { PgType } from "../../plan/type.ts";
import type { Settings, Value } from "../form.ts";
import { share } from "../sql.ts";
import { bytesOf, canOutputBinary, outputBinary } from "./binary-output.ts";
import { canOutputText, outputText } from "./output.ts";

type Format = "text" | "binary";

const NULL_FIELD = String.raw`'\xFF\xFF\xFF\xFF'::BLOB`;
const LENGTH_BYTES = 4;

/** When false, the host must convert the value's canonical text. */
export function canOutput(type: PgType, format: Format, settings: Settings): boolean {
  return format === "text" ? canOutputText(type, settings) : canOutputBinary(type);
}

/** The count of fields, then each after its length: the body of a DataRow, and a row of binary COPY. */
export function fieldsSql(values: readonly Value[], formats: readonly Format[], settings: Settings): string {
  const fields = values.map((value, index) => {
    const content = formats[index] === "binary" ? outputBinary(value) : `encode(${outputText(value, settings)})`;
    return share([content], (x) => `coalesce(${bytesOf(`octet_length(${x})`, "INTEGER")} || ${x}, ${NULL_FIELD})`);
  });
  return concatenate([bytesOf(String(values.length), "SMALLINT"), ...fields]);
}

/** A BLOB that holds one whole DataRow message. */
export function dataRowSql(values: readonly Value[], formats: readonly Format[], settings: Settings): string {
  return share(
    [fieldsSql(values, formats, settings)],
    (body) => `('D'::BLOB || ${bytesOf(`octet_length(${body}) + ${LENGTH_BYTES}`, "INTEGER")} || ${body})`,
  );
}

/** Balanced, so that a wide row is neither nested deeply nor copied once for each field. */
function concatenate(blobs: readonly string[]): string {
  const half = blobs.length >> 1;
  return half === 0 ? blobs[0] : `(${concatenate(blobs.slice(0, half))} || ${concatenate(blobs.slice(half))})`;
}
