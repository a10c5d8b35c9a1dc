import { expect, test } from "vitest";
import type { MemberReport, Roster } from "../proto/succession.ts";
import { nextRoster, type Sighting } from "./next-roster.ts";

const NOW = 1_000_000;
const ready: Roster = {
  version: 5,
  term: 1,
  leader: 0,
  hasServed: true,
  standby: "a",
  isStandbyReady: true,
  handover: "",
};
const joining = { ...ready, isStandbyReady: false };
const alone = { ...joining, standby: "" };
const LOST: Sighting = { isLost: true };
const QUIET: Sighting = { isLost: false };

function says(roster: Roster | undefined, more: Partial<MemberReport>): Sighting {
  const flags = { hasCatalog: true, isSynchronous: false, isStalled: false, isQuiet: false };
  return {
    isLost: false,
    report: { roster, role: "leading", failure: "", copy: "", follower: "", lagBytes: 0, ...flags, ...more },
  };
}
const following = (copy: string, roster = ready) => says(roster, { role: "following", copy });
const next = (roster: Roster | undefined, first: Sighting, second: Sighting, mayHandOver = false) =>
  nextRoster(roster, [first, second], { mayHandOver, now: NOW });

test("a standby becomes ready in two steps, each on the leader's word about the present roster", () => {
  expect(next(alone, says(alone, { follower: "a" }), following("a"))).toEqual({ ...joining, version: 6 });
  expect(next(alone, says(alone, { follower: "a" }), following("b"))).toBe(alone);
  expect(next(joining, says({ ...joining, version: 3 }, { isSynchronous: true }), following("a"))).toBe(joining);
  expect(next(joining, says(joining, { isSynchronous: true }), following("a"))).toEqual({ ...ready, version: 6 });
});

test.each([
  ["is lost", LOST],
  ["cannot start", says(ready, { role: "failed" })],
  ["starts from a folder that its standby cannot follow", says(ready, { role: "starting", isStalled: true })],
])("a leader that %s is succeeded by the ready copy, and by no other", (_how, leader) => {
  expect(next(ready, leader, following("a"))).toEqual({ ...alone, version: 6, term: 2, leader: 1 });
  for (const other of [following("b"), following(""), QUIET, LOST]) expect(next(ready, leader, other)?.leader).toBe(0);
  expect(next(joining, leader, following("a"))?.leader).toBe(0);
});

test("a standby is given up only while the leader answers", () => {
  for (const other of [LOST, following("")]) {
    expect(next(ready, says(ready, {}), other)).toEqual({ ...alone, version: 6 });
    for (const leader of [LOST, QUIET, says(ready, { role: "failed" })]) expect(next(ready, leader, other)).toBe(ready);
  }
  expect(next(ready, says(ready, { isStalled: true }), following("a"))).toEqual({ ...alone, version: 6 });
  expect(next(ready, says(ready, {}), QUIET)).toBe(ready);
});

test("a planned switch waits for the leader's transactions, and then for its end", () => {
  const asked = next(ready, says(ready, {}), following("a"), true)!;
  expect(next(asked, says(asked, {}), following("a"), true)).toBe(asked);
  const diverted = next(asked, says(asked, { isQuiet: true }), following("a"))!;
  expect(next(diverted, says(diverted, {}), following("a"))).toMatchObject({ handover: "diverted", leader: 0 });
  expect(next(diverted, says(diverted, { role: "retired" }), following("a"))).toMatchObject({
    handover: "",
    leader: 1,
  });
  expect(next(diverted, says(diverted, { role: "retired" }), LOST)).toMatchObject({ handover: "", leader: 0 });
});

test("a lost or outdated record is made again from what both members know", () => {
  const promoted = { ...alone, version: 6, term: 2, leader: 1 };
  expect(next(undefined, says(ready, {}), LOST)).toBeUndefined();
  for (const record of [undefined, ready]) {
    expect(next(record, says(ready, {}), says(promoted, {}))).toEqual({ ...promoted, version: NOW });
  }
  const empty = says(undefined, { role: "waiting", hasCatalog: false });
  expect(next(undefined, empty, LOST)).toBeUndefined();
  expect(next(undefined, empty, empty)).toMatchObject({ leader: 0, hasServed: false });
  // The first has since run by itself, so what the second has is stale.
  expect(next(undefined, says(undefined, { role: "waiting" }), following("a"))).toEqual({
    ...alone,
    version: NOW,
    term: 2,
  });
});
