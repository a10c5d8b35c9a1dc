import type { ErrorData } from "../../proto/errors.ts";
import type { Evaluation } from "../../proto/evaluation.ts";
import { duck, taskSql, type DuckSql } from "../../proto/sql.ts";
import type { BinaryForm } from "./binary-values.ts";
import { fieldName } from "./text/normal-rows.ts";
import type { Shape } from "./text/shapes.ts";
import type { Family } from "./text/spellings.ts";
import type { Filter, ForeignColumn, FileFormat, ScanRequest } from "./wrapper.ts";

/** The name under which SQL sees the canonical text that the host made of a field's text. */
export function convertedName(index: number): DuckSql {
  return duck.identifier(`converted${index}`);
}

/** A field of the input. Its SQL reads `fieldName` and `convertedName`. */
export type FieldSpec = Readonly<{
  name: string;
  family: Family;
  /** DuckDB's type for the stored value. */
  stored: string;
  /** Which texts a segment may cast by itself, and the value that it gets. */
  fast?: Readonly<{ accepts: string; value: string }>;
  shape?: Shape;
  /** Which of the scan's `conversions` reads its other texts. */
  conversion: number;
  converted: string;
  /** Why its domain refuses a NULL. Such a field is never `fast`, and has no shape. */
  nullFault?: ErrorData;
}>;

/** The value of a text that is NULL, has the field's shape, or is one that it `fast.accepts`. */
export function usualValue({ fast, shape }: FieldSpec, index: number): DuckSql {
  return fast ? taskSql(fast.value) : shape ? fieldName(index) : duck`NULL`;
}

/** `sql` reads the source's columns with the indexes in `columns`. `filter` says the same, if it is simple. */
export type Condition = Readonly<{ sql: string; columns: readonly number[]; filter?: Filter }>;

export function allOf(conditions: readonly Condition[]): DuckSql {
  const tests = conditions.map(({ sql }) => duck`(${taskSql(sql)})`);
  return duck.join(tests, " AND ", duck`true`);
}

/** What a `foreign` source does on one node. */
export type ScanSpec = Readonly<{
  /** Where the coordinator answers this scan's questions. */
  topic: string;
  /** Labels the metrics. */
  wrapper: string;
  /** The table, as errors name it. */
  subject: string;
  /** Every field is checked, whether or not a column needs it. */
  fields: readonly FieldSpec[];
  /**
   * Each takes numbered texts, and returns those that are not canonical: the number, then the canonical text or else a
   * row of `pg_input_error_info` as JSON.
   */
  conversions: readonly Evaluation[];
  /** For each of the source's columns, the index of its field, or its SQL. */
  values: readonly (number | string)[];
  /** Rows that fail one need not be kept. */
  conditions: readonly Condition[];
  /** The scan may stop once it has kept this many rows. */
  limit?: number;
  /** By default, one for each of the node's threads. */
  workers?: number;
  input: Readonly<
    | { kind: "coordinator"; format: FileFormat; columns: readonly ForeignColumn[] }
    | {
        kind: "heldFile";
        columns: readonly ForeignColumn[];
        size: number;
        share: Readonly<{ index: number; of: number }>;
      }
    | { kind: "binary"; forms: readonly BinaryForm[] }
    | { kind: "wrapper"; request: ScanRequest; splits: readonly unknown[]; timeoutSeconds: number }
  >;
  /** Whether bad rows are counted, in which case a Parquet file's unread columns are checked too. */
  countsRejects: boolean;
}>;
