// A minidump holds all that the optimizer was given, so that its plan can be made again with no cluster.
import { z } from "zod";
import type { Plan } from "../../base/plan/physical.ts";
import type { Query } from "../../base/plan/relation.ts";
import type { Table } from "../../base/plan/table.ts";
import { optimize, type OptimizeOptions } from "./optimize.ts";

const FORMAT = 1;

const header = z.object({
  damsonMinidump: z.number(),
  segments: z.int().positive(),
  settings: z.record(z.string(), z.string()),
  tables: z.array(z.looseObject({})),
  query: z.looseObject({ root: z.looseObject({}) }),
});

/** Leaves out the descriptions of foreign sources, which may hold credentials and which the optimizer never reads. */
export function writeMinidump(query: Query, { segments, settings }: OptimizeOptions): string {
  const tables = new Map<Table, number>();
  const compact = JSON.stringify(query, (key, value) => {
    if (key === "foreign") return { ...value, source: null };
    if (key !== "table" || typeof value !== "object") return value;
    if (!tables.has(value)) tables.set(value, tables.size);
    return tables.get(value);
  });
  return JSON.stringify({
    damsonMinidump: FORMAT,
    segments,
    settings,
    tables: [...tables.keys()],
    query: JSON.parse(compact),
  });
}

export function replayMinidump(
  text: string,
  changed: OptimizeOptions["settings"],
  trace?: OptimizeOptions["trace"],
): Plan {
  const { damsonMinidump, segments, settings, tables, query } = parseHeader(text);
  if (damsonMinidump !== FORMAT)
    throw new Error(`the minidump has format ${damsonMinidump}, and this version reads ${FORMAT}`);
  const restored: Query = JSON.parse(JSON.stringify(query), (key, value) =>
    key === "table" && typeof value === "number" ? tables[value] : value,
  );
  return optimize(restored, { segments, settings: { ...settings, ...changed }, trace });
}

function parseHeader(text: string): z.infer<typeof header> {
  try {
    return header.parse(JSON.parse(text.trimStart()));
  } catch (cause) {
    throw new Error("the file is not a Damson minidump, or is cut short", { cause });
  }
}
