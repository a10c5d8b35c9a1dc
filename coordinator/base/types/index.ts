// How DuckDB holds each of PostgreSQL's types, and the SQL that computes each function exactly as PostgreSQL does.
// What has no such SQL here is left to a PostgreSQL.
export { compileAggregate, segmentsAggregate } from "./aggregates/aggregate.ts";
export { ofOneRow, splitAggregate } from "./aggregates/split.ts";
export { compileWindow, segmentsWindow } from "./aggregates/window.ts";
export {
  comparisonKey,
  equalsAsText,
  joinKeys,
  orderingKey,
  segmentsCompare,
  segmentsEquate,
  sortKeySql,
} from "./compare.ts";
export { commonForm, commonFormOf, convertForm } from "./convert.ts";
export { engineType, storedForm, type Form, type Bindings, type Settings, type Value } from "./form.ts";
export { constantValue, fromCanonicalText } from "./io/canonical-input.ts";
export { canOutput, outputField } from "./io/data-row.ts";
export { fastInput } from "./io/fast-input.ts";
export { NO_DECLINING_SETTING } from "./declining.ts";
export { canonicalText, outputText, printsCanonically } from "./io/output.ts";
export {
  BUCKETS,
  bucketOf,
  hasHashAmong,
  hashFamily,
  keyHash,
  ownerOfBucket,
  ownerOfInteger,
  PLACEMENT_FINGERPRINT,
  segmentOf,
} from "./placement.ts";
export { compileScalar, compileSetReturning, segmentsCompute } from "./scalar.ts";
export { share } from "./sql.ts";
export { compareValues, stripeMayMatch, valueToNumber } from "./values.ts";
export { FIT_SETTING } from "./numeric/forms.ts";
export { mayOverflow } from "./overflow.ts";
