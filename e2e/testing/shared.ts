// The public data sets and cases live beside the project, in ../shared.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, it } from "vitest";

const SHARED = fileURLToPath(new URL("../../../shared", import.meta.url));

export function sharedPath(...parts: string[]): string {
  return join(SHARED, ...parts);
}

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
  describeIf(existsSync(SHARED), "../shared", name, suite);
}
