import { describe, expect, it } from "vitest";
import { chooseMerges, liveRows } from "./merge-policy.ts";
import type { Candidate } from "../../data/manifest/stripes.ts";

let ids = 0;
const stripe = (rows: number, deleted = 0, deleteSets = Math.sign(deleted)) => ({
  id: ids++,
  rows,
  deleted,
  deleteSets,
});
const sizes = (stripes: Candidate[], thorough = false) =>
  chooseMerges(stripes, thorough).map((group) => group.map(liveRows));

describe("chooseMerges", () => {
  it("merges many small stripes and spares a large neighbour", () => {
    expect(sizes([stripe(500_000), ...[1, 2, 3, 4, 5, 6].map((rows) => stripe(rows))])).toEqual([[1, 2, 3, 4, 5, 6]]);
  });

  it("leaves a few stripes and a few deletes to VACUUM", () => {
    const stripes = [stripe(1), stripe(9), stripe(5_000_000, 10), stripe(6_000_000)];
    expect(sizes(stripes)).toEqual([]);
    expect(sizes(stripes, true)).toEqual([[1, 9], [4_999_990]]);
  });

  it("rewrites a stripe with many deletes, and drops a dead one apart", () => {
    expect(sizes([stripe(100_000, 30_000), stripe(4, 4), stripe(9_000_000, 40, 40)])).toEqual([
      [0],
      [70_000],
      [8_999_960],
    ]);
  });

  it.each([1, 3_000, 40_000])("keeps stripes few and rewrites little under a stream of %i-row inserts", (rows) => {
    let stripes: Candidate[] = [];
    let rewritten = 0;
    for (let inserts = 0; inserts < 2_000; inserts++) {
      stripes.push(stripe(rows));
      for (const group of chooseMerges(stripes, false)) {
        const total = group.reduce((sum, each) => sum + each.rows, 0);
        rewritten += total;
        stripes = [...stripes.filter((each) => !group.includes(each)), stripe(total)];
      }
    }
    expect(stripes.filter((each) => each.rows < 1_000_000).length).toBeLessThan(25);
    if (rows > 1) expect(rewritten).toBeLessThan(8 * 2_000 * rows);
  });
});
