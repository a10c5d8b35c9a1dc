import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { Plan } from "../../base/plan/physical.ts";
import type { Query } from "../../base/plan/relation.ts";

const MAX_KEY_LENGTH = 512 * 1024;
/** Measured by the length of the queries' descriptions, to which a plan's size is roughly proportional. */
const MAX_TOTAL_LENGTH = 16 * 1024 * 1024;

/**
 * Plans by everything that the optimizer read: the translated query, its tables and the settings. A table's description
 * is a new object after DDL or ANALYZE, and so are settings after a SET, so nothing needs to be invalidated.
 */
export class PlanCache {
  private readonly plans = new LRUCache<string, Plan>({ maxSize: MAX_TOTAL_LENGTH });
  private readonly numbers = new WeakMap<object, number>();
  private seen = 0;

  async planOf(
    query: Query,
    settings: Readonly<Record<string, string>>,
    segments: number,
    optimize: () => Promise<Plan>,
  ): Promise<{ plan: Plan; isCached: boolean }> {
    const description = this.describe([query, this.numberOf(settings), segments]);
    const key = description && hash("sha256", description, "base64");
    const known = key && this.plans.get(key);
    if (known) return { plan: known, isCached: true };
    const plan = await optimize();
    if (key) this.plans.set(key, plan, { size: description.length });
    return { plan, isCached: false };
  }

  /** Undefined for what is too large to keep, or holds a wrapper's state. */
  private describe(root: unknown): string | undefined {
    let text = "";
    for (const pending = [root]; pending.length > 0;) {
      const value = pending.pop();
      if (text.length > MAX_KEY_LENGTH) return undefined;
      if (typeof value !== "object" || value === null) {
        text += `${JSON.stringify(value)},`;
      } else if ("placement" in value) {
        text += `#${this.numberOf(value)},`;
      } else if ("sqlName" in value) {
        text += `${JSON.stringify(Object.values(value))},`;
      } else {
        if ("foreign" in value) return undefined;
        text += Array.isArray(value) ? `[${value.length}]` : `{${Object.keys(value).join()}}`;
        for (const part of Object.values(value)) pending.push(part);
      }
    }
    return text;
  }

  private numberOf(described: object): number {
    const number = this.numbers.get(described) ?? this.seen++;
    this.numbers.set(described, number);
    return number;
  }
}
