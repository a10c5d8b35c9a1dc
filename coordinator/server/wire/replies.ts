// The messages that only a server sends.
import type { Field, Format } from "../../base/wire/rows.ts";
import type { Encoding } from "../../../postgres/wire/encoding.ts";
import { cstring, frame, int16, int32, list } from "../../../postgres/wire/frames.ts";

export const PARSE_COMPLETE = frame("1");
export const BIND_COMPLETE = frame("2");
export const CLOSE_COMPLETE = frame("3");
export const PORTAL_SUSPENDED = frame("s");
export const EMPTY_QUERY = frame("I");
export const COPY_DONE = frame("c");

const NO_DATA = frame("n");

const formatCode = (format: Format | undefined): number => (format === "binary" ? 1 : 0);

export function rowDescription(
  fields: readonly Field[] | undefined,
  formats: readonly Format[],
  encoding: Encoding,
): Buffer {
  if (!fields) return NO_DATA;
  const describe = ({ name, tableOid, attnum, typeOid, typeSize, typmod }: Field, index: number): Buffer =>
    Buffer.concat([
      cstring(encoding.encode(name)),
      ...[int32(tableOid), int16(attnum), int32(typeOid), int16(typeSize), int32(typmod)],
      int16(formatCode(formats[index])),
    ]);
  return frame("T", list(fields, describe));
}

export function parameterDescription(types: readonly number[]): Buffer {
  return frame("t", list(types, int32));
}

export function commandComplete(tag: string): Buffer {
  return frame("C", cstring(tag));
}

export function readyForQuery(status: string): Buffer {
  return frame("Z", Buffer.from(status));
}

export function backendKeyData(pid: number, secret: Buffer): Buffer {
  return frame("K", int32(pid), secret);
}

export function negotiateProtocolVersion(version: number, unknownOptions: readonly string[]): Buffer {
  return frame("v", int32(version), int32(unknownOptions.length), ...unknownOptions.map(cstring));
}

export function copyResponse(direction: "in" | "out", format: Format, columns: number): Buffer {
  const codes = Array<number>(columns).fill(formatCode(format));
  return frame(direction === "in" ? "G" : "H", Buffer.of(formatCode(format)), list(codes, int16));
}
