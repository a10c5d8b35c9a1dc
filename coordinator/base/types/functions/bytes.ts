import { cast } from "../sql.ts";
import { direct, type Functions } from "./definition.ts";

const ENCODINGS: ReadonlyMap<string, (bytes: string) => string> = new Map([
  ["hex", (bytes: string) => `lower(hex(${bytes}))`],
  // PostgreSQL ends a line after each 19 whole groups.
  ["base64", (bytes: string) => `regexp_replace(to_base64(${bytes}), '[^=]{76}', '\\0' || chr(10), 'g')`],
]);

export const BYTE_FUNCTIONS: Functions = {
  "length(bytea)": direct((x) => cast(`octet_length(${x})`, "INTEGER")),
  "octet_length(bytea)": direct((x) => cast(`octet_length(${x})`, "INTEGER")),
  "byteacat(bytea,bytea)": direct((a, b) => `(${a} || ${b})`),
  "encode(bytea,text)": ([bytes, { constant }]) => ENCODINGS.get(constant ?? "")?.(bytes.sql),
  "md5(bytea)": direct((x) => `md5(${x})`),
  "sha256(bytea)": direct((x) => `unhex(sha256(${x}))`),
  "gen_random_uuid()": () => "uuidv4()",
};
