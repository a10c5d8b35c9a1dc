import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { quoteShellWord } from "./quote.ts";

test.each(["restored", "", "my data", `it's "$HOME" \\ *`, "~"])("a shell reads %j back as one word", (word) => {
  expect(execFileSync("sh", ["-c", `printf '[%s]' ${quoteShellWord(word)}`], { encoding: "utf8" })).toBe(`[${word}]`);
});
