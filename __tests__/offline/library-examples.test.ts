import { existsSync } from "node:fs";
import { join } from "node:path";
import execa from "execa";
import { globSync } from "tinyglobby";
import { config } from "../support/builders";
import { folderWith, ROOT } from "../support/files";
import { installPackage, programsIn } from "../support/library-apps";

const programs = globSync("docs/**/*.md", { cwd: ROOT })
  .sort()
  .flatMap((page) => programsIn(page).map((code, index) => [`${page.replace(/\W/g, "-")}-${index + 1}.ts`, code]));
const compilerOptions = {
  strict: true,
  target: "es2023",
  module: "preserve",
  noEmit: true,
  skipLibCheck: true,
  paths: { ekstack: [join(ROOT, "index.ts")] },
};
const dir = folderWith({
  ...Object.fromEntries(programs),
  "eks.yaml": config(),
  "tsconfig.json": JSON.stringify({ compilerOptions }),
});
installPackage(dir);

test("the manual's examples compile", async () => {
  expect(programs.length).toBeGreaterThan(5);
  const { all } = await execa(join(ROOT, "node_modules/.bin/tsc"), [], { cwd: dir, reject: false, all: true });
  expect(all).toBe("");
});

test.each(programs.map(([name]) => name))("%s synthesizes", async (name) => {
  const env = { CDKTF_OUTDIR: `${name}.out`, EKSTACK_STATE_DIR: `${name}.state` };
  await execa(process.execPath, ["-r", join(ROOT, "bin/typescript.js"), name], { cwd: dir, env });
  expect(existsSync(join(dir, env.CDKTF_OUTDIR, "manifest.json"))).toBe(true);
});
