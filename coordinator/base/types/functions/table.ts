// Scalar functions as DuckDB's SQL, in a file for each family, by PostgreSQL's signatures.
import { SPREAD_FUNCTIONS } from "./spreads.ts";
import { indexOf, type Functions } from "./definition.ts";
import { DATETIME_FUNCTIONS } from "./datetimes.ts";
import { FIELD_FUNCTIONS } from "./fields.ts";
import { FLOAT_FUNCTIONS } from "./floats.ts";
import { INTEGER_FUNCTIONS } from "./integers.ts";
import { LIKE_FUNCTIONS } from "./like.ts";
import { NUMERIC_FUNCTIONS } from "./numerics.ts";
import { STRING_FUNCTIONS } from "./strings.ts";
import { ADDRESS_FUNCTIONS } from "./addresses.ts";
import { ARRAY_FUNCTIONS } from "./arrays.ts";
import { BYTE_FUNCTIONS } from "./bytes.ts";
import { FORMATTING_FUNCTIONS } from "./formatting.ts";
import { INTERVAL_FUNCTIONS } from "./intervals.ts";
import { JSON_FUNCTIONS } from "./json.ts";
import { RANGE_CHOICES } from "./range-choice.ts";
import { RANGE_FUNCTIONS } from "./ranges.ts";
import { REGEX_FUNCTIONS } from "./regexes.ts";

/** Every scalar function that segments compute. The host computes the rest. */
export const FUNCTIONS: Functions = {
  ...INTEGER_FUNCTIONS,
  ...FLOAT_FUNCTIONS,
  ...NUMERIC_FUNCTIONS,
  ...STRING_FUNCTIONS,
  ...LIKE_FUNCTIONS,
  ...DATETIME_FUNCTIONS,
  ...FIELD_FUNCTIONS,
  ...INTERVAL_FUNCTIONS,
  ...FORMATTING_FUNCTIONS,
  ...REGEX_FUNCTIONS,
  ...BYTE_FUNCTIONS,
  ...ARRAY_FUNCTIONS,
  ...JSON_FUNCTIONS,
  ...ADDRESS_FUNCTIONS,
  ...RANGE_FUNCTIONS,
  ...RANGE_CHOICES,
  ...SPREAD_FUNCTIONS,
};

export const findFunction = indexOf(FUNCTIONS);
