// An ESLint rule against import cycles. The one in eslint-plugin-import-x misses cycles with a type-only import.
import { existsSync, readFileSync } from "node:fs";
import { dirname, relative, resolve } from "node:path";
import { memoize } from "es-toolkit";
import ts from "typescript";

function importsIn(file, text) {
  return ts
    .preProcessFile(text)
    .importedFiles.filter(({ fileName }) => fileName.startsWith("."))
    .flatMap(({ fileName, pos }) => {
      const target = [".ts", "/index.ts"].map((end) => resolve(dirname(file), fileName) + end).find(existsSync);
      return target ? [{ target, pos }] : [];
    });
}

const importsOf = memoize((file) => importsIn(file, readFileSync(file, "utf8")));

function pathBetween(from, to, seen) {
  if (from === to) return [to];
  if (seen.has(from)) return undefined;
  seen.add(from);
  for (const { target } of importsOf(from)) {
    const rest = pathBetween(target, to, seen);
    if (rest) return [from, ...rest];
  }
}

export const noCycle = {
  create: ({ filename, sourceCode, cwd, report }) => ({
    Program() {
      const seen = new Set();
      for (const { target, pos } of importsIn(filename, sourceCode.text)) {
        const cycle = pathBetween(target, filename, seen)?.map((file) => relative(cwd, file));
        if (cycle) report({ loc: sourceCode.getLocFromIndex(pos), message: `An import cycle: ${cycle.join(" > ")}.` });
      }
    },
  }),
};
