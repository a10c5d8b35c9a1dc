import { expect, it } from "vitest";
import { parseBound } from "./partition-tree.ts";

it.each([
  ["DEFAULT", { kind: "default" }],
  ["FOR VALUES WITH (modulus 4, remainder 1)", { kind: "hash", modulus: 4, remainder: 1 }],
  [
    "FOR VALUES IN ('it''s, (so)', 'NULL', NULL, true, 1.50)",
    { kind: "list", values: ["it's, (so)", "NULL", null, "t", "1.50"] },
  ],
  [
    "FOR VALUES FROM ('TO', MINVALUE) TO ('MAXVALUE', MAXVALUE)",
    { kind: "range", from: [{ value: "TO" }, "min"], to: [{ value: "MAXVALUE" }, "max"] },
  ],
])("reads the bound %s", (text, bound) => {
  expect(parseBound(text)).toEqual(bound);
});
