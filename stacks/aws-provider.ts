import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { TerraformStack } from "cdktf";
import { addCustomSynthesis } from "cdktf/lib/synthesize/synthesizer";
import { Construct } from "constructs";
import { AWS_PROVIDER_VERSION } from "../src/eks/provider-version";

const CONSTRUCT_ID = "AwsProviderVersion";
const LOCKED_AWS_PROVIDER = /^provider "[^"]+\/hashicorp\/aws" \{\s+version += "(.+)"[^}]+\}\n/m;

/**
 * Makes the stack require a newer AWS provider than the one that CDKTF's last bindings were generated from. Arguments
 * that the bindings lack are then set with overrides.
 */
export function requireNewerAwsProvider(scope: Construct): void {
  const stack = TerraformStack.of(scope);
  if (stack.node.tryFindChild(CONSTRUCT_ID)) return;
  stack.addOverride("terraform.required_providers.aws.version", AWS_PROVIDER_VERSION);
  addCustomSynthesis(new Construct(stack, CONSTRUCT_ID), {
    onSynthesize: ({ outdir, manifest }) =>
      unlockOtherVersion(join(outdir, manifest.forStack(stack).workingDirectory, ".terraform.lock.hcl")),
  });
}

/** Removes the provider from the lock file if that has another version, with which `terraform init` would fail. */
function unlockOtherVersion(lockFile: string): void {
  if (!existsSync(lockFile)) return;
  const text = readFileSync(lockFile, "utf8");
  const [entry, version] = LOCKED_AWS_PROVIDER.exec(text) ?? [];
  if (entry && version !== AWS_PROVIDER_VERSION) writeFileSync(lockFile, text.replace(entry, ""));
}
