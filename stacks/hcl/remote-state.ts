import { TerraformRemoteState } from "cdktf";
import type { Construct } from "constructs";
import { valueAt } from "../../src/data/values";
import type { StateLocation } from "../../src/eks/state-location";
import { literals } from "./text";

class RemoteState extends TerraformRemoteState {}

/** Declares the `terraform_remote_state` data source that reads a stack's state. */
export function remoteState(scope: Construct, id: string, { backend, settings }: StateLocation): TerraformRemoteState {
  const dataSource = new RemoteState(scope, id, backend === "cloud" ? "remote" : backend, {});
  // The `remote` backend does not support Terraform Cloud projects, so only the workspace's name is passed.
  const cloudOverrides = backend === "cloud" && { workspaces: { name: valueAt(settings, ["workspaces", "name"]) } };
  dataSource.addOverride("config", literals({ ...settings, ...cloudOverrides }));
  return dataSource;
}
