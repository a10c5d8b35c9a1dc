// Faults that were reported against other MPP databases, each about where rows and NULLs are after an operator.
import { readFileSync } from "node:fs";
import { expect, it, onTestFinished } from "vitest";
import { postgresTool } from "../testing/client.ts";
import { openDatabase } from "../testing/database.ts";
import { sharedPath } from "../testing/shared-path.ts";
import { describeWithShared } from "../testing/shared.ts";

describeWithShared("reported planning faults", () => {
  it.each([
    "direct-dispatch-cross-type",
    "empty-input-rollup",
    "motion-deadlock",
    "not-in-null",
    "replicated-outer-side",
    "replicated-union-all",
  ])("%s prints what PostgreSQL does", async (name) => {
    const [script, expected] = ["sql", "out"].map((ending) =>
      readFileSync(sharedPath("cases", `${name}.${ending}`), "utf8"),
    );
    const database = await openDatabase();
    onTestFinished(database.close);
    const { stdout, stderr } = await postgresTool(
      "psql",
      ["-XA", "-P", "null=NULL", "-v", "VERBOSITY=sqlstate", database.url],
      script,
    );
    expect(stdout, stderr).toBe(expected);
  });
});
