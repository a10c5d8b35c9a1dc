// Beside a column of text, a stripe may keep columns that spare a scan the parsing. The text stays the truth.
import { duck, type DecimalType, type DuckSql } from "./sql.ts";

/** The path of a whole document, whose side column holds only its first character. */
export const ROOT_PATH = "$";

/** In the syntax of DuckDB's parser. Undefined for a key that it would read differently. */
export function jsonPath(steps: readonly (string | number)[]): string | undefined {
  if (steps.some((step) => typeof step === "string" && !/^[^"\\*\p{Cc}]+$/u.test(step))) return undefined;
  const spelled = steps.map((step) => (typeof step === "string" ? `."${step}"` : `[${step < 0 ? "#" : ""}${step}]`));
  return ROOT_PATH + spelled.join("");
}

/** How many digits follow the point in a number's text, which is a name. */
export const scaleOfText = (text: DuckSql): DuckSql =>
  duck`(strlen(${text}) - coalesce(nullif(strpos(${text}, '.'), 0), strlen(${text})))`;

/** A number's text, which is a name, as a DECIMAL and the scale that it is shown with. */
export const numberPair = (text: DuckSql, type: DecimalType): DuckSql =>
  duck`CASE WHEN ${text} IS NOT NULL THEN {number: ${text}::${type}, shown: ${scaleOfText(text)}::TINYINT} END`;

/** Whether a part that DuckDB's parser gave, a name, is as jsonb wrote it. Fractions, containers and escapes may not be. */
export const isAsWritten = (part: DuckSql): DuckSql =>
  duck`CASE WHEN prefix(${part}, '"') THEN NOT contains(${part}, '\u')
    WHEN ${part} < 'A' THEN NOT contains(${part}, '.') AND NOT contains(${part}, 'e')
    ELSE ${part} IN ('true', 'false', 'null') END`;

/** Stands for a part that the parser cannot vouch for. */
export const UNSURE: DuckSql = duck`'['`;

/** A numeric column's is a `numberPair`. A jsonb column's has a field for each path. */
export const sideColumn = (column: string): DuckSql => duck.identifier(`${column}_side`);

/** DuckDB ignores the case of a field's name. */
export const sideField = (path: string): DuckSql => duck.identifier(`p${Buffer.from(path).toString("hex")}`);

/** A stripe's ranges tell of its side columns under these keys: the shown scales, and each path with empty limits. */
export const shownKey = (column: string): string => `${column} shown`;
export const pathKey = (column: string, path: string): string => column + path;

/** With the first key, they also have the number of NULLs, as both limits, for each column that has any. */
export const NULLS_COUNTED = "nulls";
export const nullsKey = (column: string): string => `${column} nulls`;
