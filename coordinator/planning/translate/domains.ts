import { SQLSTATE } from "../../../proto/errors.ts";
import { pg } from "../../../proto/sql.ts";
import type { Relation } from "../../base/plan/relation.ts";
import { isNull, isVolatile, not, reference, type Scalar } from "../../base/plan/scalar.ts";
import { choose } from "../../base/plan/build.ts";
import { assert, hostSql, raise, relabel } from "./build.ts";
import { operandOf } from "./expression.ts";
import { withOperand } from "./operands.ts";
import { Scope } from "./scope.ts";

export type Check = Readonly<{ violated: Scalar; error: Scalar }>;

/** The value, or the error of the first constraint that it breaks. `value` is called for each use. */
export function toDomain(value: () => Scalar, oid: number, scope: Scope, collation: number): Scalar {
  return withOperand(value, scope, (operand) => withChecks(operand, oid, scope, collation));
}

function withChecks(value: () => Scalar, oid: number, scope: Scope, collation: number): Scalar {
  const first = value();
  const result = relabel(first, scope.type(oid, -1, collation));
  const checks = domainChecks(value, oid, scope);
  if (checks.length > 0 && isVolatile(first)) {
    return hostSql([pg`(`, pg`)::${scope.catalog.types.entry(oid).sqlName}`], result.type, [first], "stable");
  }
  return choose(
    result.type,
    ...checks.flatMap(({ violated, error }) => [violated, { ...error, type: result.type }]),
    result,
  );
}

/** A scan reads a domain's values as its base type, and whoever gets them takes them for the domain's. */
export function checkForeignDomains(
  scan: Extract<Relation, { kind: "foreignScan" }>,
  table: number,
  scope: Scope,
): Relation {
  const checks = scope.catalog.relation(table).columns.flatMap(({ attnum, oid }) => {
    const { column } = scan.columns.find((scanned) => scanned.attnum === attnum)!;
    return domainChecks(() => reference(column), oid, scope);
  });
  const { folder } = scope.translation;
  return assert(
    scan,
    checks.map(({ violated, error }) => ({ violated: folder.fold(violated), error })),
  );
}

/** The constraints of a domain and of those it is built on. None for any other type. */
export function domainChecks(value: () => Scalar, oid: number, scope: Scope, checked = oid): Check[] {
  const { domain } = scope.catalog.types.entry(oid);
  if (!domain) return [];
  const { name } = scope.catalog.types.entry(checked);
  const inner = new Scope(scope.translation);
  inner.placeholders = { operand: value };
  const notNull = (): Check => ({
    violated: isNull(value()),
    error: raise(SQLSTATE.notNullViolation, `domain ${name} does not allow null values`),
  });
  return [
    ...(domain.notNull ? [notNull()] : []),
    ...domainChecks(value, domain.base, scope, checked),
    ...domain.checks.map((check) => ({
      violated: not(operandOf(scope.catalog.stored(check.tree), inner)),
      error: raise(SQLSTATE.checkViolation, `value for domain ${name} violates check constraint "${check.name}"`, {
        names: { constraint: check.name },
      }),
    })),
  ];
}
