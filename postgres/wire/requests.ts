// The messages that a backend is sent, and the replies that need decoding.
import { quoteArrayElement } from "../../proto/array-element.ts";
import type { Encoding } from "./encoding.ts";
import { cstring, FieldReader, frame, int16, int32, list, nullable } from "./frames.ts";

export type Format = "text" | "binary";

/** A string is in text format, and a Buffer in binary format. */
export type Parameter = string | Buffer | null;

export type Field = Readonly<{
  name: string;
  tableOid: number;
  attnum: number;
  typeOid: number;
  typeSize: number;
  typmod: number;
}>;

/** Text, NULL, or a list that is sent as an array literal. */
export type HostValue = string | number | boolean | null | readonly (string | number | null)[];

export const PROTOCOL_3_0 = 3 << 16;

export const SYNC = frame("S");
export const FLUSH = frame("H");
export const DESCRIBE_STATEMENT = frame("D", cstring("S"));

export function startup(parameters: ReadonlyMap<string, string>): Buffer {
  return frame("\0", int32(PROTOCOL_3_0), ...[...parameters].flat().map(cstring), cstring("")).subarray(1);
}

export function simpleQuery(sql: Buffer): Buffer {
  return frame("Q", cstring(sql));
}

/** Statements are never named on the backend, where a user could deallocate or replace them. */
export function parse(sql: Buffer, parameterTypes: readonly number[] = []): Buffer {
  return frame("P", cstring(""), cstring(sql), list(parameterTypes, int32));
}

export function bind(
  portal: string,
  parameters: readonly Parameter[],
  formats: readonly Format[],
  encoding: Encoding,
): Buffer {
  return frame(
    "B",
    cstring(portal),
    cstring(""),
    list(parameters, (value) => int16(Buffer.isBuffer(value) ? 1 : 0)),
    list(parameters, (value) => nullable(typeof value === "string" ? encoding.encode(value) : value)),
    list(formats, (format) => int16(format === "binary" ? 1 : 0)),
  );
}

export function execute(portal = "", limit = Infinity): Buffer {
  return frame("E", cstring(portal), int32(limit === Infinity ? 0 : limit));
}

export function describePortal(portal: string): Buffer {
  return frame("D", cstring(`P${portal}`));
}

export function closePortal(portal: string): Buffer {
  return frame("C", cstring(`P${portal}`));
}

export function toText(value: HostValue): string | null {
  if (value === null) return null;
  if (typeof value !== "object") return String(value);
  const elements = value.map((element) => (element === null ? "NULL" : quoteArrayElement(String(element))));
  return `{${elements.join(",")}}`;
}

export function readFields(message: Buffer, encoding: Encoding): Field[] {
  const reader = new FieldReader(message);
  return reader.list(() => {
    const field = {
      name: encoding.decode(reader.cstring()),
      tableOid: reader.oid(),
      attnum: reader.int16(),
      typeOid: reader.oid(),
      typeSize: reader.int16(),
      typmod: reader.int32(),
    };
    reader.int16();
    return field;
  });
}

export function readParameterTypes(message: Buffer): number[] {
  const reader = new FieldReader(message);
  return reader.list(() => reader.oid());
}

export function readTag(message: Buffer): string {
  return new FieldReader(message).cstring().toString();
}
