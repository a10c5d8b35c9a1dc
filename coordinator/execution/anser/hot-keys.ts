// Redistribution sends all rows with one key to one segment. A hot key's probe rows go to any segment instead, and its
// few build rows to all.
import { duck } from "../../../proto/sql.ts";
import type { MotionTarget } from "../../base/plan/physical.ts";
import { hasHashAmong, segmentOf } from "../../base/types/index.ts";
import type { Dispatcher } from "../dispatch/dispatcher.ts";
import { sourcesOn, spoolInput, type Spool } from "../dispatch/input.ts";
import type { NodeOf } from "../dispatch/plan-walk.ts";
import { engineColumns, render, valueOf } from "../dispatch/sql/select.ts";
import { sampleKeys } from "./sample.ts";
import type { SwitchableJoin } from "./switchable-joins.ts";

type Hashed = Extract<MotionTarget, { kind: "hash" }>;

/** A key is hot if it alone would give its segment this fraction of a fair share. */
const HOT_SHARE = 0.5;

/** Gives the probe side's motion as it is to run, once `built` has what that needs. */
export async function withHotKeysSpread(
  dispatcher: Dispatcher,
  { join, build }: SwitchableJoin,
  probe: NodeOf<"motion">,
  built: Spool,
): Promise<NodeOf<"motion">> {
  const { allSegments, context } = dispatcher;
  const target = probe.target as Hashed;
  // A segment with no build rows may have been told that it has no work.
  const isEverywhere = target.segments === allSegments.length && built.holders.size === allSegments.length;
  if (!isEverywhere || context.settings.optimizer_penalize_skew === "off") return probe;
  let [rows] = probe.inputs;
  while (rows.kind === "filterConsumer") [rows] = rows.inputs;
  const sample = await sampleKeys(dispatcher, rows, allSegments, target.keys);
  const least = duck`(SELECT count(*) FROM sampled) * ${HOT_SHARE} / ${allSegments.length}`;
  const found = await sample?.ask(
    duck`SELECT string_agg(hash, ',') FROM (SELECT hash FROM sampled GROUP BY hash HAVING count(*) >= ${least})`,
  );
  if (!found) return probe;
  const hot = found.split(",").map(BigInt);
  await copyEverywhere(dispatcher, built, build.target as Hashed, hot);
  dispatcher.measurements.add(join.id, { details: { "Hot Keys Spread": hot.length } });
  return { ...probe, target: { ...target, hot } };
}

async function copyEverywhere(
  dispatcher: Dispatcher,
  built: Spool,
  { keys, segments }: Hashed,
  hot: readonly bigint[],
): Promise<void> {
  const input = spoolInput(built);
  const values = keys.map(({ id }) => valueOf(input.select, id));
  const isHot = hasHashAmong(values, hot);
  const copies = dispatcher.allSegments.map((node) => {
    // Other segments' copies may have arrived already.
    const sql = render({ ...input.select, where: [isHot, duck`${segmentOf(values, segments)} = ${node}`] });
    const targets = dispatcher.allSegments.filter((other) => other !== node);
    const sink = { kind: "spool", spool: built.name, targets, routed: false } as const;
    return dispatcher.task(node, { sql, inputs: sourcesOn(input, node), columns: engineColumns(built.forms), sink });
  });
  await Promise.all(copies);
}
