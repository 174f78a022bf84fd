import type { ClusterTarget } from "../../clients/aws/aws";
import type { Kubernetes } from "../../clients/kubernetes/kubernetes";
import { FIT_OBJECT_PATHS, type ApiObject, PERSISTENT_VOLUMES } from "../../clients/kubernetes/objects";
import type { SynthesizedStack } from "../../clients/terraform/app";
import type { ResourceChange } from "../../clients/terraform/plan-json";
import { valueAt } from "../../data/values";
import { TERRAFORM_ADDRESS } from "../../eks/terraform-addresses";
import { isResourceAddress, lossNameOf } from "../../eks/kubernetes/loss-names";
import { lossesOf } from "../plan/losses";
import { withChartObjects } from "../plan/stack-plan";
import type { StackState } from "./stack-state";

/** The data and resources that a destroy deletes, besides the cluster itself. */
export interface DestroyLosses {
  /** The claims whose volumes are deleted. */
  volumes: string[];
  /** Log groups, keys and the app's own resources, by address. */
  resources: string[];
  /** Why the list of volumes may be incomplete. */
  warnings: string[];
}

/** Finds what a destroy would lose, by checking the deletion of every resource in the states like any other plan. */
export async function lossesOfDestroy(
  states: readonly StackState[],
  stack: SynthesizedStack,
  target: ClusterTarget,
  kube?: Kubernetes,
): Promise<DestroyLosses> {
  const deletions = states
    .flatMap(({ resources }) => resources)
    .map(({ address, type, name, attributes }): ResourceChange => {
      const change = { actions: ["delete"], before: attributes, after: null };
      return { address, mode: "managed", type, name, change };
    });
  const { resources, warnings } = kube
    ? await withChartObjects(deletions, stack, target)
    : { resources: deletions, warnings: [] };
  const claims = (await kube?.list<ApiObject>(FIT_OBJECT_PATHS.PersistentVolumeClaim)) ?? [];
  const persistentVolumes = (await kube?.list<ApiObject>(PERSISTENT_VOLUMES)) ?? [];
  const lossNames = new Set(lossesOf(resources, { config: stack.sources.config, claims }).map(({ name }) => name));

  const volumes = persistentVolumes
    .filter((volume) => valueAt(volume, ["spec", "persistentVolumeReclaimPolicy"]) === "Delete")
    .map((volume) => valueAt(volume, ["spec", "claimRef"]) as { namespace: string; name: string } | undefined)
    .flatMap((claim) => (claim ? lossNameOf({ ...claim, kind: "PersistentVolumeClaim" }) : []))
    .filter((name) => lossNames.has(name));
  const addresses = [...lossNames].filter((name) => isResourceAddress(name) && name !== TERRAFORM_ADDRESS.cluster);
  return { volumes: volumes.sort(), resources: addresses.sort(), warnings };
}
