// Chooses which joins of a graph enter the memo. The costs here only shortlist; the search decides, with motions.
import type { JoinGraph } from "../memo/join-graph.ts";
import { isSingle, overlaps, Partition, type InputSet } from "../memo/input-sets.ts";

/** Inputs that are already joined, and the inputs that a condition connects them to. */
type Part = Readonly<{ set: InputSet; neighbours: InputSet; halves?: readonly [Part, Part] }>;

/** The pairs of subsets that one dynamic program may weigh. */
const MAX_PAIRS = 3000;
/** About how many joins one graph offers to the search, and the fewest that a subset keeps. */
const MAX_OFFERED = 160;
const MIN_SPLITS = 2;
const BUILD_WEIGHT = 3;

/** Joins the pair with the least work and result first. */
export function orderGreedily(graph: JoinGraph, rule: string): void {
  const parts = singleParts(graph);
  while (parts.length > 1) mergeCheapest(graph, parts);
  enter(graph, parts[0], rule);
}

/**
 * Weighs every bushy tree without cross products. A graph with more than `threshold` inputs or too many trees is first
 * shrunk by greedy steps. Returns the number of pairs weighed.
 */
export function orderExhaustively(graph: JoinGraph, threshold: number, rule: string): number {
  const parts = singleParts(graph);
  while (parts.length > Math.max(threshold, 2)) mergeCheapest(graph, parts);
  let pairs = connectedPairs(parts);
  while (!pairs) {
    mergeCheapest(graph, parts);
    pairs = connectedPairs(parts);
  }

  const whole = 2 ** parts.length - 1;
  const sets: InputSet[] = [0n];
  for (const part of parts) sets.push(...sets.map((set) => set | part.set));
  const costs = new Float64Array(whole + 1).fill(Infinity);
  parts.forEach((_, index) => (costs[1 << index] = 0));
  const splits = new Map<number, { left: number; cost: number }[]>();
  for (const [left, right] of pairs) {
    if (costs[left] + costs[right] === Infinity || !graph.canJoin(sets[left], sets[right])) continue;
    const cost = costs[left] + costs[right] + joinWork(graph, sets[left], sets[right]);
    const union = left | right;
    costs[union] = Math.min(costs[union], cost);
    if (!splits.has(union)) splits.set(union, []);
    splits.get(union)?.push({ left, cost });
  }
  for (const list of splits.values()) list.sort((a, b) => a.cost - b.cost);

  const shortlist = (limit: number): Map<number, number[]> => {
    const kept = new Map<number, number[]>();
    const visit = (union: number): void => {
      if (kept.has(union)) return;
      const lefts = (splits.get(union) ?? []).slice(0, limit).map(({ left }) => left);
      for (const left of lefts) [left, union ^ left].forEach(visit);
      kept.set(union, lefts);
    };
    visit(whole);
    return kept;
  };
  let limit = parts.length;
  while (limit > MIN_SPLITS && [...shortlist(limit).values()].flat().length > MAX_OFFERED) limit--;
  for (const part of parts) enter(graph, part, rule);
  for (const [union, lefts] of shortlist(limit))
    for (const left of lefts) graph.join(sets[left], sets[union ^ left], rule);
  return pairs.length;
}

function joinWork(graph: JoinGraph, a: InputSet, b: InputSet): number {
  const [first, second] = [graph.sizes.rows(a), graph.sizes.rows(b)];
  return Math.max(first, second) + BUILD_WEIGHT * Math.min(first, second) + graph.sizes.rows(a | b);
}

function enter(graph: JoinGraph, { halves }: Part, rule: string): void {
  if (!halves) return;
  for (const half of halves) enter(graph, half, rule);
  graph.join(halves[0].set, halves[1].set, rule);
}

function singleParts(graph: JoinGraph): Part[] {
  const edges = [
    ...graph.classes.map((members) => members.reduce((union, { set }) => union | set, 0n)),
    ...graph.conditions.map(({ inputs }) => inputs),
    ...graph.inputs.flatMap(({ set, attachment }) => (attachment ? [set | attachment.after] : [])),
  ].filter((edge) => !isSingle(edge));

  // Inputs that nothing connects need a cross product, which is offered between the smallest of each component.
  const components = new Partition();
  for (const edge of edges) {
    const members = graph.inputs.flatMap(({ set }, index) => (overlaps(set, edge) ? [index] : []));
    for (const member of members) components.unite(members[0], member);
  }
  const smallest = new Map<number, InputSet>();
  graph.inputs.forEach(({ set, attachment }, index) => {
    const other = smallest.get(components.leader(index));
    const isSmaller = other === undefined || graph.sizes.rows(set) < graph.sizes.rows(other);
    if (!attachment && isSmaller) smallest.set(components.leader(index), set);
  });
  edges.push([...smallest.values()].reduce((union, set) => union | set, 0n));

  return graph.inputs.map(({ set }) => ({
    set,
    neighbours: edges.reduce((union, edge) => (overlaps(edge, set) ? union | edge : union), 0n),
  }));
}

function mergeCheapest(graph: JoinGraph, parts: Part[]): void {
  let best = { first: 0, second: 0, connected: false, score: Infinity };
  for (let first = 0; first < parts.length; first++) {
    for (let second = first + 1; second < parts.length; second++) {
      const [a, b] = [parts[first], parts[second]];
      const connected = overlaps(a.neighbours, b.set);
      if ((best.connected && !connected) || !graph.canJoin(a.set, b.set)) continue;
      const score = graph.sizes.rows(a.set | b.set);
      if (score < best.score || connected !== best.connected) best = { first, second, connected, score };
    }
  }
  const [b] = parts.splice(best.second, 1);
  const a = parts[best.first];
  parts[best.first] = { set: a.set | b.set, neighbours: a.neighbours | b.neighbours, halves: [a, b] };
}

/** Each pair of connected subsets of `parts` that a condition joins, smaller unions first; undefined if too many. */
function connectedPairs(parts: readonly Part[]): [number, number][] | undefined {
  const count = 2 ** parts.length;
  const adjacent = new Int32Array(count);
  const connected = new Uint8Array(count);
  parts.forEach((part, index) => {
    connected[1 << index] = 1;
    parts.forEach((other, at) => (adjacent[1 << index] |= overlaps(part.neighbours, other.set) ? 1 << at : 0));
  });
  const pairs: [number, number][] = [];
  for (let union = 1; union < count; union++) {
    const lowest = union & -union;
    const rest = union ^ lowest;
    adjacent[union] = adjacent[lowest] | adjacent[rest];
    for (let right = rest; right > 0; right = (right - 1) & rest) {
      const left = union ^ right;
      if (!connected[left] || !connected[right] || (adjacent[left] & right) === 0) continue;
      connected[union] = 1;
      if (pairs.push([left, right]) > MAX_PAIRS) return undefined;
    }
  }
  return pairs;
}
