import { readFileSync } from "node:fs";

/** A page's code blocks in one language, with stand-ins for its servers and files. */
export function examplesOf(page: string, language: string, standIns: Readonly<Record<string, string>> = {}): string {
  const blocks = readFileSync(new URL(`../../${page}`, import.meta.url), "utf8").matchAll(/^```(\w+)\n(.*?)^```/gms);
  const text = [...blocks].flatMap((block) => (block[1] === language ? block[2] : [])).join("");
  return Object.entries(standIns).reduce((done, [written, standIn]) => done.replaceAll(written, standIn), text);
}
