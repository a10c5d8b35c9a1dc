// Moves a domain down a correlated relation until it meets the parts that name no outer column.
import { unsupported } from "../../../../../proto/errors.ts";
import type { Relation } from "../../../../base/plan/relation.ts";
import {
  and,
  compare,
  constant,
  isNull,
  not,
  or,
  reference,
  TRUE,
  type Column,
  type ColumnId,
  type IdSource,
  type Scalar,
} from "../../../../base/plan/scalar.ts";
import { TYPES } from "../../../../base/plan/type.ts";
import { aggregateCall, bigint, coalesce, extend, filter, join, type RelationOf } from "../../../../base/plan/build.ts";
import { substitute } from "../expressions.ts";
import { hasEffects, hasGrandTotal } from "../properties.ts";
import { dependsOn, mapOwnScalars, someRelation } from "../traverse.ts";
import { limitPerGroup } from "./correlation.ts";
import { valuesAsUnion } from "./values.ts";

/** The rows of a relation for every value of the domain, each with that value in `keys`. */
export type Bound = Readonly<{ relation: Relation; keys: readonly Column[] }>;

export type Domain = Readonly<{
  outerIds: ReadonlySet<ColumnId>;
  /** The domain itself, under new column ids. */
  instance(): Bound;
  /** What stands for each outer column, given the keys. */
  valuesFrom(keys: readonly Column[]): ReadonlyMap<ColumnId, Scalar>;
  ids: IdSource;
  /** A scalar aggregate whose row for no input the caller makes up for. */
  sparse?: Relation;
  /** Volatile parts run for each value too, though they name no outer column. */
  isPerRow?: boolean;
}>;

export function pushDomain(relation: Relation, domain: Domain): Bound {
  return new DomainPusher(domain).push(relation);
}

function sameKeys(left: Bound, right: Bound): Scalar[] {
  return left.keys.map((key, at) => compare("notDistinct", reference(key), reference(right.keys[at])));
}

class DomainPusher {
  private readonly domain: Domain;
  /** The key columns that each correlated common table expression has gained. */
  private readonly cteKeys = new Map<number, readonly Column[]>();

  constructor(domain: Domain) {
    this.domain = domain;
  }

  push(relation: Relation): Bound {
    if (!this.isCorrelated(relation)) {
      const { relation: values, keys } = this.domain.instance();
      return { relation: join("inner", values, relation, []), keys };
    }
    switch (relation.kind) {
      case "values": {
        if (relation.rows.length > 1) return this.push(valuesAsUnion(relation, this.domain.ids));
        const { relation: values, keys } = this.domain.instance();
        const computed = relation.columns.map((column, at) => ({ column, value: relation.rows[0][at] }));
        return { relation: this.bind(extend(values, computed), keys), keys };
      }
      case "cteScan": {
        const sources = this.cteKeys.get(relation.cte) ?? [];
        const keys = this.fresh(sources);
        const columns = [...relation.columns, ...keys.map((column, at) => ({ column, source: sources[at] }))];
        return { relation: { ...relation, columns }, keys };
      }
      case "join":
        return this.pushJoin(relation);
      case "with":
        return this.pushWith(relation);
      case "unionAll":
      case "recursiveUnion":
        return this.pushUnion(relation);
      case "aggregate":
        return this.pushAggregate(relation);
      default:
        return this.pushUnary(relation);
    }
  }

  private isCorrelated(relation: Relation): boolean {
    if (dependsOn(relation, this.domain.outerIds)) return true;
    if (this.domain.isPerRow && relation.kind !== "scan" && hasEffects(relation)) return true;
    return (
      this.cteKeys.size > 0 && someRelation(relation, (part) => part.kind === "cteScan" && this.cteKeys.has(part.cte))
    );
  }

  private fresh(columns: readonly Column[]): Column[] {
    return columns.map(({ name, type }) => this.domain.ids.column(name, type));
  }

  /** Makes one operator read the keys where it named outer columns. */
  private bind(relation: Relation, keys: readonly Column[]): Relation {
    const values = this.domain.valuesFrom(keys);
    return mapOwnScalars(relation, (scalar) => substitute(scalar, values));
  }

  private pushUnary(relation: Relation): Bound {
    if (relation.kind === "host" && (relation.mode === "source" || relation.mode === "whole")) {
      throw unsupported("a correlated subquery with a step that the coordinator computes over all of its rows", {
        detail: relation.reason,
      });
    }
    const { relation: input, keys } = this.push(relation.inputs[0]);
    const bound = this.bind({ ...relation, inputs: [input] }, keys);
    if (bound.kind === "project") return { relation: { ...bound, keep: [...bound.keep, ...keys] }, keys };
    if (bound.kind === "window") return { relation: { ...bound, partition: [...keys, ...bound.partition] }, keys };
    return { relation: bound.kind === "limit" ? limitPerGroup(bound, input, keys, this.domain.ids) : bound, keys };
  }

  /** A side whose rows are returned without a partner needs the domain even if it names no outer column. */
  private pushJoin(relation: RelationOf<"join">): Bound {
    const { type, inputs } = relation;
    const [leftNames, rightNames] = inputs.map((input) => this.isCorrelated(input));
    const needsRight = rightNames || type === "right" || type === "full";
    const needsLeft = leftNames || (type === "inner" ? !needsRight : type !== "right");
    const left = needsLeft ? this.push(inputs[0]) : undefined;
    const right = needsRight ? this.push(inputs[1]) : undefined;
    const { keys } = (type === "right" ? right : (left ?? right)) as Bound;
    const on = left && right ? [...sameKeys(left, right), ...relation.on] : relation.on;
    const joined = this.bind(
      { ...relation, on, inputs: [left?.relation ?? inputs[0], right?.relation ?? inputs[1]] },
      keys,
    );
    if (type !== "full" || !right) return { relation: joined, keys };
    const merged = this.fresh(keys);
    const computed = merged.map((column, at) => ({
      column,
      value: coalesce(reference(keys[at]), reference(right.keys[at])),
    }));
    return { relation: extend(joined, computed), keys: merged };
  }

  private pushWith(relation: RelationOf<"with">): Bound {
    const [original, body] = relation.inputs;
    const definition = this.isCorrelated(original) ? this.push(original) : { relation: original, keys: [] };
    if (definition.keys.length > 0) this.cteKeys.set(relation.cte, definition.keys);
    const { relation: bound, keys } = this.push(body);
    const columns = [...relation.columns, ...definition.keys];
    return { relation: { ...relation, columns, inputs: [definition.relation, bound] }, keys };
  }

  private pushUnion(relation: RelationOf<"unionAll" | "recursiveUnion">): Bound {
    const first = this.push(relation.inputs[0]);
    const keys = this.fresh(first.keys);
    if (relation.kind === "recursiveUnion") this.cteKeys.set(relation.cte, keys);
    const inputs = [first, ...relation.inputs.slice(1).map((input) => this.push(input))];
    return {
      relation: {
        ...relation,
        columns: [...relation.columns, ...keys],
        inputColumns: relation.inputColumns.map((own, at) => [...own, ...inputs[at].keys]),
        inputs: inputs.map((input) => input.relation),
      },
      keys,
    };
  }

  private pushAggregate(relation: RelationOf<"aggregate">): Bound {
    const input = this.push(relation.inputs[0]);
    if (!hasGrandTotal(relation) || relation === this.domain.sparse) return this.groupByKeys(relation, input);

    // A value with no rows still has a grand total. It gets one padded row, which every call ignores.
    const { ids } = this.domain;
    const present = ids.column("present", TYPES.bool);
    const isPresent = not(isNull(reference(present)));
    const all = this.domain.instance();
    const marked = extend(input.relation, [{ column: present, value: TRUE }]);
    const padded = { relation: join("left", all.relation, marked, sameKeys(all, input)), keys: all.keys };
    const calls = relation.calls.map((call) => ({
      ...call,
      filter: and([isPresent, ...(call.filter ? [call.filter] : [])]),
    }));
    const someKeyOfEachSet = (relation.sets ?? []).flatMap((set) => set.slice(0, 1));
    if (someKeyOfEachSet.length === 0) return this.groupByKeys({ ...relation, calls }, padded);

    // The padded row also makes a group in each of the other sets, which must go.
    const rows = aggregateCall(ids, "count", [reference(present)], TYPES.int8);
    const omitted = someKeyOfEachSet.map((key) => ({ column: ids.column("grouping", TYPES.int4), of: [key] }));
    const groupings = [...(relation.groupings ?? []), ...omitted];
    const grouped = this.groupByKeys({ ...relation, calls: [...calls, rows], groupings }, padded);
    const isTotal = and(omitted.map(({ column }) => compare("=", reference(column), constant("1", TYPES.int4))));
    return {
      ...grouped,
      relation: filter(grouped.relation, [or([compare(">", reference(rows.column), bigint(0)), isTotal])]),
    };
  }

  private groupByKeys(relation: RelationOf<"aggregate">, { relation: input, keys }: Bound): Bound {
    const sets = relation.sets?.map((set) => [...keys, ...set]);
    const grouped = { ...relation, keys: [...keys, ...relation.keys], ...(sets && { sets }), inputs: [input] };
    return { relation: this.bind(grouped, keys), keys };
  }
}
