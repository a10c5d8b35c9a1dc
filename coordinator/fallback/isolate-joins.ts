// Joins on conditions that need the host.
import { outputOf, type Relation } from "../plan/relation.ts";
import { constant, isVolatile, reference, type Column, type Scalar } from "../plan/scalar.ts";
import { TYPES } from "../plan/type.ts";
import { segmentsCompute } from "../types/index.ts";
import { Hoisting, type Isolation } from "./isolation.ts";
import { columnsOf, hostWhole } from "./operators.ts";
import { fromItem, namesOf, relationSql } from "./relation-sql.ts";
import { columnName, EQUALS, isAnonymousRow } from "./scalar-sql.ts";

type Join = Extract<Relation, { kind: "join" }>;

export function isolateJoin(
  join: Join,
  isolation: Isolation,
  filter: (input: Relation, conditions: readonly Scalar[]) => Relation,
): Relation {
  if (!isolation.obstacle(join.on)) return join;
  const sides = join.inputs.map((input) => ({
    input,
    ids: new Set(outputOf(input).map(({ id }) => id)),
    below: new Hoisting(isolation),
  }));
  const sideOf = (value: Scalar): (typeof sides)[number] | undefined =>
    isVolatile(value) || isAnonymousRow(value.type)
      ? undefined
      : sides.find(({ ids }) => columnsOf([value]).every(({ id }) => ids.has(id)));
  // `f(a.x) = b.y` stays a hash join on the segments, with f computed below it.
  const on = join.on.map((condition) => {
    const own = sideOf(condition);
    if (own) return own.below.ifOnHost(condition);
    if (condition.kind !== "compare" || !segmentsCompute(condition, isolation.settings)) return condition;
    if (!condition.args.every((arg) => sideOf(arg))) return condition;
    return { ...condition, args: condition.args.map((arg) => sideOf(arg)?.below.ifOnHost(arg) ?? arg) };
  });
  const hoisted: Join = { ...join, on, inputs: sides.map(({ input, below }) => below.over(input)) };
  const reason = isolation.obstacle(on);
  if (!reason) return hoisted;
  const computable = on.filter((condition) => !isolation.needsHost(condition));
  const hasKey = computable.some(
    (condition) => condition.kind === "compare" && condition.op === "=" && !sideOf(condition),
  );
  if (join.type !== "inner" || !hasKey) return joinOnHost(hoisted, reason, isolation);
  return filter(
    { ...hoisted, on: computable },
    on.filter((condition) => !computable.includes(condition)),
  );
}

/** A host step has one input, so both sides travel in one, each row marked with its side. */
function joinOnHost(join: Join, reason: string, { ids }: Isolation): Relation {
  const sides = join.inputs.map(outputOf);
  const carried = sides.map((columns) => columns.map(({ name, type }) => ids.column(name, type)));
  const side = ids.column("side", TYPES.int4);
  const branches = join.inputs.map((input, at) => {
    const mark = constant(String(at), TYPES.int4);
    const values = sides.flatMap((columns, other) =>
      columns.map((column) => (other === at ? reference(column) : constant(null, column.type))),
    );
    const computed = [mark, ...values].map((value) => ({ column: ids.column("?column?", value.type), value }));
    return { kind: "project", keep: [] as Column[], computed, inputs: [input] } as const;
  });
  const columns = [side, ...carried.flat()];
  const both: Relation = { kind: "unionAll", columns, inputColumns: branches.map(outputOf), inputs: branches };
  const from = sides.map((own, at) =>
    fromItem(`SELECT ${namesOf(carried[at])} FROM input WHERE ${columnName(side)} ${EQUALS} ${at}`, `t${at}`, own),
  );
  return hostWhole(both, relationSql(join, from), columns, outputOf(join), {
    reason,
    volatile: join.on.some(isVolatile),
  });
}
