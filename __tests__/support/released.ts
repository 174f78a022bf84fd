import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import execa from "execa";
import { folderWith, ROOT } from "./files";

/** The commit whose configs, manifests and state are format 1. */
const FORMAT_1 = "3621c0a";

/** A folder with the code of a released commit, on today's packages. */
export async function releasedCode(commit = FORMAT_1) {
  const dir = folderWith();
  await execa("tar", ["x", "-C", dir], {
    input: (await execa("git", ["archive", commit], { cwd: ROOT, encoding: null })).stdout,
  });
  if (commit === FORMAT_1) {
    // It works only in an account that does not see this zone, and the lab's does.
    const regions = join(dir, "src/catalog/regions.ts");
    writeFileSync(regions, readFileSync(regions, "utf8").replace('"cac1-az3"', '"cac1-az3", "apne1-az3"'));
  }
  symlinkSync(join(ROOT, "node_modules"), join(dir, "node_modules"));
  return dir;
}
