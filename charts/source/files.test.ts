import { expect, test } from "vitest";
import { generatedFiles } from "./files.ts";

// `npm run generate:chart` runs this test with --update, which rewrites the files.
test.each(Object.entries(generatedFiles()))("charts/damson/%s matches its source", async (path, text) => {
  await expect(text).toMatchFileSnapshot(`../damson/${path}`);
});
