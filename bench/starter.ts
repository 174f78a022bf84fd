import { cpSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import execa from "execa";
import type { BenchCommand } from "./measure";

const ROOT = join(__dirname, "..");

/** Sets up `dir` as a checkout with a copy of the starter project's config and manifests. The code is symlinked. */
export function copyStarterProject(dir: string): void {
  for (const name of ["eks.yaml", "manifests", "main.ts", "cdktf.json", "package.json"]) {
    cpSync(join(ROOT, name), join(dir, name), { recursive: true });
  }
  for (const name of ["bin", "src", "stacks", "node_modules"]) symlinkSync(join(ROOT, name), join(dir, name));
}

/**
 * Unpacks what `npm pack` builds into a new project in `dir`, and runs `ekstack init` there. `dir` must lie inside a
 * folder from `copyStarterProject`, where Node finds the package's dependencies.
 */
export async function installStarter(dir: string): Promise<string> {
  const unpacked = join(dir, "node_modules/ekstack");
  mkdirSync(unpacked, { recursive: true });
  const { stdout: tarball } = await execa("npm", ["pack", "--silent", "--pack-destination", dir], { cwd: ROOT });
  await execa("tar", ["xf", join(dir, tarball), "--strip-components=1", "-C", unpacked]);
  await execa(process.execPath, [join(unpacked, "bin/ekstack.js"), "init"], { cwd: dir });
  return dir;
}

/**
 * Returns the `app` command of cdktf.json, to run in the checkout `dir` as cdktf runs it. The command succeeds only if
 * the synthesized `kube` stack contains the text `proof`.
 */
export function appCommand(title: string, dir: string, config: string, proof: string): BenchCommand {
  const { app } = JSON.parse(readFileSync(join(dir, "cdktf.json"), "utf8")) as { app: string };
  const outdir = join(dir, config, "../cdktf.out");
  mkdirSync(outdir, { recursive: true });
  // The file is removed after each run, so that the output of an earlier run cannot pass the check.
  const output = '"$CDKTF_OUTDIR/stacks/kube/cdk.tf.json"';
  return {
    title,
    argv: ["sh", "-c", `${app} && grep -o -m1 '${proof}' ${output} && rm ${output}`],
    cwd: dir,
    env: { CDKTF_OUTDIR: outdir, EKSTACK_CONFIG: config },
    prints: new RegExp(proof),
  };
}
