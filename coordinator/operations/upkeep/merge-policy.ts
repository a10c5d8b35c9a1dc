import type { Candidate } from "../../data/manifest/stripes.ts";

/** A stripe of this many rows scans about as fast as a larger one. */
const FULL_ROWS = 1_000_000;
/** Stripes below this all count as the same size. */
const TINY_ROWS = 2_000;
const FEWEST_SOURCES = 6;
const MOST_SOURCES = 256;
const MOST_DELETED_FRACTION = 0.2;
const MOST_DELETE_SETS = 32;

export function liveRows({ rows, deleted }: Candidate): number {
  return rows - deleted;
}

/**
 * Chooses groups of one segment's stripes, each to become one stripe. A stripe joins smaller ones only if together
 * they have half its rows, so a row is rewritten a logarithmic number of times. VACUUM is `thorough`.
 */
export function chooseMerges(stripes: readonly Candidate[], thorough: boolean): Candidate[][] {
  const isWorn = ({ rows, deleted, deleteSets }: Candidate): boolean =>
    thorough ? deleted > 0 : deleted > rows * MOST_DELETED_FRACTION || deleteSets > MOST_DELETE_SETS;
  // These go by themselves, since that takes no reading and no writer can overtake it.
  const dead = stripes.filter((stripe) => liveRows(stripe) === 0);
  const merges = dead.length > 0 ? [dead] : [];
  let group: Candidate[] = [];
  let total = 0;
  const close = (): void => {
    const isWorthIt = group.length >= (thorough ? 2 : FEWEST_SOURCES);
    merges.push(...(isWorthIt ? [group] : group.filter(isWorn).map((stripe) => [stripe])));
    group = [];
    total = 0;
  };
  for (const stripe of stripes.filter((each) => liveRows(each) > 0).toSorted((a, b) => liveRows(a) - liveRows(b))) {
    const rows = liveRows(stripe);
    const fits = rows < FULL_ROWS && (thorough || rows <= Math.max(TINY_ROWS, 2 * total));
    if (!fits || total >= 2 * FULL_ROWS || group.length >= MOST_SOURCES) close();
    group.push(stripe);
    total += rows;
  }
  close();
  return merges;
}
