// Streaming. Where each row of a table can go to the result by itself, the slices on its way run again and again, each time
// on the next portion of the table. What they join it with is computed once. A portion is stored and forwarded as any motion
// is, so nothing can deadlock, and whoever reads the result decides whether and when there is another.
import type { PlanNode } from "../../base/plan/physical.ts";
import { isVolatile } from "../../base/plan/scalar.ts";
import type { Stripe } from "../../context/storage.ts";
import { scalarsOf } from "../../planning/optimizer/memo/operators.ts";
import { allNodes, type NodeOf } from "./plan-walk.ts";
import { Rounds } from "./rounds.ts";

/** DuckDB reads no less. */
export const ROW_GROUP = 122_880;
const GROWTH = 8;
/** A smaller result is not worth the further statements. */
const LEAST_STREAMED_ROWS = 1_000_000;
/** On each segment. A portion is also larger than the hash tables that are built again for it. */
const USUAL_PORTION = 16 * ROW_GROUP;
const PORTION_PER_BUILT_ROW = 4;
/** How far the estimate of the rows that a LIMIT needs may be off. */
const MARGIN = 4;

/** How far one table has been sent along the path, which ends in its scan. Sizes count rows on each segment. */
export class Portions extends Rounds {
  readonly #most: number;
  #from = 0;
  #size: number;
  #total = 0;

  constructor(path: readonly PlanNode[], first: number, most: number) {
    super(path);
    this.#size = first;
    this.#most = most;
  }

  /** This round's part of the scan's stripes, which must be the same each time. */
  of(stripes: readonly Stripe[]): Stripe[] {
    const [from, to] = [this.#from, this.#from + this.#size];
    const passed = new Map<Stripe["segment"], number>();
    return stripes.flatMap((stripe) => {
      const start = passed.get(stripe.segment) ?? 0;
      const end = start + stripe.rows;
      passed.set(stripe.segment, end);
      this.#total = Math.max(this.#total, end);
      if (stripe.rows <= ROW_GROUP || !stripe.file) return from <= start && start < to ? [stripe] : [];
      if (end <= from || to <= start) return [];
      return from <= start && end <= to
        ? [stripe]
        : [{ ...stripe, part: { from: Math.max(from - start, 0), to: Math.min(to, end) - start } }];
    });
  }

  /** False when the table is used up. */
  override advance(): boolean {
    if (this.#from + this.#size >= this.#total) return false;
    this.#from += this.#size;
    this.#size = Math.min(this.#size * GROWTH, this.#most);
    return super.advance();
  }
}

/** For a gather whose rows have no order. `wanted` is how many a LIMIT needs. Undefined where one run is better. */
export function planPortions(gather: NodeOf<"motion">, segments: number, wanted?: number): Portions | undefined {
  const path = pathToScan(gather.inputs[0]);
  if (!path) return undefined;
  const scanned = path.at(-1)!.estimate.rows / segments;
  const returned = path.find(({ kind }) => kind !== "limit")!.estimate.rows;
  const built = path.reduce((sum, node) => sum + (node.kind === "join" ? rowsOnEach(node.inputs[1], segments) : 0), 0);
  const moves = path.some(({ kind }) => kind === "motion" || kind === "host");
  const most = Math.max(USUAL_PORTION, PORTION_PER_BUILT_ROW * built);
  // With no motion on the way, DuckDB stops at a LIMIT by itself, and the result is read while it is written.
  if (wanted === undefined ? returned < LEAST_STREAMED_ROWS : !moves) return undefined;
  const needed = wanted === undefined ? (moves ? built : most) : (MARGIN * wanted * scanned) / Math.max(1, returned);
  const first = Math.min(Math.ceil(Math.max(1, needed) / ROW_GROUP) * ROW_GROUP, Math.ceil(most));
  return 2 * first < scanned ? new Portions(path, first, Math.ceil(most)) : undefined;
}

function rowsOnEach({ estimate, distribution }: PlanNode, segments: number): number {
  return estimate.rows / (distribution.kind === "replicated" ? 1 : segments);
}

function pathToScan(top: PlanNode): PlanNode[] | undefined {
  const path = [top];
  for (let node = top; node.kind !== "scan"; path.push((node = node.inputs[0]))) {
    if (!takesRowsOneByOne(node)) return undefined;
  }
  return path;
}

function takesRowsOneByOne(node: PlanNode): boolean {
  switch (node.kind) {
    case "filter":
    case "project":
    case "expand":
    case "assert":
    case "securityBarrier":
    case "filterConsumer":
    case "motion":
      return true;
    case "host":
      return (node.mode === "perRow" || node.mode === "lateral") && !node.volatile;
    case "limit":
      return node.phase === "partial" && node.order.length === 0;
    case "join":
      return !node.buildLeft && node.type !== "right" && node.type !== "full" && isRepeatable(node.inputs[1]);
    default:
      return false;
  }
}

/** Whether the rows come out the same, at little cost, each time that a portion is joined with them. */
function isRepeatable(build: PlanNode): boolean {
  const isStable = (node: PlanNode): boolean =>
    ["motion", "filterProducer", "aggregate", "cteScan"].includes(node.kind) || isRescannable(node);
  const isCheap = (node: PlanNode): boolean =>
    ["motion", "filterProducer", "cteScan"].includes(node.kind) || (isRescannable(node) && node.inputs.every(isCheap));
  return isCheap(build) && allNodes(build).every((node) => isStable(node) && !scalarsOf(node).some(isVolatile));
}

function isRescannable(node: PlanNode): boolean {
  if (node.kind === "scan") return !node.sample;
  return ["filter", "project", "join", "values", "unionAll", "keepOwn", "filterConsumer"].includes(node.kind);
}
