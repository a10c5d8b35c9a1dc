import {
  compare,
  reference,
  uniqueColumns,
  type Column,
  type ColumnId,
  type Scalar,
} from "../../../base/plan/scalar.ts";
import { hashAlike } from "./equivalences.ts";
import type { Expression, Group, Memo } from "./memo.ts";
import { idsIn, type JoinOperator, type OperatorOf } from "./operators.ts";
import { JoinSizes } from "./join-sizes.ts";
import type { Attachment, FlatJoins, JoinShape } from "./flatten-joins.ts";
import { contains, isSingle, overlaps, Partition, setOf, type InputSet } from "./input-sets.ts";
import { makeJoin } from "./make-join.ts";

export type JoinInput = Readonly<{
  set: InputSet;
  group: Group;
  /** `after` holds the inputs that must be on its left. */
  attachment?: Attachment & Readonly<{ after: InputSet }>;
}>;

export type Condition = Readonly<{ scalar: Scalar; inputs: InputSet }>;

/** Columns of different inputs that the conditions make equal, so that any two can be joined directly. */
export type KeyClass = readonly Readonly<{ column: Column; index: number; set: InputSet }>[];

/** A tree of joins as inputs and the conditions between them, with a memo group for each subset that is planned. */
export class JoinGraph {
  readonly inputs: readonly JoinInput[];
  readonly classes: readonly KeyClass[];
  readonly conditions: readonly Condition[];
  readonly all: InputSet;
  readonly sizes: JoinSizes;
  private readonly memo: Memo;
  private readonly shape: JoinShape;
  private readonly groups = new Map<InputSet, Group>();
  private readonly attached = new Map<InputSet, JoinInput>();
  private readonly splits = new Set<string>();
  private readonly needed: ReadonlySet<ColumnId>;
  /** Each column is carried until a join has all the inputs of the conditions that read it. */
  private readonly readers: Readonly<{ ids: ReadonlySet<ColumnId>; inputs: InputSet }>[] = [];

  constructor(memo: Memo, joins: FlatJoins, groups: readonly Group[], needed: ReadonlySet<ColumnId>) {
    this.memo = memo;
    this.shape = joins.shape;
    this.needed = needed;
    this.all = setOf(groups.length) - 1n;
    const owners = new Map<ColumnId, number>();
    joins.inputs.forEach(({ attachment }, index) => {
      for (const { id } of [...groups[index].output, ...(attachment?.mark ? [attachment.mark] : [])]) {
        owners.set(id, index);
      }
    });
    const inputsOf = (scalars: readonly Scalar[]): InputSet =>
      [...idsIn(scalars)].reduce((set, id) => set | setOf(owners.get(id) ?? 0), 0n);

    const innerOwner = (column: Column): number | undefined => {
      const index = owners.get(column.id);
      return index === undefined || joins.inputs[index].attachment ? undefined : index;
    };
    const { classes, others } = findClasses(joins.conditions, innerOwner);
    const conditions = others.map((scalar) => ({ scalar, inputs: inputsOf([scalar]) || setOf(0) }));
    const local = new Set<Condition>();
    this.inputs = joins.inputs.map(({ attachment }, index): JoinInput => {
      const set = setOf(index);
      if (attachment) {
        const after = inputsOf(attachment.on) & ~set || setOf(attachment.anchor);
        this.readers.push({ ids: idsIn(attachment.on), inputs: after | set });
        return { set, group: groups[index], attachment: { ...attachment, after } };
      }
      const own = conditions.filter((condition) => condition.inputs === set);
      own.forEach((condition) => local.add(condition));
      const filter = { kind: "filter", conditions: own.map(({ scalar }) => scalar) } as const;
      return { set, group: own.length > 0 ? memo.insert(filter, [groups[index]]) : groups[index] };
    });
    this.classes = classes;
    this.conditions = conditions.filter((condition) => !local.has(condition));
    for (const { scalar, inputs } of this.conditions) this.readers.push({ ids: idsIn([scalar]), inputs });
    for (const input of this.inputs) {
      this.groups.set(input.set, input.group);
      if (input.attachment) this.attached.set(input.set, input);
    }
    this.sizes = new JoinSizes(this.inputs, this.classes, this.conditions);
  }

  /** The group of the whole join. It starts with the order that was written, and the graph for rules to expand. */
  inQueryOrder(): Group {
    const visit = (shape: JoinShape): InputSet =>
      typeof shape === "number" ? setOf(shape) : this.join(visit(shape[0]), visit(shape[1]));
    const group = this.groupOf(visit(this.shape));
    if (this.inputs.length > 2) group.expressions.unshift({ operator: { kind: "multiJoin", graph: this }, inputs: [] });
    return group;
  }

  /** Whether two disjoint sets, each of which can be computed, can be joined in one order or the other. */
  canJoin(a: InputSet, b: InputSet): boolean {
    const [first, second] = [this.attached.get(a)?.attachment, this.attached.get(b)?.attachment];
    if (first) return !second && contains(b, first.after);
    return !second || contains(a, second.after);
  }

  /** Adds the join of two planned sets to the group of their union. */
  join(a: InputSet, b: InputSet, rule?: string): InputSet {
    const set = a | b;
    const split = `${set}/${a < b ? a : b}`;
    if (this.splits.has(split)) return set;
    this.splits.add(split);
    const { operator, inputs } = this.attached.has(a) ? this.expression(b, a) : this.expression(a, b);
    const group = this.groups.get(set);
    if (group) {
      group.expressions.push({ operator, inputs, rule });
    } else {
      const options = { needed: this.neededIn(set), rows: this.sizes.rows(set) };
      this.groups.set(set, this.memo.insert(operator, inputs, options));
    }
    return set;
  }

  private groupOf(set: InputSet): Group {
    return this.groups.get(set) as Group;
  }

  private expression(left: InputSet, right: InputSet): Expression<JoinOperator | OperatorOf<"filter">> {
    const attachment = this.attached.get(right)?.attachment;
    const isNew = ({ inputs }: Condition): boolean =>
      contains(left | right, inputs) && !contains(left, inputs) && (isSingle(right) || !contains(right, inputs));
    const conditions = this.conditions.filter(isNew).map(({ scalar }) => scalar);
    if (attachment) {
      const join = makeJoin(this.memo, attachment, this.groupOf(left), this.groupOf(right));
      if (conditions.length === 0) return join;
      return { operator: { kind: "filter", conditions }, inputs: [this.memo.insert(join.operator, join.inputs)] };
    }
    const equalities = this.classes.flatMap((members) => {
      const [first, second] = [left, right].map((side) => members.find(({ set }) => overlaps(set, side)));
      return first && second ? [compare("=", reference(first.column), reference(second.column))] : [];
    });
    const on = [...equalities, ...conditions];
    return makeJoin(this.memo, { type: "inner", on }, this.groupOf(left), this.groupOf(right));
  }

  private neededIn(set: InputSet): ReadonlySet<ColumnId> {
    const needed = new Set(this.needed);
    for (const { ids, inputs } of this.readers) if (!contains(set, inputs)) ids.forEach((id) => needed.add(id));
    for (const members of this.classes) {
      const first = members.find((member) => overlaps(member.set, set));
      if (first && members.some((member) => !overlaps(member.set, set))) needed.add(first.column.id);
    }
    return needed;
  }
}

/** `ownerOf` is undefined for a column that an outer join may pad, whose equalities do not carry over to others. */
function findClasses(
  conditions: readonly Scalar[],
  ownerOf: (column: Column) => number | undefined,
): Readonly<{ classes: KeyClass[]; others: Scalar[] }> {
  const partition = new Partition();
  const columns: Column[] = [];
  const others: Scalar[] = [];
  for (const condition of conditions) {
    const [a, b] = condition.kind === "compare" && condition.op === "=" ? condition.args : [];
    const pair = a?.kind === "column" && b.kind === "column" && hashAlike(a, b) ? [a.column, b.column] : [];
    const [first, second] = pair.map(ownerOf);
    if (first === undefined || second === undefined || first === second) {
      others.push(condition);
    } else {
      partition.unite(pair[0].id, pair[1].id);
      columns.push(...pair);
    }
  }
  const classes = new Map<number, KeyClass>();
  for (const column of uniqueColumns(columns)) {
    const members = classes.get(partition.leader(column.id)) ?? [];
    const index = ownerOf(column) as number;
    const sibling = members.find((member) => member.index === index);
    if (sibling) others.push(compare("=", reference(sibling.column), reference(column)));
    else classes.set(partition.leader(column.id), [...members, { column, index, set: setOf(index) }]);
  }
  return { classes: [...classes.values()], others };
}
