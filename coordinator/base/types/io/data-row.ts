import { duck, type DuckSql } from "../../../../proto/sql.ts";
import type { PgType } from "../../plan/type.ts";
import type { Settings, Value } from "../form.ts";
import { canOutputBinary, outputBinary } from "./binary-output.ts";
import { canOutputText, outputText } from "./output.ts";

type Format = "text" | "binary";

/** When false, the host must convert the value's canonical text. */
export function canOutput(type: PgType, format: Format, settings: Settings): boolean {
  return format === "text" ? canOutputText(type, settings) : canOutputBinary(type);
}

/** SQL for a value as a client gets it: its text, or the hex digits of its binary form. */
export function outputField(
  value: Value,
  format: Format,
  settings: Settings,
): Readonly<{ sql: DuckSql; isHex: boolean }> {
  const isHex = format === "binary";
  return { sql: isHex ? duck`hex(${outputBinary(value)})` : outputText(value, settings), isHex };
}
