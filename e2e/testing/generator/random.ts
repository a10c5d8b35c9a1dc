import { createHash } from "node:crypto";

/** Choices that depend only on the seed. */
export class Random {
  private bytes: Buffer;
  private used = 0;

  constructor(seed: string | number) {
    this.bytes = createHash("sha512").update(String(seed)).digest();
  }

  below(bound: number): number {
    if (this.used === this.bytes.length)
      [this.bytes, this.used] = [createHash("sha512").update(this.bytes).digest(), 0];
    return this.bytes.readUInt16BE((this.used += 2) - 2) % bound;
  }

  percent(chance: number): boolean {
    return this.below(100) < chance;
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.below(items.length)];
  }

  /** Runs one of the makers, each as often as its weight says. */
  weighted<Item>(...choices: (readonly [number, () => Item])[]): Item {
    let left = this.below(choices.reduce((sum, [weight]) => sum + weight, 0));
    return choices.find(([weight]) => (left -= weight) < 0)![1]();
  }

  several<Item>(least: number, most: number, make: (index: number) => Item): Item[] {
    return Array.from({ length: least + this.below(most - least + 1) }, (_, index) => make(index));
  }
}
