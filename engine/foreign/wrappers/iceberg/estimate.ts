// What a table's manifests tell the optimizer.
import type { ColumnEstimate, Estimate, ForeignColumn } from "../../wrapper.ts";
import { readEntries, valueFor, type ContentFile, type Manifest, type ManifestReader } from "./manifests.ts";
import type { Field } from "./metadata.ts";
import { compare, fromBound, keepsOrder, toText, type Value } from "./values.ts";

/** Past these, planning reads only the manifest list, so that it costs no more than a selective scan. */
const MOST = { manifests: 32, bytes: 2 ** 19 };
/** The years 1 to 9999 in microseconds, and as days. */
const SHOWABLE = { timestamp: 253_402_300_799_999_999n, date: 2_932_896n };

export async function estimateFrom(
  reader: ManifestReader,
  all: readonly Manifest[],
  fields: readonly Field[],
  columns: readonly ForeignColumn[],
): Promise<Estimate> {
  const manifests = all.filter(({ content }) => !content);
  if (manifests.length > MOST.manifests || sum(manifests, (each) => each.manifest_length) > MOST.bytes) {
    const rows = sum(manifests, (each) => (each.added_rows_count ?? 0n) + (each.existing_rows_count ?? 0n));
    return { rows: rows || undefined, splits: manifests.length };
  }
  const entries = await Promise.all(manifests.map((manifest) => readEntries(reader, manifest)));
  const files = entries.flat().map(({ file }) => file);
  const rows = sum(files, (file) => file.record_count);
  return {
    rows,
    bytes: sum(files, (file) => file.file_size_in_bytes),
    splits: files.length,
    columns: fields.map((field, at) =>
      keepsOrder(field.type, columns[at]) ? describe(field, files, rows) : undefined,
    ),
  };
}

/** Manifests count no distinct values. A range of numbers bounds them, and so do files that hold one value each. */
function describe({ id, type }: Field, files: readonly ContentFile[], rows: number): ColumnEstimate | undefined {
  const ranges = files.flatMap((file) => {
    const [low, high] = [file.lower_bounds, file.upper_bounds].map((bounds) => fromBound(valueFor(bounds, id), type));
    return low === undefined || high === undefined ? [] : [[low, high]];
  });
  if (ranges.length === 0) return undefined;
  const ends: Value[] = ranges.flat().sort(compare);
  const [low, high] = [ends[0], ends.at(-1)!];
  const limit = type === "date" ? SHOWABLE.date : String(type).startsWith("time") ? SHOWABLE.timestamp : Infinity;
  if (typeof low === "bigint" && (-low > limit || (high as bigint) > limit)) return undefined;
  const isConstant = ranges.every(([first, last]) => compare(first, last) === 0);
  if (!isConstant && typeof low !== "bigint") return undefined;
  return {
    min: toText(low, type),
    max: toText(high, type),
    distinct: isConstant
      ? new Set(ends.map(String)).size
      : Math.min(rows, Number((high as bigint) - (low as bigint)) + 1),
    nullFraction: sum(files, (file) => valueFor(file.null_value_counts, id) ?? 0n) / Math.max(rows, 1),
  };
}

function sum<Item>(items: readonly Item[], count: (item: Item) => bigint): number {
  return Number(items.reduce((total, item) => total + count(item), 0n));
}
