import { join } from "node:path";
import execa from "execa";
import { linkProviders } from "../../lab/host/environment";
import { condaPrefixOf, installToolsets, programPathOf } from "../../lab/host/install";
import { valueAt } from "../../src/data/values";
import { folderWith, writeFiles } from "./files";

interface Diagnostic {
  severity: string;
  summary: string;
  detail: string;
  range?: { filename: string };
}

/**
 * What `terraform validate` finds wrong with each stack. Starting the AWS provider is most of its time, so the stacks
 * are validated together, as the modules of one root, without their own backend and provider blocks.
 */
export async function validateAll(stacks: Record<string, object>[]): Promise<string[][]> {
  await installToolsets((_, work) => work());
  const cwd = folderWith();
  for (const toolset of ["tools", "bindings"] as const) linkProviders(join(cwd, "plugins"), condaPrefixOf(toolset));
  const env = { CHECKPOINT_DISABLE: "1", TF_CLI_CONFIG_FILE: "/dev/null" };
  const terraform = (...args: string[]) =>
    execa(programPathOf("tools", "terraform"), args, { cwd, env, reject: false });
  for (const [index, { provider, import: imports, variable, terraform: settings, ...stack }] of stacks.entries()) {
    const defaults = Object.keys(variable ?? {}).map((name) => [name, { default: null }]);
    const module = {
      ...stack,
      variable: variable && Object.fromEntries(defaults),
      terraform: { ...settings, backend: undefined },
    };
    writeFiles(cwd, { [`${index}/cdk.tf.json`]: JSON.stringify(module) });
  }

  const faults = stacks.map((): string[] => []);
  const awsVersionOf = (index: number) => valueAt(stacks[index], ["terraform", "required_providers", "aws", "version"]);
  let unchecked = [...faults.keys()];
  while (unchecked.length) {
    // A root has one version of a provider.
    const batch = unchecked.filter((index) => awsVersionOf(index) === awsVersionOf(unchecked[0]));
    const module = Object.fromEntries(batch.map((index) => [`stack_${index}`, { source: `./${index}` }]));
    writeFiles(cwd, { "main.tf.json": JSON.stringify({ module }) });
    const init = await terraform("init", "-no-color", "-upgrade", "-plugin-dir=plugins");
    if (init.failed) throw new Error(init.stderr);
    const { valid, diagnostics } = JSON.parse((await terraform("validate", "-json")).stdout);
    for (const { severity, summary, detail, range } of diagnostics as Diagnostic[]) {
      const found = faults[parseInt(range?.filename ?? "")];
      if (severity === "error" && !found) throw new Error(`${summary}: ${detail}`);
      if (severity === "error") found.push(`${summary}: ${detail}`);
    }
    // An error in one module can hide those of others, so faulty ones are taken out until the rest is valid.
    unchecked = unchecked.filter((index) => (valid ? !batch.includes(index) : faults[index].length === 0));
  }
  return faults;
}
