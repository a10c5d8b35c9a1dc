/** A set of a join graph's inputs, one bit each. */
export type InputSet = bigint;

export function setOf(index: number): InputSet {
  return 1n << BigInt(index);
}

export function contains(set: InputSet, subset: InputSet): boolean {
  return (set & subset) === subset;
}

export function overlaps(a: InputSet, b: InputSet): boolean {
  return (a & b) !== 0n;
}

export function isSingle(set: InputSet): boolean {
  return (set & (set - 1n)) === 0n;
}

/** Disjoint sets of small integers. */
export class Partition {
  private readonly parents = new Map<number, number>();

  leader(member: number): number {
    const parent = this.parents.get(member);
    if (parent === undefined) return member;
    const leader = this.leader(parent);
    this.parents.set(member, leader);
    return leader;
  }

  /** Returns false if they were together already. */
  unite(a: number, b: number): boolean {
    const [first, second] = [this.leader(a), this.leader(b)];
    if (first !== second) this.parents.set(second, first);
    return first !== second;
  }
}
