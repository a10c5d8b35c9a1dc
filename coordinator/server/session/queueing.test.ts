import { expect, test } from "vitest";
import { chooseNext, type Claim } from "./queueing.ts";

const claim = (pool: string, more: Partial<Claim> = {}): Claim => ({
  ...{ role: pool, roleLimit: Infinity, groups: [], pool, hasOwnThreads: false, lane: "long", isIdle: false },
  ...more,
});
const next = (queue: Claim[], working: Claim[], places = 3) =>
  chooseNext(queue, working, { long: places, short: 1 }, ({ role }) => role === "holder")?.role;

test("a free place goes to a lock's holder, and else to the group that has the fewest", () => {
  const working = [claim("a"), claim("a"), claim("b")];
  expect(next([claim("a"), claim("b"), claim("b", { role: "later" })], working, 4)).toBe("b");
  expect(next([claim("b"), claim("a", { role: "holder" })], working, 4)).toBe("holder");
});

test("a group that fills every place shuts no other out", () => {
  expect(next([claim("a"), claim("default_group")], [claim("a")], 1)).toBe("default_group");
  expect(next([claim("default_group")], [claim("a"), claim("default_group")], 1)).toBeUndefined();
});

test("with no groups, the places are all there is", () => {
  expect(next([claim("admin_group")], [claim("default_group")], 1)).toBeUndefined();
});

test("a group with threads of its own has places of its own", () => {
  const own = claim("a", { hasOwnThreads: true });
  expect(next([own, claim("b")], [own, own, claim("b")], 2)).toBe("b");
  expect(next([own], [own, claim("b"), claim("b")], 2)).toBe("a");
});
