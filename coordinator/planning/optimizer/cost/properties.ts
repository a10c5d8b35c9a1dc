// Physical properties: where a plan's rows are and in what order, and what a parent asks of both.
import type { PhysicalOperator, JoinKey } from "../../../base/plan/physical.ts";
import type { Column, SortKey } from "../../../base/plan/scalar.ts";
import type { Expression, Group, Hashing } from "../memo/memo.ts";

export type Locus = Readonly<
  /** `oneSegment` rows come from a slice that must run on one segment alone, though its inputs are on all. */
  | { kind: "singleton" | "replicated" | "anywhere" | "oneSegment" }
  | {
      /** Each row is on exactly one segment. */
      kind: "partitioned";
      hashing?: Hashing;
      /** A column that holds the number of the segment that the row is on. */
      home?: Column;
      /** The fraction of the rows on the fullest segment. */
      share: number;
    }
>;

export type Placement = Readonly<
  | { kind: "any" | "singleton" | "replicated" | "partitioned" }
  /** All rows on one segment, with no motion to get them there. */
  | { kind: "oneSegment" }
  /** Partitioned, and not all on one segment. */
  | { kind: "even" }
  /** Moved to the one segment that writes for all. */
  | { kind: "writer" }
  | ({ kind: "hashed" } & Hashing)
  | { kind: "home"; column: Column }
>;

export type Requirement = Placement & Readonly<{ order?: readonly SortKey[] }>;

/** A physical plan for a group. Costs are in milliseconds on the busiest node. */
export type Candidate = Readonly<{
  operator: PhysicalOperator;
  group: Group;
  inputs: readonly Candidate[];
  locus: Locus;
  order?: readonly SortKey[];
  /** Of the whole plan. */
  cost: number;
  /** The part of this operator's own cost that would shrink with its rows. */
  rowCost: number;
  filter?: RuntimeFilter;
  /** What was implemented, unless this is an enforcer, and by which rule. */
  expression?: Expression;
  implementation: string;
}>;

export const ANY: Requirement = { kind: "any" };
export const PARTITIONED: Requirement = { kind: "partitioned" };
export const SINGLETON = { kind: "singleton" } as const;
export const REPLICATED = { kind: "replicated" } as const;
export const ONE_SEGMENT = { kind: "oneSegment" } as const;
export const ANYWHERE: Locus = { kind: "anywhere" };

export function hashed({ keys, segments }: Hashing): Requirement {
  return { kind: "hashed", keys, segments };
}

export function hashingOf(where: Locus | Requirement): Hashing | undefined {
  return where.kind === "hashed" ? where : "hashing" in where ? where.hashing : undefined;
}

/** Whether a plan whose rows are partitioned could meet the requirement. */
export function acceptsPartitioned({ kind }: Requirement): boolean {
  return kind === "any" || kind === "partitioned" || kind === "hashed" || kind === "even" || kind === "home";
}

export function shareOf(locus: Locus): number {
  return locus.kind === "partitioned" ? locus.share : 1;
}

/** Where an operator runs that could give each segment a different answer for the same rows. */
export function computedOnce(locus: Locus): Locus {
  return locus.kind === "replicated" ? ONE_SEGMENT : locus.kind === "anywhere" ? SINGLETON : locus;
}

/** Where the result is when every input is whole in one place. */
export function wholeLocus(inputs: readonly Locus[]): Locus {
  const has = (kind: Locus["kind"]): boolean => inputs.some((locus) => locus.kind === kind);
  return has("singleton") ? SINGLETON : has("oneSegment") ? ONE_SEGMENT : has("replicated") ? REPLICATED : ANYWHERE;
}

export function isPlaced(locus: Locus, required: Placement, group: Group, segments: number): boolean {
  switch (required.kind) {
    case "any":
      return true;
    case "singleton":
    case "replicated":
      return locus.kind === required.kind || locus.kind === "anywhere";
    case "oneSegment":
      return locus.kind !== "singleton" && locus.kind !== "partitioned";
    case "writer":
      return false;
    case "partitioned":
      return locus.kind === "partitioned";
    case "even":
      return locus.kind === "partitioned" && (segments === 1 || locus.share < 1);
    case "home":
      return locus.kind === "partitioned" && !!locus.home && group.equivalences.same(locus.home, required.column);
    case "hashed": {
      if (locus.kind !== "partitioned") return false;
      if (segments === 1) return true;
      const { hashing } = locus;
      return (
        hashing?.segments === required.segments &&
        hashing.keys.length === required.keys.length &&
        hashing.keys.every((key, index) => group.equivalences.same(key, required.keys[index]))
      );
    }
  }
}

export function isOrdered(order: readonly SortKey[] = [], required: readonly SortKey[] = []): boolean {
  return required.every((key, index) => {
    const own: SortKey | undefined = order[index];
    return own?.column.id === key.column.id && own.descending === key.descending && own.nullsFirst === key.nullsFirst;
  });
}

/** The same requirement on an input that passes its rows up, or undefined if the input lacks the columns. */
export function passDown(required: Requirement, group: Group, input: Group): Requirement | undefined {
  if (required.kind === "hashed") {
    const keys = group.equivalences.translate(required.keys, input.output);
    return keys && hashed({ keys, segments: required.segments });
  }
  if (required.kind === "home") {
    const columns = group.equivalences.translate([required.column], input.output);
    return columns && { kind: "home", column: columns[0] };
  }
  return required.kind === "writer" ? undefined : required.order ? { kind: required.kind } : required;
}

/** Equal for requirements that the same plans of a group meet. */
export function requirementKey(required: Requirement, group: Group): string {
  let key: string = required.kind;
  if (required.kind === "home") key += ` #${required.column.id}`;
  if (required.kind === "hashed") {
    key += ` ${required.keys.map((column) => `#${group.equivalences.leader(column)}`).join()}/${required.segments}`;
  }
  for (const { column, descending, nullsFirst } of required.order ?? []) {
    key += ` by #${column.id}${descending ? " desc" : ""}${nullsFirst ? " nulls first" : ""}`;
  }
  return key;
}

/** A filter's way from an operator to its consumers. */
export type Route = Readonly<{
  keys: readonly Column[];
  /** For each input, the rest of the way. Absent where the consumer goes right above this operator. */
  below?: readonly (Route | undefined)[];
  /** Milliseconds saved here and below, less the cost of checking rows. */
  saving: number;
  /** Whether some consumer lets a scan skip partitions or outside data. */
  prunes: boolean;
}>;

export type RuntimeFilter = Readonly<{
  /** The input that is filtered. The other one produces the filter. */
  probe: number;
  keys: readonly JoinKey[];
  /** The fraction of rows that are expected to pass. */
  passed: number;
  route: Route;
  /** What the plan saves by it. */
  gain: number;
}>;
