import { createReadStream } from "node:fs";
import { open } from "node:fs/promises";
import { createInterface } from "node:readline";
import { checkDump } from "../coordinator/operations/dump-check/check-dump.ts";

/** What other files start with, and what to do about each. */
const OTHER_FORMATS: readonly (readonly [start: string, advice: string])[] = [
  ["PGDMP", "is a pg_dump archive: turn it into SQL with pg_restore --file"],
  ["\x1f\x8b", "is compressed: unpack it with gunzip"],
  ["\xff\xfe", "is in UTF-16: save it as UTF-8"],
  ["\xfe\xff", "is in UTF-16: save it as UTF-8"],
];
const BYTE_ORDER_MARK = "\xef\xbb\xbf";

export async function check(file: string): Promise<void> {
  const handle = await open(file);
  const { buffer } = await handle.read(Buffer.alloc(8)).finally(() => handle.close());
  const head = buffer.toString("latin1");
  const other = OTHER_FORMATS.find(([start]) => head.startsWith(start));
  if (other) throw new Error(`${file} ${other[1]}`);

  const input = createReadStream(file, { start: head.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK.length : 0 });
  const { statements, findings } = await checkDump(createInterface({ input, crlfDelay: Infinity }));
  if (statements === 0) throw new Error(`${file} holds no SQL statements`);
  for (const { verdict, message, lines } of findings) {
    console.log(`${verdict}: ${message}\n  ${lines.length === 1 ? "line" : "lines"} ${lines.join(", ")}`);
  }
  const refusals = findings.filter(({ verdict }) => verdict === "refused").flatMap(({ lines }) => lines).length;
  console.log(`${statements} statements, ${refusals} refused`);
  if (refusals > 0) process.exitCode = 1;
}
