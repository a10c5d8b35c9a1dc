import { portabilityOf, relianceOf } from "../../../base/host-sql/portability.ts";
import type { Portability, Reliance, Verdicts } from "../../../base/plan/portability.ts";
import type { Column, IdSource, Scalar } from "../../../base/plan/scalar.ts";
import { NO_DECLINING_SETTING, segmentsCompare, segmentsCompute } from "../../../base/types/index.ts";
import { reasonOf, typeLabel } from "../../../base/host-sql/scalar-sql.ts";

export type Settings = Readonly<Record<string, string>>;

/** What the steps of isolating one query share. */
export class Isolation {
  readonly ids: IdSource;
  readonly settings?: Settings;
  readonly #verdicts: Verdicts;
  readonly #obstacles = new WeakMap<Scalar, string | undefined>();

  constructor(ids: IdSource, settings?: Settings, verdicts: Verdicts = {}) {
    this.ids = ids;
    this.settings = settings;
    this.#verdicts = verdicts;
  }

  /** Whether DuckDB is to leave to the evaluators what it could compute. */
  get prefersEvaluators(): boolean {
    return this.settings?.evaluators === "always";
  }

  get avoidsDeclining(): boolean {
    return this.settings?.[NO_DECLINING_SETTING] !== undefined;
  }

  /** Whether DuckDB computes this node, given its operands. */
  isNative(scalar: Scalar): boolean {
    const isLeft = this.prefersEvaluators && scalar.kind === "call" && scalar.fn.schema !== "damson";
    return !(isLeft && this.isPortable(relianceOf([scalar]))) && segmentsCompute(scalar, this.settings);
  }

  /** Why DuckDB cannot compute these, or undefined if it can. */
  obstacle(scalars: readonly Scalar[]): string | undefined {
    for (const scalar of scalars) {
      if (scalar.kind === "column" || scalar.kind === "constant") continue;
      if (!this.#obstacles.has(scalar)) {
        this.#obstacles.set(scalar, this.isNative(scalar) ? this.obstacle(scalar.args) : reasonOf(scalar));
      }
      const reason = this.#obstacles.get(scalar);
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

  portability(reliance: Reliance): Portability {
    return this.settings?.evaluators === "off"
      ? { bound: "they are switched off" }
      : portabilityOf(reliance, this.#verdicts);
  }

  isPortable(reliance: Reliance): boolean {
    return !this.portability(reliance).bound;
  }
}
