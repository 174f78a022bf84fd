import { copyFileSync, existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { SynthesizedStack } from "../../clients/terraform/app";
import { isErrorDiagnostic, type PlanJson } from "../../clients/terraform/plan-json";
import { PlanRefused } from "../../clients/terraform/plan-errors";
import { Terraform } from "../../clients/terraform/terraform";
import { createPrivateTempFolder } from "../../data/folders";
import { escapeTerraformTemplate } from "../../data/terraform-escaping";
import { valueAt } from "../../data/values";
import type { StackName } from "../../eks/names";

/** A copy of a stack without its guards, on a separate state file. It is only ever planned, never applied. */
export class UnguardedStack {
  private readonly terraform: Terraform;
  private readonly stateFile: string;

  /** The stack's own folder must have been initialized. */
  constructor({ name, folder: sourceFolder, json }: SynthesizedStack) {
    const folder = createPrivateTempFolder();
    this.stateFile = join(folder, "draft.tfstate");
    const unguardedJson = withoutGuards(json, this.stateFile);
    this.terraform = new Terraform({ name, id: name, folder, json: unguardedJson });
    mkdirSync(join(folder, ".terraform"));
    const sharedEntries = readdirSync(sourceFolder).filter((entry) => !/^(cdk\.tf\.json|\.terraform.*)$/.test(entry));
    for (const entry of [...sharedEntries, ".terraform/providers", ".terraform/modules"]) {
      if (existsSync(join(sourceFolder, entry))) symlinkSync(join(sourceFolder, entry), join(folder, entry));
    }
    copyFileSync(join(sourceFolder, ".terraform.lock.hcl"), join(folder, ".terraform.lock.hcl"));
    writeFileSync(join(folder, "cdk.tf.json"), JSON.stringify(unguardedJson));
  }

  /** Plans against this state. It returns the JSON even if nothing changes, because that has the refreshed values. */
  async plan(state: string): Promise<PlanJson> {
    writeFileSync(this.stateFile, state);
    const { json, diagnostics } = await this.terraform.plan(["-lock=false"], { needsJson: true });
    const errors = diagnostics.filter(isErrorDiagnostic);
    if (errors.length) throw new PlanRefused(this.terraform.stack, errors);
    return json;
  }
}

function withoutGuards(json: object, path: string): object {
  const { check, import: imports, ...stack } = structuredClone(json) as Record<string, Record<string, object>>;
  const blocks = [stack.resource, stack.data].flatMap((types) => Object.values(types ?? {}).flatMap(Object.values));
  for (const lifecycle of blocks.flatMap((block) => valueAt(block, ["lifecycle"]) ?? [])) {
    Object.assign(lifecycle, { precondition: undefined, postcondition: undefined, prevent_destroy: undefined });
  }
  // Do not read the deployed state, because the backend may hold none yet.
  Object.assign(valueAt(stack, ["data", "terraform_remote_state", "deployed"]) ?? {}, { count: 0 });
  return {
    ...stack,
    terraform: { ...stack.terraform, cloud: undefined, backend: { local: { path: escapeTerraformTemplate(path) } } },
  };
}

/** Returns a Terraform runner for a backend alone, without the stack's resources. */
export function terraformForBackend(name: StackName, block: object): Terraform {
  const folder = createPrivateTempFolder();
  writeFileSync(join(folder, "backend.tf.json"), JSON.stringify({ terraform: block }));
  return new Terraform({ name, id: name, folder });
}
