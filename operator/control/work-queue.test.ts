import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { WorkQueue } from "./work-queue.ts";

const backoff = { firstMs: 100, longestMs: 400 };
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

beforeEach(() => void vi.useFakeTimers({ now: 0 }));
afterEach(() => void vi.useRealTimers());

test("events during a pass give one more pass after it, while other keys go ahead", async () => {
  const starts = [];
  const queue = new WorkQueue((key) => (starts.push(`${key}@${Date.now()}`), pause(1000)), backoff, expect.unreachable);
  queue.add("a");
  queue.add("a");
  await vi.advanceTimersByTimeAsync(100);
  for (const key of ["a", "b", "a"]) queue.add(key);
  await vi.runAllTimersAsync();
  expect(starts).toEqual(["a@50", "b@150", "a@1100"]);
});

test("failures are retried ever later, up to a limit, and a success resets the delay", async () => {
  const outcomes = ["fail", "fail", "fail", "fail", 1000, "fail", undefined];
  const starts = [];
  const work = async () => {
    starts.push(Date.now());
    const outcome = outcomes.shift();
    if (outcome === "fail") throw new Error("no");
    return outcome;
  };
  new WorkQueue(work, backoff, () => undefined).add("a");
  await vi.runAllTimersAsync();
  expect(starts).toEqual([50, 150, 350, 750, 1150, 2150, 2250]);
});
