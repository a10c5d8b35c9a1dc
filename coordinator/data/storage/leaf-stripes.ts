import type { Table } from "../../base/plan/table.ts";
import type { BufferedRow, Stripe } from "../../context/storage.ts";
import type { ColumnNumbers, StoredLeaf } from "../manifest/stripes.ts";
import { idsIn } from "./row-ids.ts";

/** The leaf's stripes, and then its buffered rows as further ones. */
export function stripesOf(table: Table, { relation, attnums, stripes, buffered }: StoredLeaf): Stripe[] {
  const maps = new Map<string, Stripe["columns"]>();
  const columnsOf = (numbers: ColumnNumbers, prefix: string): Stripe["columns"] => {
    const shape = prefix + numbers.join();
    const names = (): [number, string][] =>
      table.columns.flatMap(({ attnum }) => {
        const number = numbers[(attnums ? attnums[attnum - 1]! : attnum) - 1];
        return number ? [[attnum, `${prefix}${number}`]] : [];
      });
    if (!maps.has(shape)) maps.set(shape, new Map(names()));
    return maps.get(shape)!;
  };
  const hiding = buffered.flatMap(([id, , segment, hides]) => (hides ? [{ id, number: BigInt(id), segment }] : []));
  const stored = stripes.map((stripe): Stripe => {
    const [low, high] = idsIn(stripe);
    const hidden = hiding.filter(
      ({ number, segment }) => segment === stripe.segment && low <= number && number <= high,
    );
    const columns = columnsOf(stripe.columns, "a");
    return { ...stripe, relation, segment: stripe.segment ?? undefined, columns, hidden: hidden.map(({ id }) => id) };
  });

  const groups = new Map<string, { segment?: number; columns: Stripe["columns"]; rows: BufferedRow[] }>();
  for (const [id, , segment, , places, cells] of buffered) {
    if (cells === null) continue;
    const shape = `${segment} ${places}`;
    if (!groups.has(shape)) {
      const numbers = places!.slice(1, -1).split(",").map(Number);
      groups.set(shape, { segment: segment ?? undefined, columns: columnsOf(numbers, ""), rows: [] });
    }
    groups.get(shape)!.rows.push({ id, cells });
  }
  const noFile = {
    id: -relation,
    relation,
    file: "",
    bytes: 0,
    checksum: "",
    copies: [],
    ranges: {},
    deleteSets: [],
    hidden: [],
  };
  return [
    ...stored,
    ...[...groups.values()].map(({ rows, ...rest }) => ({ ...noFile, ...rest, rows: rows.length, buffered: rows })),
  ];
}
