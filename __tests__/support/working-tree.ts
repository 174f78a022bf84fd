import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import execa from "execa";
import { ROOT } from "./files";

/** Makes `dir` a git repository of the working tree, so that uncommitted changes are tested too. */
export async function cloneWorkingTree(dir: string) {
  const { stdout } = await execa("git", ["ls-files", "--cached", "--others", "--exclude-standard"], { cwd: ROOT });
  for (const path of stdout.split("\n")) if (existsSync(join(ROOT, path))) cpSync(join(ROOT, path), join(dir, path));
  const commit = "git -c user.name=test -c user.email=test@example.com commit -qm test";
  await execa(`git init -q && git add . && ${commit}`, { cwd: dir, shell: true });
}
