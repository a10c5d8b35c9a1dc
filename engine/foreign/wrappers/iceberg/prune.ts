// Which manifests and files may hold a row that passes a scan's filters.
import type { Filter, ForeignColumn } from "../../wrapper.ts";
import { valueFor, type Entry, type Manifest } from "./manifests.ts";
import { specOf, type Field, type Metadata } from "./metadata.ts";
import { isOrdered, project, resultType } from "./transforms.ts";
import { compare, fromBound, fromPartition, keepsOrder, rangesOf, type Range } from "./values.ts";

/** Without ranges, any value that is not NULL may pass. */
type Test = Readonly<{ field: Field; wantsNull: boolean; ranges?: readonly Range[] }>;
type PartitionTest = Test & Readonly<{ position: number; transform: string }>;
/** What is known of some rows' values. */
type Held = Range & Readonly<{ mayHaveNull: boolean; mayHaveValue: boolean }>;

export class Pruner {
  readonly #metadata: Metadata;
  readonly #tests: readonly Test[];
  readonly #bySpec = new Map<number, readonly PartitionTest[]>();

  /** `fields` has the field of each column. */
  constructor(
    metadata: Metadata,
    fields: readonly Field[],
    columns: readonly ForeignColumn[],
    filters: readonly Filter[],
  ) {
    this.#metadata = metadata;
    this.#tests = filters
      .filter(({ column }) => typeof fields[column].type === "string")
      .map((filter) => {
        const field = fields[filter.column];
        const isCompared = filter.values.length > 0 && keepsOrder(field.type, columns[filter.column]);
        return {
          field,
          wantsNull: filter.op === "isNull",
          ranges: isCompared ? rangesOf(filter, field.type) : undefined,
        };
      });
  }

  keepsManifest({ partition_spec_id: spec, partitions }: Manifest): boolean {
    return this.#partitionTests(spec).every((test) => {
      const summary = partitions?.[test.position];
      if (!summary) return true;
      const type = resultType(test.transform, test.field.type);
      const [low, high] = [summary.lower_bound, summary.upper_bound].map((bound) => fromBound(bound, type));
      const isUsable = isOrdered(test.transform, high);
      return mayPass(test, { ...(isUsable && { low, high }), mayHaveNull: summary.contains_null, mayHaveValue: true });
    });
  }

  keepsPartition({ spec, partition }: Entry): boolean {
    return this.#partitionTests(spec).every((test) => {
      const stored = partition[test.position];
      if (stored === null) return test.wantsNull;
      const value = fromPartition(stored, resultType(test.transform, test.field.type));
      const known = isOrdered(test.transform, value) ? value : undefined;
      return mayPass(test, { low: known, high: known, mayHaveNull: false, mayHaveValue: true });
    });
  }

  keepsRows({ file }: Entry): boolean {
    return this.#tests.every((test) => {
      const { id, type } = test.field;
      const nulls = valueFor(file.null_value_counts, id);
      const [low, high] = [file.lower_bounds, file.upper_bounds].map((bounds) => fromBound(valueFor(bounds, id), type));
      return mayPass(test, { low, high, mayHaveNull: nulls !== 0n, mayHaveValue: nulls !== file.record_count });
    });
  }

  #partitionTests(spec: number): readonly PartitionTest[] {
    const tests =
      this.#bySpec.get(spec) ??
      specOf(this.#metadata, spec).flatMap(({ "source-id": source, transform }, position) =>
        this.#tests
          .filter(
            ({ field }) => field.id === source && /^(identity|bucket|truncate|year|month|day|hour)\b/.test(transform),
          )
          .map((test) => {
            const ranges = test.ranges?.map((range) => project(transform, test.field.type, range) ?? {});
            return { ...test, ranges, position, transform };
          }),
      );
    this.#bySpec.set(spec, tests);
    return tests;
  }
}

function mayPass({ wantsNull, ranges = [{}] }: Test, held: Held): boolean {
  const reaches = (from: Range, to: Range): boolean =>
    from.low === undefined || to.high === undefined || compare(from.low, to.high) <= 0;
  if (wantsNull) return held.mayHaveNull;
  return held.mayHaveValue && ranges.some((range) => reaches(range, held) && reaches(held, range));
}
