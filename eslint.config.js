import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";
import { layers, SOURCES, TESTS } from "./scripts/layers.js";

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
  { files: SOURCES, ignores: TESTS, plugins: { damson: { rules: { layers } } }, rules: { "damson/layers": "error" } },
);
