import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { TerraformBackend, type TerraformRemoteState, type TerraformStack } from "cdktf";
import { addCustomSynthesis } from "cdktf/lib/synthesize/synthesizer";
import type { Construct } from "constructs";
import { backendBlock, type StateLocation } from "../src/eks/state-location";
import { remoteState } from "./hcl/remote-state";
import { literals } from "./hcl/text";

/** Where a stack keeps its state. CDKTF's own cloud backend would run `terraform version` at every synth. */
export class StateBackend extends TerraformBackend {
  constructor(
    stack: TerraformStack,
    id: string,
    readonly location: StateLocation,
  ) {
    super(stack, id, location.backend);
    addCustomSynthesis(this, {
      onSynthesize: ({ outdir, manifest }) =>
        this.clearStaleBackendCache(join(outdir, manifest.forStack(stack).workingDirectory)),
    });
  }

  override toTerraform(): object {
    return { terraform: literals(backendBlock(this.location)) };
  }

  override getRemoteStateDataSource(scope: Construct, id: string): TerraformRemoteState {
    return remoteState(scope, id, this.location);
  }

  /**
   * Deletes Terraform's cached backend settings if they are for another backend. Configs share the output folder, so
   * Terraform would treat a switch between them as a backend migration, and offer to copy one cluster's state over the
   * other's. `ekstack recover` handles real migrations.
   */
  private clearStaleBackendCache(folder: string): void {
    const terraformDataFolder = join(folder, ".terraform");
    const markerFile = join(terraformDataFolder, "ekstack-owner");
    const backendJson = JSON.stringify(this.toTerraform());
    if (existsSync(markerFile) && readFileSync(markerFile, "utf8") === backendJson) return;
    for (const name of ["terraform.tfstate", "environment"]) rmSync(join(terraformDataFolder, name), { force: true });
    mkdirSync(terraformDataFolder, { recursive: true });
    writeFileSync(markerFile, backendJson);
  }
}
