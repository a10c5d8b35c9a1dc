import { ApiException } from "@kubernetes/client-node";
import { pino } from "pino";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Leadership } from "./leadership.ts";

// Fake timers do not reach node:timers/promises.
vi.mock("node:timers/promises", () => ({ setTimeout: (delay) => new Promise((done) => setTimeout(done, delay)) }));

let stored;
let log;

/** A contender, with an API server that keeps one Lease under optimistic locking. */
function contender(name) {
  const link = { isCut: false };
  const refuse = (code) => Promise.reject(new ApiException(code, "", "", {}));
  const write = async ({ body }) => {
    if (body.metadata.resourceVersion !== stored?.metadata.resourceVersion) return refuse(409);
    const resourceVersion = String(Number(stored?.metadata.resourceVersion ?? 0) + 1);
    return (stored = { ...body, metadata: { resourceVersion } });
  };
  const readNamespacedLease = async () => (link.isCut ? new Promise(() => undefined) : (stored ?? refuse(404)));
  const api = { readNamespacedLease, createNamespacedLease: write, replaceNamespacedLease: write };
  const leadership = new Leadership(api, "shop", name, pino({ enabled: false }));
  void leadership.acquire(() => log.push(`${name} stops`)).then(() => log.push(`${name} leads`));
  return { leadership, link };
}

beforeEach(() => {
  vi.useFakeTimers();
  stored = undefined;
  log = [];
});
afterEach(() => void vi.useRealTimers());

test("one of two leads, and hands over at once when it resigns", async () => {
  const [first] = [contender("first"), contender("second")];
  await vi.advanceTimersByTimeAsync(60_000);
  expect(log).toEqual(["first leads"]);
  void first.leadership.resign();
  await vi.advanceTimersByTimeAsync(3_000);
  expect(log).toEqual(["first leads", "second leads"]);
});

test("a leader whose requests hang stops before a rival takes over", async () => {
  const [first] = [contender("first"), contender("second")];
  await vi.advanceTimersByTimeAsync(5_000);
  first.link.isCut = true;
  await vi.advanceTimersByTimeAsync(20_000);
  expect(log).toEqual(["first leads", "first stops", "second leads"]);
});
