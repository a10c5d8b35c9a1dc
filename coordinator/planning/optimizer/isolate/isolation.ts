import { outputOf, type Relation } from "../../../base/plan/relation.ts";
import {
  isVolatile,
  reference,
  type Column,
  type Computed,
  type IdSource,
  type Scalar,
} from "../../../base/plan/scalar.ts";
import { segmentsCompare, segmentsCompute } from "../../../base/types/index.ts";
import { hostPerRow } from "./operators.ts";
import { reasonOf, typeLabel } from "../../../base/host-sql/scalar-sql.ts";

export type Settings = Readonly<Record<string, string>>;

/** What the steps of isolating one query share. */
export class Isolation {
  readonly ids: IdSource;
  readonly settings?: Settings;

  constructor(ids: IdSource, settings?: Settings) {
    this.ids = ids;
    this.settings = settings;
  }

  /** Why the segments cannot compute these, or undefined if they can. */
  obstacle(scalars: readonly Scalar[]): string | undefined {
    for (const scalar of scalars) {
      if (scalar.kind === "column" || scalar.kind === "constant") continue;
      const reason = segmentsCompute(scalar, this.settings) ? this.obstacle(scalar.args) : reasonOf(scalar);
      if (reason) return reason;
    }
    return undefined;
  }

  needsHost(scalar: Scalar): boolean {
    return this.obstacle([scalar]) !== undefined;
  }

  comparisonObstacle(columns: readonly Column[]): string | undefined {
    const column = columns.find(({ type }) => !segmentsCompare(type));
    return column && `comparison of ${typeLabel(column.type)}`;
  }
}

/**
 * Moves expressions below an operator, to be computed once a row. An expression goes to the host whole, because its
 * parts may be safe only under the conditions around them.
 */
export class Hoisting {
  private readonly isolation: Isolation;
  private readonly onHost: Computed[] = [];
  private readonly onSegments: Computed[] = [];

  constructor(isolation: Isolation) {
    this.isolation = isolation;
  }

  ifOnHost(value: Scalar): Scalar {
    return this.isolation.needsHost(value) ? this.add(this.onHost, value) : value;
  }

  /** The segments' SQL for an aggregate or a window may repeat an argument. */
  ifOnHostOrVolatile(value: Scalar): Scalar {
    return !this.isolation.needsHost(value) && isVolatile(value)
      ? this.add(this.onSegments, value)
      : this.ifOnHost(value);
  }

  over(input: Relation): Relation {
    const computed = this.onSegments;
    const projected: Relation =
      computed.length > 0 ? { kind: "project", keep: outputOf(input), computed, inputs: [input] } : input;
    return hostPerRow(projected, this.onHost, this.isolation.obstacle(this.onHost.map(({ value }) => value)) ?? "");
  }

  private add(list: Computed[], value: Scalar): Scalar {
    const column = this.isolation.ids.column(value.kind === "call" ? value.fn.name : "?column?", value.type);
    list.push({ column, value });
    return reference(column);
  }
}
