import fc from "fast-check";
import { expect, it } from "vitest";
import { SqlError } from "../../../../proto/errors.ts";
import { readLoggedTree, readTree } from "./read.ts";

/** What a node should be read as, and how PostgreSQL writes it. */
type Written = { value: unknown; text: string };

const escaped = (name: string) => name.replace(/[ \n\t(){}\\]/g, "\\$&");
const token = (name: string) => (/^(["<\d]|[+-][\d.])/.test(name) ? "\\" : "") + escaped(name);
const names = fc.oneof(
  fc.string({ unit: fc.constantFrom(...' \t(){}[]\\:"<>-1aé木'), minLength: 1, maxLength: 63 }),
  fc.constantFrom("true", "<>", "-", ":args", "i"),
);

const { node } = fc.letrec<{ node: Written }>((tie) => ({
  node: fc.oneof(
    { maxDepth: 6 },
    fc.option(fc.int8Array({ minLength: 1, maxLength: 60 }), { nil: undefined }).map((bytes) => ({
      value: { tag: "CONST", consttype: 17, consttypmod: -1, constvalue: bytes && Buffer.from(bytes) },
      text: `{CONST :consttype 17 :consttypmod -1 :constcollid 0 :location 7 :constvalue ${bytes ? `${bytes.length} [ ${bytes.join(" ")} ]` : "<>"}}`,
    })),
    fc.tuple(names, fc.array(names, { minLength: 1, maxLength: 3 })).map(([aliasname, colnames]) => ({
      value: { tag: "ALIAS", aliasname, colnames },
      text: `{ALIAS :aliasname ${token(aliasname)} :colnames (${colnames.map((name) => `"${escaped(name)}"`).join(" ")})}`,
    })),
    fc
      .tuple(fc.array(fc.integer(), { minLength: 1 }), fc.boolean(), fc.array(tie("node"), { maxLength: 3 }))
      .map(([opnos, flag, args]) => ({
        value: { tag: "OPEXPR", opnos, flag, args: args.map(({ value }) => value) },
        text: `{OPEXPR :opnos (o ${opnos.join(" ")}) :flag ${flag} :args ${args.length > 0 ? `(${args.map(({ text }) => text).join(" ")})` : "<>"}}`,
      })),
  ),
}));

/** Lines of at most 78 bytes, broken at a space where there is one. */
function logged(text: string): string {
  const lines = [];
  for (let rest = Buffer.from(text); rest.length > 0;) {
    const space = rest.length > 78 ? rest.lastIndexOf(" ", 78) : -1;
    lines.push(rest.subarray(0, space > 0 ? space : 78).toString());
    rest = rest.subarray(space > 0 ? space + 1 : 78);
  }
  return `${lines.join("\n")}\n`;
}

it("reads what was written", () => {
  const reads = ({ value, text }: Written) => void expect(readTree(text).root).toMatchObject(value as object);
  fc.assert(fc.property(node, reads), { seed: 1, numRuns: 500 });
});

it("reads a wrapped tree alike, or refuses its long names", () => {
  let refused = 0;
  const reads = ({ value, text }: Written) => {
    try {
      expect(readLoggedTree(logged(text)).root).toMatchObject(value as object);
    } catch (error) {
      if (!(error instanceof SqlError && error.code === "0A000" && text.includes("\\"))) throw error;
      refused++;
    }
  };
  fc.assert(fc.property(node, reads), { seed: 2, numRuns: 500 });
  expect(refused).toBeLessThan(50);
});

it.each(["}".repeat(40), `${"木".repeat(9)}${"(".repeat(30)}`, "\n".repeat(50)])(
  "refuses the broken name %j",
  (name) => {
    expect(() => readLoggedTree(logged(`{ALIAS :aliasname ${token(name)} :colnames <>}`))).toThrow(/long name/);
  },
);

it("rejects every truncation, and ends cleanly on any other damage", () => {
  const junk = fc.string({ unit: fc.constantFrom(..." (){}[]\\:<>-1a"), maxLength: 4 });
  const survives = ({ text }: Written, place: number, removed: number, inserted: string) => {
    const at = place % text.length;
    expect(() => readTree(text.slice(0, at))).toThrow(/malformed/);
    try {
      readTree(text.slice(0, at) + inserted + text.slice(at + removed));
    } catch (error) {
      expect(String(error)).toMatch(/malformed/);
    }
  };
  fc.assert(fc.property(node, fc.nat(), fc.nat(3), junk, survives), { seed: 3, numRuns: 2000 });
});

it("refuses deep nesting", () => {
  expect(() => readTree("{A :a (".repeat(5000))).toThrow(expect.objectContaining({ code: "54001" }));
});
