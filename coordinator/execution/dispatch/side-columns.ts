// What a scan takes from its stripes' side columns: numerics as DECIMALs, and parts of JSON documents.
import { numberPair, pathKey, ROOT_PATH, shownKey, sideColumn, sideField } from "../../../proto/side-columns.ts";
import { duck, withFacts } from "../../../proto/sql.ts";
import type { PlanNode } from "../../base/plan/physical.ts";
import { someScalar, type Column, type Scalar } from "../../base/plan/scalar.ts";
import type { Table } from "../../base/plan/table.ts";
import { partAt } from "../../base/types/containers/json-parts.ts";
import { decimalType, exactShape, plain, storedForm } from "../../base/types/form.ts";
import type { Form, Settings, Value } from "../../base/types/form.ts";
import { FIT_SETTING, share } from "../../base/types/index.ts";
import type { Stripe } from "../../context/storage.ts";
import { columnName } from "./sql/select.ts";
import type { Derivation, ScannedColumn } from "./stripes.ts";

/** A longer number leaves a sum no room. */
const MOST_DIGITS = 32;
/** Each stripe that lacks a path gets the SQL that parses for it. */
const MOST_PARSING_STRIPES = 32;

type Scanned = Readonly<{ table: Table; stripes: readonly Stripe[]; above: readonly PlanNode[]; settings: Settings }>;

/** The source's columns for one of a scan's, and the value that they give. */
export function readColumn(
  { id, type }: Column,
  attnum: number,
  scanned: Scanned,
): Readonly<{ columns: ScannedColumn[]; value: Value }> {
  const sql = columnName(id);
  const own = { name: sql.text, attnum, type };
  // Arithmetic on DECIMALs may overflow, and then the query must run again.
  const number = type.kind === "numeric" && scanned.settings[FIT_SETTING] ? asNumber(own, scanned) : undefined;
  if (number) return { columns: [{ ...own, derived: number }], value: { sql, form: number.form } };

  // A stripe that lacks a path may decline to parse for it, so the later runs do without.
  const paths =
    type.kind === "jsonb" && scanned.settings[FIT_SETTING] === "tentative" ? wantedPaths(attnum, scanned) : [];
  const parts = paths.map((path, at) => ({ ...own, name: `${own.name}_${at}`, derived: asPart(own, path) }));
  const named = parts.map(({ name, derived }) => withFacts(duck.identifier(name), derived.fromText(sql).facts));
  const sides = paths.length > 0 ? new Map(paths.map((path, at) => [path, named[at]])) : undefined;
  return { columns: [own, ...parts], value: { sql, form: storedForm(type), sides } };
}

function asNumber({ attnum, type }: ScannedColumn, { table, stripes }: Scanned): Derivation | undefined {
  if (type.typmod >= 0) return undefined;
  let [whole, leastScale, scale] = [1, Infinity, 0];
  for (const { columns, ranges, buffered } of stripes) {
    const stored = columns.get(attnum);
    const shown = stored && !buffered ? ranges[shownKey(stored)] : [];
    if (!shown) return undefined;
    const texts = stored
      ? (buffered?.map(({ cells }) => cells[Number(stored) - 1]) ?? ranges[stored] ?? [])
      : [table.columns.find((column) => column.attnum === attnum)!.missingValue];
    for (const text of texts) {
      if (!text) continue;
      const [, before, after = ""] = /^-?(\d+)(?:\.(\d+))?$/.exec(text) ?? [];
      if (!before) return undefined;
      whole = Math.max(whole, before.length);
      scale = Math.max(scale, after.length);
      leastScale = Math.min(leastScale, Number(shown[0] ?? after.length));
    }
  }
  if (whole + scale > MOST_DIGITS) return undefined;
  const shape = exactShape(whole, scale)!;
  const form: Form = { kind: leastScale < scale ? "mixedScale" : "decimal", type, ...shape };
  return form.kind === "decimal"
    ? { form, fromText: (text) => text, fromSide: (stored) => duck`${sideColumn(stored)}.number` }
    : { form, fromText: (text) => share([text], (x) => numberPair(x, decimalType(shape))), fromSide: sideColumn };
}

const keysOf = (path: string): string[] => path.split('"').filter((_, at) => at % 2 === 1);

function asPart({ type }: ScannedColumn, path: string): Derivation {
  const steps = keysOf(path).map((key) => ({ key }));
  return {
    form: storedForm(type),
    fromText: (text) => (path === ROOT_PATH ? text : partAt(plain(text, type), steps).sql),
    fromSide: (stored, ranges) =>
      pathKey(stored, path) in ranges ? duck`${sideColumn(stored)}.${sideField(path)}` : undefined,
  };
}

/** Those that most rows have beside them, and whose keys the operators above name somewhere. */
function wantedPaths(attnum: number, { stripes, above }: Scanned): string[] {
  const holders = new Map<string, Stripe[]>();
  for (const stripe of stripes) {
    const column = stripe.columns.get(attnum) ?? "";
    for (const key of Object.keys(stripe.ranges).filter((key) => key.startsWith(pathKey(column, ROOT_PATH)))) {
      const path = key.slice(column.length);
      (holders.get(path) ?? holders.set(path, []).get(path)!).push(stripe);
    }
  }
  const rowsIn = (some: readonly Stripe[]): number => some.reduce((sum, { rows }) => sum + rows, 0);
  const scalars = above.flatMap(scalarsOf);
  const isNamed = (key: string): boolean =>
    scalars.some((scalar) => someScalar(scalar, (part) => part.kind === "constant" && !!part.value?.includes(key)));
  return [...holders]
    .filter(([, some]) => 2 * rowsIn(some) >= rowsIn(stripes) && stripes.length - some.length <= MOST_PARSING_STRIPES)
    .map(([path]) => path)
    .filter((path) => keysOf(path).every(isNamed));
}

function scalarsOf(node: PlanNode): readonly Scalar[] {
  if (node.kind === "filter") return node.conditions;
  if (node.kind === "project") return node.computed.map(({ value }) => value);
  if (node.kind !== "aggregate" && node.kind !== "window") return [];
  return node.calls.flatMap(({ args, filter }) => (filter ? [...args, filter] : args));
}
