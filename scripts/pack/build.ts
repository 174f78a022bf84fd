// Builds dist/: the CLI, the lab's daemon, and the library as JavaScript with types.
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";
import { writeBundles } from "./bundles";
import { configInputDeclaration } from "./config-type";

const root = join(__dirname, "../..");
const entry = join(root, "index.ts");
const dist = join(root, "dist");

rmSync(dist, { recursive: true, force: true });
void writeBundles(root, dist);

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
writeFileSync(join(dist, "index.d.ts"), `export * from "./types/index";\n\n${configInputDeclaration()}`);
