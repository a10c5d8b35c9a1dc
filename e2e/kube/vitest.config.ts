import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["e2e/kube/*.test.ts"],
    // Each test goes on from the state that the one before it left.
    bail: 1,
    fileParallelism: false,
    reporters: ["verbose"],
    testTimeout: 900_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 480_000, interval: 1_000 } },
  },
});
