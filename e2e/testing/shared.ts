import { existsSync } from "node:fs";
import { describe, it } from "vitest";
import { sharedPath } from "./shared-path.ts";

/** A suite that needs something a fresh machine lacks. Without it the suite says it was skipped, and in CI it fails. */
export function describeIf(isPresent: boolean, needs: string, name: string, suite: () => void): void {
  if (isPresent) return void describe(name, suite);
  it(name, ({ skip }) => {
    if (process.env.CI) throw new Error(`this suite needs ${needs}`);
    console.warn(`Skipped "${name}": it needs ${needs}.`);
    skip();
  });
}

export function describeWithShared(name: string, suite: () => void): void {
  describeIf(existsSync(sharedPath()), "../shared", name, suite);
}
