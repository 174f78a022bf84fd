// Lets Node run TypeScript with no build step: `node -r ./bin/typescript.js main.ts`.
// This loader starts esbuild only for a file that changed. With tsx in its place, synth would miss its target in the
// benchmark: see docs/contributing/benchmarks.md.
const { readFileSync } = require("node:fs");
const { cached } = require("./cache.js");

const options = {
  loader: "ts",
  format: "cjs",
  target: "node20",
  sourcemap: "inline",
  sourcesContent: false,
  supported: { "dynamic-import": false },
};

require.extensions[".ts"] = (module, file) => {
  const source = readFileSync(file, "utf8");
  const compile = () => require("esbuild").transformSync(source, { ...options, sourcefile: file }).code;
  module._compile(cached(file, JSON.stringify(options) + source, compile), file, "commonjs");
};

if (process.argv.includes("--debug")) process.setSourceMapsEnabled(true);
