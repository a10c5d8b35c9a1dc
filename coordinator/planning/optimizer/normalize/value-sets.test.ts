import fc from "fast-check";
import { expect, it } from "vitest";
import { and, compare, constant, isNull, not, or, reference } from "../../../base/plan/scalar.ts";
import { TYPES } from "../../../base/plan/type.ts";
import { complement, overlaps, point, possibleValues } from "./value-sets.ts";

const column = { id: 1, name: "x", type: TYPES.int4 };
const x = reference(column);
const literal = (value) => constant(String(value), TYPES.int4);
const order = (a, b) => Number(a) - Number(b);
const small = fc.integer({ min: 0, max: 6 });
const OPERATORS = { "=": [0], "<>": [-1, 1], "<": [-1], "<=": [-1, 0], ">": [1], ">=": [0, 1] };

/** A condition, with a function that evaluates it. */
const { condition } = fc.letrec((tie) => ({
  condition: fc.oneof(
    { maxDepth: 3 },
    fc.tuple(fc.constantFrom(...Object.keys(OPERATORS)), small, fc.boolean()).map(([op, bound, flipped]) => ({
      scalar: flipped ? compare(op, literal(bound), x) : compare(op, x, literal(bound)),
      holds: (value) => value !== null && OPERATORS[op].includes(Math.sign(flipped ? bound - value : value - bound)),
    })),
    fc.array(small, { minLength: 1 }).map((values) => ({
      scalar: { kind: "in", type: TYPES.bool, args: [x, ...values.map(literal)] },
      holds: (value) => values.includes(value),
    })),
    fc.boolean().map((is) => ({ scalar: is ? isNull(x) : not(isNull(x)), holds: (value) => (value === null) === is })),
    fc.tuple(fc.boolean(), tie("condition"), tie("condition")).map(([both, a, b]) => ({
      scalar: (both ? and : or)([a.scalar, b.scalar]),
      holds: (value) => (both ? a.holds(value) && b.holds(value) : a.holds(value) || b.holds(value)),
    })),
  ),
}));

it("finds exactly the values that pass comparisons with constants", () => {
  const property = fc.property(condition, ({ scalar, holds }) => {
    const { intervals, hasNull } = possibleValues([scalar], column, order);
    expect(hasNull).toBe(holds(null));
    for (let value = -1; value <= 7; value += 0.5) {
      expect(overlaps(intervals, point(String(value)), order)).toBe(holds(value));
      expect(overlaps(complement(intervals, order), point(String(value)), order)).toBe(!holds(value));
    }
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
