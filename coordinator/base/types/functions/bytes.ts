import { duck, type DuckSql } from "../../../../proto/sql.ts";
import { cast } from "../sql.ts";
import { direct, type Functions } from "./definition.ts";

const ENCODINGS: ReadonlyMap<string, (bytes: DuckSql) => DuckSql> = new Map([
  ["hex", (bytes: DuckSql) => duck`lower(hex(${bytes}))`],
  // PostgreSQL ends a line after each 19 whole groups.
  ["base64", (bytes: DuckSql) => duck`regexp_replace(to_base64(${bytes}), '[^=]{76}', '\0' || chr(10), 'g')`],
]);

export const BYTE_FUNCTIONS: Functions = {
  "length(bytea)": direct((x) => cast(duck`octet_length(${x})`, "INTEGER")),
  "octet_length(bytea)": direct((x) => cast(duck`octet_length(${x})`, "INTEGER")),
  "byteacat(bytea,bytea)": direct((a, b) => duck`(${a} || ${b})`),
  "encode(bytea,text)": ([bytes, { constant }]) => ENCODINGS.get(constant ?? "")?.(bytes.sql),
  "convert_to(text,text)": ([text, { constant }]) =>
    /^utf-?8$/i.test(constant ?? "") ? duck`encode(${text.sql})` : undefined,
  "md5(bytea)": direct((x) => duck`md5(${x})`),
  "sha256(bytea)": direct((x) => duck`unhex(sha256(${x}))`),
  "gen_random_uuid()": () => duck`uuidv4()`,
};
