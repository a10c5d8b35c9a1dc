import { expect, it } from "vitest";
import { TYPES } from "../../base/plan/type.ts";
import { summarize } from "./summarize.ts";

const [TABLE_ROWS, SAMPLED] = [5_000_000, 20_000];

/** A fixed sequence that looks random. */
function draws(): number[] {
  let state = 1;
  return Array.from({ length: SAMPLED }, () => (state = (state * 48_271) % 2_147_483_647));
}

it.each([
  ["all equally common", 200_000, (n: number) => n % 200_000],
  ["few", 50, (n: number) => n % 50],
  ["all different", TABLE_ROWS, (n: number) => n],
  ["rare beside one that three rows in four have", 200_000, (n: number) => (n % 4 > 0 ? -1 : (n >> 2) % 200_000)],
])("counts values that are %s", (_, truth, valueOf) => {
  const values = draws().map(valueOf).map(String);
  const { distinct } = summarize({ values, unseen: 0, nulls: 0, width: 4 }, TYPES.int4, TABLE_ROWS);
  expect(distinct / truth).toBeGreaterThan(0.7);
  expect(distinct / truth).toBeLessThan(1.3);
});
