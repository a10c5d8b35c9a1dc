import { quoteArrayElement } from "../../proto/array-element.ts";
import { SQLSTATE, type ErrorData } from "../../proto/errors.ts";
import type { TextChunk } from "../../proto/questions.ts";
import { formatFault } from "./faults.ts";
import { LF, TEXT, type Dialect } from "./text/dialect.ts";
import { NormalRows, type ParsedRows } from "./text/normal-rows.ts";
import { rowLocator } from "./text/parse.ts";
import type { Respeller } from "./text/spellings.ts";
import { encodingFault, isText } from "./text/utf8.ts";
import type { ForeignColumn } from "./wrapper.ts";

/** Cuts at every newline, since JSON has none inside a string. */
export const JSON_LINES: Dialect = { ...TEXT, delimiter: undefined, escape: undefined, newline: "LF" };

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\],:]/g;
export const NOT_AN_OBJECT = formatFault(
  "the line is not a JSON object",
  "The file must be an array of objects, or have one whole object on each line.",
);
const NO_KNOWN_KEY = formatFault(
  "none of the object's keys is a column",
  "A column's column_name option names its key.",
);
const NOT_TEXT = { code: SQLSTATE.untranslatableCharacter, message: "unsupported Unicode escape sequence" };

/** One object a line. Keys find their columns in any letter case, and a missing key is NULL. */
export function parseJsonLines(
  chunk: TextChunk,
  columns: readonly ForeignColumn[],
  encoding: string,
  respeller?: Respeller,
): ParsedRows {
  const { bytes } = chunk;
  const output = new NormalRows(bytes.length);
  const isAllText = isText(bytes);
  const starts: number[] = [];
  const ends: number[] = [];
  const faults = new Map<number, ErrorData>();
  for (let start = 0, end: number; start < bytes.length; start = end + 1) {
    end = bytes.indexOf(LF, start);
    if (end < 0) end = bytes.length;
    const line = bytes.toString("utf8", start, end);
    if (line.trim() === "") continue;
    ends.push(end);
    const ordinal = starts.push(start);
    const values =
      (isAllText ? undefined : encodingFault(bytes.subarray(start, end), { encoding })) ?? toRow(line, columns);
    const row = respeller && Array.isArray(values) ? respeller.row(values) : values;
    if ("length" in row) output.addRow(ordinal, row);
    else faults.set(ordinal, row);
  }
  return { bytes: output.bytes, count: starts.length, faults, locate: rowLocator(chunk, starts, ends) };
}

/** Each member's value as it is written, since JavaScript would round a long number. Undefined unless an object. */
export function membersOf(line: string): Map<string, string> | undefined {
  try {
    JSON.parse(line);
  } catch {
    return undefined;
  }
  if (!line.trimStart().startsWith("{")) return undefined;
  const members = new Map<string, string>();
  let depth = 0;
  let key: string | undefined;
  let valueStart = 0;
  for (const { 0: token, index } of line.matchAll(TOKEN)) {
    if (depth === 1 && key !== undefined && (token === "," || token === "}")) {
      members.set(key, line.slice(valueStart, index).trim());
      key = undefined;
    } else if (depth === 1 && token === ":") valueStart = index + 1;
    else if (depth === 1 && key === undefined && token[0] === '"') key = unquote(token);
    if (token === "{" || token === "[") depth++;
    if (token === "}" || token === "]") depth--;
  }
  return members;
}

function toRow(line: string, columns: readonly ForeignColumn[]): (string | null)[] | ErrorData {
  const members = membersOf(line);
  if (!members) return NOT_AN_OBJECT;
  let folded: Map<string, string> | undefined;
  const inAnyCase = (name: string): string | undefined => {
    const unclaimed = ([key]: [string, string]): boolean => !columns.some(({ sourceName }) => sourceName === key);
    folded ??= new Map([...members].filter(unclaimed).map(([key, value]) => [key.toLowerCase(), value]));
    return folded.get(name.toLowerCase());
  };
  const values = columns.map(({ sourceName }) => members.get(sourceName) ?? inAnyCase(sourceName));
  if (members.size > 0 && values.every((value) => value === undefined)) return NO_KNOWN_KEY;
  const row = values.map((value, index) => inputText(value ?? "null", columns[index].type));
  const isUnstorable = (text: string | null): boolean => text !== null && /\0|\p{Surrogate}/u.test(text);
  return line.includes("\\u") && row.some(isUnstorable) ? NOT_TEXT : row;
}

function inputText(json: string, type: string): string | null {
  if (json === "null") return null;
  if (type === "json" || type === "jsonb") return json;
  if (json[0] === '"') return unquote(json);
  return json[0] === "[" && /(^|\.)"?_/.test(type) ? arrayText(json) : json;
}

/** An array that holds objects stays JSON, which the column's type then refuses. */
function arrayText(json: string): string {
  if (json.match(TOKEN)!.includes("{")) return json;
  return json.replace(TOKEN, (token) => {
    if (token[0] === '"') return quoteArrayElement(unquote(token));
    return token === "[" ? "{" : token === "]" ? "}" : token;
  });
}

function unquote(token: string): string {
  return token.includes("\\") ? (JSON.parse(token) as string) : token.slice(1, -1);
}
