import type { IdSource } from "../../../base/plan/scalar.ts";

/** Rewrites that never make a plan worse, so they are applied without costing. Any of them may be switched off. */
export const NORMALIZATION_RULES = {
  FoldConstants: "Evaluates logic, comparisons and integer arithmetic on constants.",
  FactorDisjunction: "Takes the conditions that all branches of an OR share out of it.",
  DetectContradiction: "Replaces rows that must meet conflicting conditions by no rows.",
  PropagateEmpty: "Removes the operators that an empty input makes pointless.",
  SubqueryToSemiJoin: "Turns EXISTS and IN conditions into semi joins, and their negations into anti joins.",
  PullUpCorrelation: "Turns a subquery's correlated conditions into join conditions, so that it needs no domain.",
  PushDownFilter: "Tests each condition as early as possible.",
  SimplifyOuterJoin: "Makes a join inner when a later condition drops its padded rows.",
  OuterJoinToAntiJoin: "Makes a left join an anti join when only its padded rows are kept.",
  ImplyFromDisjunction: "Filters a join's input by what an OR over both inputs implies for it.",
  InferTransitiveFilter: "Copies a comparison with constants to the columns that are equal to its own.",
  InlineCte: "Puts a common table expression in place of its readers when sharing it gains nothing.",
  PushFilterIntoCte: "Keeps only those rows of a shared common table expression that some reader wants.",
  RemoveRename: "Reads a column itself instead of its copy.",
  PruneColumns: "Stops reading and computing the columns that nothing uses.",
  RemoveUnusedJoin: "Removes a left or mark join that adds neither rows nor used columns.",
  RemoveRedundantDistinct: "Removes a DISTINCT over rows that are unique already, or whose reader ignores duplicates.",
  PercentileToWindow: "Finds a percentile by ranking the rows, which can spill, instead of collecting their values.",
  EliminatePartitions: "Scans only the partitions whose bounds allow a matching row.",
} as const;

/** Rewrites that change a query too widely for the memo. The query is planned with and without each, and cost decides. */
export const COSTED_REWRITES = {
  InlineSharedCte: "Gives each reader of a common table expression its own copy, narrowed by its own conditions.",
  PercentileInRange: "Counts the rows in ranges of a percentile's order, and ranks only the range that holds it.",
  RecurseOnSegments: "Runs a recursion's steps on all segments, so that the tables it reads are not gathered.",
  ShareRepeatedAggregate: "Computes an aggregate once for all the views and subqueries that spell it alike.",
  SpreadWindow: "Computes a window with no PARTITION BY on all segments, a range of its order on each.",
  SubqueryToWindow: "Computes an aggregate subquery over the outer query's own table as a window function.",
} as const;

export type NormalizationRule = keyof typeof NORMALIZATION_RULES | keyof typeof COSTED_REWRITES;

export type Context = Readonly<{
  ids: IdSource;
  /** The session's. */
  settings: Readonly<Record<string, string>>;
  /** Asked once a rule is known to apply: false if it is switched off, else the use is recorded. */
  fire(rule: NormalizationRule): boolean;
  /** Offers a costed rewrite of the thing that `subject` numbers. True if this attempt is to make it. */
  choose(rule: keyof typeof COSTED_REWRITES, subject: number): boolean;
}>;
