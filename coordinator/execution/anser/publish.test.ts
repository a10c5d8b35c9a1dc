import { expect, test } from "vitest";
import { chooseShape } from "./publish.ts";

test.each([
  { rows: 1_000, limit: 2 ** 26, shape: {} },
  { rows: 1_000_000, limit: 2 ** 26, shape: { wordBits: 18 } },
  { rows: 1_000, limit: 4_096, shape: { wordBits: 8 } },
  { rows: 1_000_000, limit: 2 ** 19, shape: { wordBits: 16 } },
  { rows: 1_000_000, limit: 2 ** 18, shape: undefined },
  { rows: 1, limit: 0, shape: undefined },
])("$rows keys within $limit bytes get the shape $shape", ({ rows, limit, shape }) => {
  expect(chooseShape(rows, limit)).toEqual(shape);
});
