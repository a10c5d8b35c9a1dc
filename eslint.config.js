import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

const forbid = (files, message, group) => ({
  files: [files],
  ignores: ["**/*.test.ts", "**/testing/**"],
  rules: { "no-restricted-imports": ["error", { patterns: [{ regex: group.join("|"), message }] }] },
});
const folders = (...names) => names.map((name) => `^(\\.\\./)+${name}/`);

export default defineConfig(
  { ignores: ["dist", ".damson", "proto/generated"] },
  js.configs.recommended,
  typescript.configs.recommended,
  { files: ["**/*.js"], languageOptions: { globals: { process: "readonly", console: "readonly", URL: "readonly" } } },
  { rules: { "@typescript-eslint/no-unused-vars": ["error", { argsIgnorePattern: "^_", ignoreRestSiblings: true }] } },
  {
    files: ["**/*.ts"],
    ignores: ["**/*.test.ts", "**/testing/**", "e2e/**"],
    rules: { "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }] },
  },
  forbid("coordinator/**", "Roles meet only through proto/.", folders("segment", "operator")),
  forbid("segment/**", "Roles meet only through proto/.", folders("coordinator", "operator")),
  forbid("operator/**", "Roles meet only through proto/.", folders("coordinator", "segment")),
  forbid("engine/**", "The engine runs inside any role.", folders("coordinator", "segment", "operator")),
  forbid("coordinator/planning/optimizer/**", "The optimizer is pure: a query and metadata in, a plan out.", [
    ...folders("segment", "operator", "engine", "runtime", "host", "session", "wire", "storage", "dispatch"),
    ...folders("catalog", "cluster", "translate", "ddl"),
    "^node:(fs|net|http|child_process|timers|worker_threads)",
    "^@(grpc|duckdb)/",
  ]),
);
