// The lint rule that keeps imports pointing down, and the superuser's SQL low. docs/architecture.md draws the layers.
import { readFileSync } from "node:fs";
import { posix, relative, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { globSync } from "tinyglobby";

const ROOT = fileURLToPath(new URL("..", import.meta.url));

/** From the top down. Folders on one floor may not import each other, so the roles meet only through proto/. */
const FLOORS = {
  "": ["cli", "coordinator segment operator", "engine postgres", "runtime", "proto"],
  coordinator: ["server", "operations", "statements", "execution", "planning", "data", "context", "base"],
};

const OPTIMIZER = "coordinator/planning/optimizer/";
const PURE = /^(coordinator\/(base|planning\/optimizer)\/|proto\/|zod$)/;
const MAY_TRUST = /^(?!coordinator\/)|^coordinator\/(data|context)\//;
/** Users' wrappers are modules that only the configuration names. */
const LOADS_WRAPPERS = "engine/foreign/registry.ts";

export const SOURCES = FLOORS[""].flatMap((floor) => floor.split(" ")).map((folder) => `${folder}/**/*.{ts,cts}`);
export const TESTS = ["**/*.test.ts", "**/testing/**"];

function targetOf(file, specifier) {
  return specifier.startsWith(".") ? posix.join(posix.dirname(file), specifier) : specifier;
}

/** Each source file with each of the project's files that it imports, for types or for values. */
export function readImports() {
  return globSync(SOURCES, { cwd: ROOT, ignore: TESTS }).flatMap((file) =>
    [...readFileSync(ROOT + file, "utf8").matchAll(/\b(?:from |import |import\()["`](\.[^"`]*)["`]/g)].map(
      ([, specifier]) => [file, targetOf(file, specifier)],
    ),
  );
}

/** The two entries of one folder in which the paths part. */
function siblingsOf(file, target) {
  const [from, to] = [file.split("/"), target.split("/")];
  const depth = from.findIndex((name, at) => name !== to[at]);
  return [from, to].map((names) => names.slice(0, depth + 1).join("/"));
}

/** Gives a function that says what is wrong with a file's import of another, if anything. */
export function judgeAmong(imports) {
  const graph = new Map();
  for (const [from, to] of imports.map((pair) => siblingsOf(...pair)))
    graph.set(from, (graph.get(from) ?? new Set()).add(to));

  /** Files of one folder may call each other, as those of a recursive descent do, so a circle must hold a folder. */
  function circleThrough(from, to) {
    const seen = new Set();
    const paths = [[from, to]];
    for (const path of paths) {
      const hasFolder = path.some((entry) => !posix.extname(entry));
      const last = path.at(-1);
      if (last === from && hasFolder) return path;
      if (last === from || seen.has(`${last} ${hasFolder}`)) continue;
      seen.add(`${last} ${hasFolder}`);
      for (const next of graph.get(last) ?? []) paths.push([...path, next]);
    }
    return undefined;
  }

  return (file, target) => {
    const [from, to] = siblingsOf(file, target);
    const floors = FLOORS[from.split("/").slice(0, -1).join("/")];
    if (floors) {
      const floorOf = (entry) => floors.findIndex((floor) => floor.split(" ").includes(posix.basename(entry)));
      return floorOf(from) >= 0 && floorOf(from) < floorOf(to) ? undefined : `${to} is not a layer below ${from}.`;
    }
    const circle = circleThrough(from, to);
    return circle && `This import closes a circle: ${circle.join(" -> ")}.`;
  };
}

function forbidden(file, target) {
  if (file.startsWith(OPTIMIZER) && !PURE.test(target))
    return "The optimizer is pure: a query and metadata in, a plan out.";
  return /\/testing\/|\.test\.ts$/.test(target) ? "Only tests may import what belongs to tests." : undefined;
}

/** The text of a string, or of a template that has no holes. */
function textOf(node) {
  return node.type === "TemplateLiteral" && node.expressions.length === 0 ? node.quasis[0].value.cooked : node.value;
}

let judge;

export const layers = {
  meta: { type: "problem" },
  create(context) {
    judge ??= judgeAmong(readImports());
    const file = relative(ROOT, context.filename).replaceAll(sep, "/");
    const faultOf = (specifier) => {
      if (typeof specifier !== "string") return file !== LOADS_WRAPPERS && "A computed import cannot be checked.";
      const target = targetOf(file, specifier);
      return forbidden(file, target) ?? (specifier.startsWith(".") && judge(file, target));
    };
    const check = ({ source }) => {
      const message = source && faultOf(textOf(source));
      if (message) context.report({ node: source, message });
    };
    const checkName = (node) => {
      const name = node.property ?? node.key;
      if (MAY_TRUST.test(file) || (node.computed ? textOf(name) : (name.name ?? name.value)) !== "trusted") return;
      context.report({ node, message: "SQL that runs as the host's superuser belongs in data or context." });
    };
    return {
      "ImportDeclaration, ImportExpression, TSImportType, ExportNamedDeclaration, ExportAllDeclaration": check,
      "MemberExpression, ObjectPattern > Property": checkName,
    };
  },
};
