import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import execa from "execa";
import { typeScriptRunCommand } from "../../src/commands/init/package-json";
import { folderWith, ROOT, writeFiles } from "../support/files";

test.each(["commonjs", "module"])("an edit of the same length is picked up at once, in a %s package", async (type) => {
  const dir = folderWith({ "package.json": JSON.stringify({ type }) });
  mkdirSync(join(dir, "node_modules"));
  symlinkSync(ROOT, join(dir, "node_modules/ekstack"));
  for (const word of ["one", "two", "one"]) {
    writeFiles(dir, { "main.ts": `const word: string = "${word}"; console.log(word);` });
    expect((await execa(typeScriptRunCommand({ type }, "main.ts"), { cwd: dir, shell: true })).stdout).toBe(word);
  }
});
