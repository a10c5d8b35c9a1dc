import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, it } from "vitest";
import { decompress } from "./compression.ts";

function read(file: Buffer, pieceBytes = file.length) {
  const pieces = Array.from({ length: Math.ceil(file.length / pieceBytes) }, (_, at) =>
    file.subarray(at * pieceBytes, (at + 1) * pieceBytes),
  );
  return buffer(decompress(Readable.from(pieces), "padded.gz"));
}

it("reads every gzip member, whatever zeros follow it and wherever the input is cut", async () => {
  const member = fc.record({ rows: fc.constantFrom(0, 1, 50, 90_000), zeros: fc.constantFrom(0, 1, 2, 512) });
  const pieceBytes = fc.constantFrom(1, 7, 20, 21, 1000, 2 ** 20);
  await fc.assert(
    fc.asyncProperty(fc.array(member, { minLength: 1, maxLength: 4 }), pieceBytes, async (members, size) => {
      const texts = members.map(({ rows }, at) => `member ${at}\n`.repeat(rows));
      const file = Buffer.concat(members.flatMap(({ zeros }, at) => [gzipSync(texts[at]), Buffer.alloc(zeros)]));
      expect((await read(file, size)).equals(Buffer.from(texts.join("")))).toBe(true);
    }),
    { seed: 1, numRuns: 60 },
  );
});

it.each([
  ["rows that are not compressed", Buffer.from("2,b\n")],
  ["one stray byte", Buffer.from("x")],
  ["a member that is cut short", gzipSync("2,b\n").subarray(0, -3)],
])("refuses %s after a gzip member", async (_, rest) => {
  for (const zeros of [0, 8])
    await expect(read(Buffer.concat([gzipSync("1,a\n"), Buffer.alloc(zeros), rest]))).rejects.toThrow(
      'gzip file "padded.gz" is damaged or cut short',
    );
});
