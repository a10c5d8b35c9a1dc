import fc from "fast-check";
import { expect, test } from "vitest";
import { dataRow } from "../../base/wire/rows.ts";
import { DATA_ROW, frameRows } from "./frame-rows.ts";

const text = fc.option(fc.string({ unit: fc.constantFrom('"', ",", "\n", "N", "é", "a") }));
const bytes = fc.option(fc.uint8Array().map((array) => Buffer.from(array)));

async function framed(csv: Buffer, chunkSize: number, fields: { sql: string; isHex?: boolean }[]) {
  async function* chunks() {
    for (let at = 0; at < csv.length; at += chunkSize) yield csv.subarray(at, at + chunkSize);
  }
  const buffers = [];
  for await (const buffer of frameRows(chunks(), [{ type: DATA_ROW, fields }])) buffers.push(buffer);
  return Buffer.concat(buffers);
}

test("rows become the same messages wherever the stream is cut", () =>
  fc.assert(
    fc.asyncProperty(fc.array(fc.tuple(text, bytes, text)), fc.integer({ min: 1, max: 60 }), async (rows, size) => {
      const spelled = (value) => (typeof value === "string" ? value.replaceAll('"', '""') : value.toString("hex"));
      const lines = rows.map((row) => `${row.map((value) => (value === null ? "N" : `"${spelled(value)}"`))}\n`);
      const fields = [{ sql: "" }, { sql: "", isHex: true }, { sql: "" }];
      expect(await framed(Buffer.from(lines.join("")), size, fields)).toEqual(Buffer.concat(rows.map(dataRow)));
    }),
    { seed: 1, numRuns: 300 },
  ));

test("rows may have no fields", async () => {
  expect(await framed(Buffer.from("N\nN\n"), 3, [])).toEqual(Buffer.concat([dataRow([]), dataRow([])]));
});

test("a result that is cut short is an error", () =>
  expect(framed(Buffer.from('"a"\n"b"'), 9, [{ sql: "" }])).rejects.toThrow("ended inside a row"));
