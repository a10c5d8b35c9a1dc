import { LRUCache } from "lru-cache";
import { pg, type PgSql } from "../../../proto/sql.ts";
import { FIRST_USER_OID } from "../../data/catalog/lookup.ts";
import { canonicalSql, isAnonymousRow, scalarSql } from "../../base/host-sql/scalar-sql.ts";
import { constant, someInBody, someScalar, type Scalar } from "../../base/plan/scalar.ts";
import type { WithSql } from "../../context/session.ts";
import { narrowDateComparison } from "./date-comparisons.ts";
import { foldLocally } from "./fold-locally.ts";
import { orElse } from "../../context/host/savepoint.ts";

/** Expressions with their SQL. */
type Batch = readonly (readonly [PgSql, Scalar])[];

/** PostgreSQL allows 1,664 columns in a select list. */
const BATCH = 1000;

/** Results of built-in immutable functions, by their SQL. */
const everywhere = new LRUCache<string, { value: string | null }>({
  maxSize: 4 * 1024 * 1024,
  maxEntrySize: 4096,
  sizeCalculation: ({ value }, sql) => 100 + sql.length + (value?.length ?? 0),
});

/**
 * Replaces each expression that reads no column and is not volatile by its value, for one execution. Translation does no
 * I/O, so a pass only notes the values that it lacks; it is repeated after the host has computed them.
 */
export class Folder {
  private readonly known = new Map<string, { value: string | null }>();
  private readonly wanted = new Map<PgSql, Scalar>();
  /** Values in a branch that no row may take. If computing one fails, it is left for the rows that do take it. */
  private readonly hoped = new Map<PgSql, Scalar>();
  private readonly failed = new Set<string>();
  private isInBranch = false;
  private readonly standIns = new WeakSet<Scalar>();

  /** Runs `pass` until it has had every value that it asks for. */
  async settle<T>(session: WithSql, pass: () => T): Promise<T> {
    for (;;) {
      const result = pass();
      if (this.wanted.size + this.hoped.size === 0) return result;
      for (const batch of takeBatches(this.wanted)) await this.compute(session, batch);
      for (const batch of takeBatches(this.hoped)) {
        // Only here can a user's function read distributed tables, so another value's failure must not leave it out.
        for (const part of callsUsersFunction(batch) ? batch.map((each) => [each]) : [batch])
          await this.attempt(session, part);
      }
    }
  }

  fold(scalar: Scalar): Scalar {
    const { value, closed } = this.foldOperands(scalar);
    return closed ? this.evaluate(value) : value;
  }

  /** Whether this NULL only stands in for a value until the next pass. */
  awaits(scalar: Scalar): boolean {
    return this.standIns.has(scalar);
  }

  private attempt(session: WithSql, batch: Batch): Promise<void> {
    return orElse(
      session.host,
      () => this.compute(session, batch),
      () => batch.forEach(([sql]) => this.failed.add(sql)),
    );
  }

  private async compute(session: WithSql, batch: Batch): Promise<void> {
    const query = pg`SELECT ${batch.map(([sql, { type }]) => canonicalSql(sql, type))}`;
    // A user's function, as in a view or a default, may read distributed tables.
    const { rows } = await (callsUsersFunction(batch) ? session.run(query) : session.host.query(query));
    batch.forEach(([sql, scalar], index) => {
      const result = { value: rows[0][index] };
      this.known.set(sql, result);
      if (!someScalar(scalar, mayChange)) everywhere.set(sql, result);
    });
  }

  /** A closed expression is left whole, because only the largest ones are sent to the host. */
  private foldOperands(scalar: Scalar): { value: Scalar; closed: boolean } {
    if (scalar.kind === "subquery") return { value: scalar, closed: false };
    if (scalar.args.length === 0) return { value: scalar, closed: isFoldable(scalar) };
    if (isLazy(scalar)) return this.foldLazily(scalar);
    const operands = scalar.args.map((arg) => this.foldOperands(arg));
    const closed = isFoldable(scalar) && operands.every((operand) => operand.closed);
    const args = operands.map((operand) => (operand.closed && !closed ? this.evaluate(operand.value) : operand.value));
    const value = { ...scalar, args };
    if (args.some((arg) => this.standIns.has(arg))) return { value, closed: false };
    return {
      value: closed ? (foldLocally(value) ?? value) : narrowDateComparison(value, (cast) => this.evaluate(cast)),
      closed,
    };
  }

  /** An operand behind a constant condition may never run, and so must not fail: `CASE WHEN $1 <> 0 THEN 1 / $1 END`. */
  private foldLazily(scalar: Scalar): { value: Scalar; closed: boolean } {
    if (!someScalar(scalar, (part) => !isFoldable(part) || this.standIns.has(part)))
      return { value: scalar, closed: true };
    const args: Scalar[] = [];
    const foldAt = (at: number): Scalar => {
      const before = this.isInBranch;
      this.isInBranch ||= args.length > 0 && (scalar.kind === "case" || scalar.kind === "coalesce");
      const value = this.fold(scalar.args[at]);
      this.isInBranch = before;
      return value;
    };
    for (let at = 0; at < scalar.args.length; at++) {
      const operand = foldAt(at);
      if (this.standIns.has(operand) && !isResult(scalar, at)) return { value: scalar, closed: false };
      if (operand.kind !== "constant" || isResult(scalar, at)) {
        args.push(operand);
      } else if (scalar.kind !== "case") {
        args.push(operand);
        if (scalar.kind === "coalesce" ? operand.value !== null : operand.value === (scalar.kind === "or" ? "t" : "f"))
          break;
      } else if (operand.value === "t") {
        args.push(foldAt(at + 1));
        break;
      } else at++;
    }
    return { value: args.length === 1 ? args[0] : { ...scalar, args }, closed: false };
  }

  private evaluate(scalar: Scalar): Scalar {
    if (scalar.kind === "constant") return scalar;
    // The host could not read such a value back.
    if (isAnonymousRow(scalar.type)) return scalar;
    const sql = scalarSql(scalar);
    const result = this.known.get(sql) ?? everywhere.get(sql);
    if (result) return constant(result.value, scalar.type);
    // PostgreSQL's planner computes what is immutable even in a branch.
    const isOptional = this.isInBranch && someScalar(scalar, mayChange);
    if (isOptional && this.failed.has(sql)) return scalar;
    (isOptional ? this.hoped : this.wanted).set(sql, scalar);
    const standIn = constant(null, scalar.type);
    this.standIns.add(standIn);
    return standIn;
  }
}

function takeBatches(pending: Map<PgSql, Scalar>): Batch[] {
  const all = [...pending];
  pending.clear();
  return Array.from({ length: Math.ceil(all.length / BATCH) }, (_, at) => all.slice(at * BATCH, (at + 1) * BATCH));
}

function isLazy({ kind }: Scalar): boolean {
  return kind === "case" || kind === "coalesce" || kind === "and" || kind === "or";
}

function isResult({ kind, args }: Scalar, at: number): boolean {
  return at === args.length - 1 || (kind === "case" && at % 2 === 1);
}

/** This node alone. */
function isFoldable(scalar: Scalar): boolean {
  if (scalar.kind === "call") return scalar.fn.volatility !== "volatile";
  if (scalar.kind === "hostSql") return scalar.volatility !== "volatile";
  if (scalar.kind === "apply") return !someInBody(scalar, (part) => !isFoldable(part));
  return scalar.kind !== "column" && scalar.kind !== "subquery" && scalar.kind !== "raise";
}

function callsUsersFunction(batch: Batch): boolean {
  return batch.some(([, scalar]) =>
    someScalar(scalar, (part) => part.kind === "call" && part.fn.schema !== "pg_catalog"),
  );
}

function mayChange(scalar: Scalar): boolean {
  if (scalar.type.oid >= FIRST_USER_OID || scalar.type.kind === "opaque" || scalar.type.collation) return true;
  if (scalar.type.element?.kind === "opaque") return true;
  if (scalar.kind === "call") return scalar.fn.schema !== "pg_catalog" || scalar.fn.volatility !== "immutable";
  return scalar.kind === "hostSql" || (scalar.kind === "convert" && scalar.via === "text");
}
