// Builds dist/: the library as JavaScript with types, for apps that run under plain Node, ts-node, tsx or jest.
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import ts from "typescript";
import { configType } from "./config-type";

const root = join(__dirname, "../..");
const [entry, dist] = [join(root, "index.ts"), join(root, "dist")];

rmSync(dist, { recursive: true, force: true });
buildSync({
  entryPoints: [entry],
  outdir: dist,
  bundle: true,
  packages: "external",
  external: ["#cli"],
  platform: "node",
  target: "node20",
});

const { options } = ts.parseJsonConfigFileContent(
  ts.readConfigFile(join(root, "tsconfig.json"), ts.sys.readFile).config,
  ts.sys,
  root,
);
const declarations = { noEmit: false, incremental: false, noCheck: true, declaration: true, emitDeclarationOnly: true };
const { diagnostics } = ts
  .createProgram([entry], { ...options, ...declarations, rootDir: root, outDir: join(dist, "types") })
  .emit();
if (diagnostics.length) throw new Error(ts.formatDiagnostics(diagnostics, ts.createCompilerHost(options)));

// The type that zod infers has no doc comments, so this one takes its place.
writeFileSync(join(dist, "index.d.ts"), `export * from "./types/index";\n\n${configType()}`);
