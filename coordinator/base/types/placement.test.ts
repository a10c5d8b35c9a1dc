import { duck } from "../../../proto/sql.ts";
import { expect, it } from "vitest";
import { constant } from "../plan/scalar.ts";
import { TYPES, type PgType } from "../plan/type.ts";
import {
  BUCKETS,
  bucketOf,
  constantValue,
  fromCanonicalText,
  hashFamily,
  ownerOfBucket,
  ownerOfInteger,
  PLACEMENT_FINGERPRINT,
  segmentOf,
} from "./index.ts";
import { useEngines } from "./testing/engines.ts";
import { char, MOOD, numeric } from "./testing/sample-types.ts";

const engines = useEngines();

type Key = readonly [string | null, PgType];

async function bucket(...keys: Key[]): Promise<number> {
  const stored = keys.map(([text, type]) =>
    fromCanonicalText(text === null ? duck`NULL::VARCHAR` : duck.literal(text), type),
  );
  const constants = keys.map(([text, type]) => constantValue(text, type));
  const [[ofStored, ofConstants]] = await engines.duckdb(
    `SELECT ${bucketOf(stored).text}, ${bucketOf(constants).text}`,
  );
  expect(ofConstants).toBe(ofStored);
  return Number(ofStored);
}

// Stored tables depend on these numbers. If they change, so must the fingerprint.
it("places keys where it always has", async () => {
  const keys: Key[] = [
    [null, TYPES.int4],
    ["t", TYPES.bool],
    ["-1", TYPES.int4],
    ["0.1", TYPES.float8],
    ["12.50", TYPES.numeric],
    ["short", TYPES.text],
    ["a longer text than twelve bytes", TYPES.text],
    ["ab  ", char(4)],
    ["\\x00ff", TYPES.bytea],
    ["a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", TYPES.uuid],
    ["2024-02-29", TYPES.date],
    ["10:00:00", TYPES.time],
    ["2024-02-29 10:00:00+00", TYPES.timestamptz],
    ["1 mon", TYPES.interval],
    ["happy", MOOD],
  ];
  const buckets = [await bucket(...keys)];
  for (const key of keys) buckets.push(await bucket(key));
  const owners = [2, 3, 8, 100].map((segments) => ownerOfBucket(1234, segments));
  expect([PLACEMENT_FINGERPRINT, buckets.join(), owners.join()]).toMatchInlineSnapshot(`
    [
      "duckdb-hash-1/4096/jump",
      "3200,1465,208,1113,4082,2838,1342,3943,3645,28,1558,2289,2161,3311,2653,3552",
      "1,2,3,85",
    ]
  `);
});

it.each<Key[]>([
  [
    ["-1", TYPES.int2],
    ["-1", TYPES.int8],
  ],
  [
    ["1.50", numeric(15, 2)],
    ["1.5000", TYPES.numeric],
  ],
  [
    ["100", numeric(30, 0)],
    ["100.0", numeric(4, 1)],
  ],
  [
    ["0.5", TYPES.float4],
    ["0.5", TYPES.float8],
  ],
  [
    ["-0", TYPES.float8],
    ["0", TYPES.float8],
  ],
  [
    ["a  ", char(3)],
    ["a ", TYPES.bpchar],
  ],
  [
    ["a", TYPES.text],
    ["a", TYPES.varchar],
  ],
  [
    ["1 mon", TYPES.interval],
    ["720:00:00", TYPES.interval],
  ],
])("places equal values of one family alike: %j", async (a, b) => {
  expect(hashFamily(a[1])).toBe(hashFamily(b[1]));
  expect(await bucket(a)).toBe(await bucket(b));
});

it("moves only a fair share, and only to the new segment", () => {
  for (let segments = 1; segments < 12; segments++) {
    const moved = [...Array(BUCKETS).keys()].filter(
      (at) => ownerOfBucket(at, segments) !== ownerOfBucket(at, segments + 1),
    );
    expect(new Set(moved.map((at) => ownerOfBucket(at, segments + 1)))).toEqual(new Set([segments]));
    expect(Math.abs((moved.length * (segments + 1)) / BUCKETS - 1)).toBeLessThan(0.15);
  }
});

it("finds an integer's owner without the engine", async () => {
  const keys = Array.from({ length: 64 }, (_, bit) =>
    [2n ** BigInt(bit) - 1n, -(2n ** BigInt(bit))].map(String),
  ).flat();
  const owner = segmentOf([{ sql: duck`key`, form: { kind: "plain", type: TYPES.int8 } }], 100);
  const [[owners]] = await engines.duckdb(
    `SELECT list(${owner.text} ORDER BY place) FROM unnest([${keys}]) WITH ORDINALITY k (key, place)`,
  );
  expect(keys.map((key) => ownerOfInteger(constant(key, TYPES.int8), 100))).toEqual(owners);
});

it("spreads consecutive keys evenly", async () => {
  const owner = segmentOf([{ sql: duck`range`, form: { kind: "plain", type: TYPES.int8 } }], 3);
  const shares = await engines.duckdb(
    `SELECT ${owner.text}, round(count(*) / 1e4) FROM range(300000) GROUP BY 1 ORDER BY 1`,
  );
  expect(shares).toEqual([0, 1, 2].map((segment) => [segment, 10]));
});
