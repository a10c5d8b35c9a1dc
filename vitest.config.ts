import { defineConfig } from "vitest/config";

const limits = { testTimeout: 120_000, hookTimeout: 180_000 };
const built = ["node_modules", "dist"];

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      { test: { ...limits, name: "unit", exclude: [...built, "e2e"] } },
      {
        test: {
          ...limits,
          name: "e2e",
          include: ["e2e/**/*.test.ts"],
          exclude: ["e2e/kube"],
          globalSetup: "e2e/testing/global-setup.ts",
        },
      },
    ],
  },
});
