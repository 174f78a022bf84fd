import type { Target } from "../../clients/aws/aws";
import type { Kubernetes } from "../../clients/kubernetes/kubernetes";
import { PLACEMENT_KINDS, type Stored, VOLUMES } from "../../clients/kubernetes/objects";
import type { SynthesizedStack } from "../../clients/terraform/app";
import type { ResourceChange } from "../../clients/terraform/plan-json";
import { valueAt } from "../../data/values";
import { ADDRESS } from "../../eks/addresses";
import { isResourceAddress, lossNameOf } from "../../eks/kubernetes/loss";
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
  target: Target,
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
  const claims = (await kube?.list<Stored>(PLACEMENT_KINDS.PersistentVolumeClaim)) ?? [];
  const persistentVolumes = (await kube?.list<Stored>(VOLUMES)) ?? [];
  const lost = new Set(lossesOf(resources, { config: stack.sources.config, claims }).map(({ name }) => name));

  const volumes = persistentVolumes
    .filter((volume) => valueAt(volume, ["spec", "persistentVolumeReclaimPolicy"]) === "Delete")
    .map((volume) => valueAt(volume, ["spec", "claimRef"]) as { namespace: string; name: string } | undefined)
    .flatMap((claim) => (claim ? lossNameOf({ ...claim, kind: "PersistentVolumeClaim" }) : []))
    .filter((name) => lost.has(name));
  const addresses = [...lost].filter((name) => isResourceAddress(name) && name !== ADDRESS.cluster);
  return { volumes: volumes.sort(), resources: addresses.sort(), warnings };
}
