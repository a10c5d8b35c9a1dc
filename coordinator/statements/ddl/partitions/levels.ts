// The levels of classic partitioning that ADD PARTITION follows, as the manifest and dumps hold them.
import { z } from "zod";
import type { WithHost } from "../../../context/host/host.ts";
import { asWritten } from "../../../../proto/sql.ts";
import type { PartitionItem, PartitionLevel } from "../../../base/syntax/greenplum/clauses.ts";
import { Tokens } from "../../../base/syntax/greenplum/tokens.ts";
import { manifestOf } from "../../../data/manifest/manifest.ts";

/** It goes between parentheses or commas, which it must not close or hide. */
const Expression = z.string().transform((text) => {
  const tokens = new Tokens(asWritten(text));
  const expression = tokens.expression();
  if (!tokens.atEnd) throw tokens.syntaxError();
  return expression;
});
const Values = z.array(Expression).min(1);
const RangeEnd = z.object({ values: Values, inclusive: z.boolean() }).optional();

const Item: z.ZodType<PartitionItem> = z.object({
  name: z.string().optional(),
  bound: z.discriminatedUnion("kind", [
    z.object({ kind: z.literal("default") }),
    z.object({ kind: z.literal("list"), values: Values }),
    z.object({ kind: z.literal("range"), start: RangeEnd, end: RangeEnd, every: Expression.optional() }),
  ]),
  children: z.lazy(() => z.array(Item)).optional(),
});

const Levels = z.array(
  z.object({
    strategy: z.enum(["range", "list"]),
    columns: z.array(z.string()).min(1),
    template: z.array(Item).optional(),
  }),
);

export function parseLevels(json: string): PartitionLevel[] {
  return Levels.parse(JSON.parse(json));
}

/** None unless the classic syntax made the table. */
export async function readLevels(session: WithHost, root: number): Promise<PartitionLevel[]> {
  const json = await manifestOf(session).tables.partitionLevels(root);
  return parseLevels(json ?? "[]");
}

export async function storeLevels(session: WithHost, root: number, levels: readonly PartitionLevel[]): Promise<void> {
  await manifestOf(session).tables.setPartitionLevels(root, JSON.stringify(levels));
}
