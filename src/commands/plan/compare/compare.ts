// Compares everything that the `kube` stack has deployed with the live cluster. `plan`, `plan --drift` and the last
// step of a deploy all use it.
import { isDeepStrictEqual } from "node:util";
import type { ClusterTarget } from "../../../clients/aws/aws";
import { Kubernetes } from "../../../clients/kubernetes/kubernetes";
import type { SynthesizedStack } from "../../../clients/terraform/app";
import { type KubeObject, kubeObjectIn } from "../../../clients/terraform/objects";
import type { ResourceChange } from "../../../clients/terraform/plan-json";
import { valueAt } from "../../../data/values";
import {
  CRDS_FIELD_MANAGER,
  FIELD_MANAGER,
  isBookkeepingResource,
  OBJECT_RESOURCE_TYPE,
  SECRET_PREFIX,
  SECRET_RESOURCE_TYPE,
} from "../../../eks/terraform-addresses";
import { readObjectId } from "../../../eks/kubernetes/object";
import type { StateFile } from "../../../project/state-file";
import { isChartRelease } from "../chart-changes";
import type { ClusterComparison, ClusterDifference } from "./difference";
import { compareObject } from "./object";
import { compareRelease } from "./release";
import { findUndeletedObject } from "./undeleted-object";
import { compareSecret } from "./secret";

/** The field manager under which a chart's object is repaired. */
const CHART_FIELD_MANAGER = "ekstack";

/**
 * Compares the cluster with the Terraform state. The state holds the config and manifests as of the last deploy,
 * including values that a Terraform Cloud plan would hide.
 */
export async function compareWithCluster(
  state: StateFile,
  stack: SynthesizedStack,
  target: ClusterTarget,
): Promise<ClusterComparison> {
  const resources = stateAsNoOpChanges(state);
  const comparison: ClusterComparison = { differences: [], controllerEdits: [], releases: [], warnings: [] };
  const kube = await Kubernetes.connectTo(target);

  const compareAndRecord = async (
    address: string,
    object: KubeObject,
    manager: string,
    release?: ResourceChange,
    hideSecrets = (manifest: KubeObject): KubeObject => manifest,
  ): Promise<void> => {
    const objectDifference = await compareObject(kube, object, manager);
    if (!objectDifference) return;
    const bodyOf = (manifest?: KubeObject): object | null =>
      manifest ? { yaml_body: JSON.stringify(hideSecrets(manifest)) } : null;
    const change = {
      actions: [objectDifference.current ? "update" : "create"],
      before: bodyOf(objectDifference.current),
      after: bodyOf(objectDifference.wanted),
    };
    (objectDifference.isByControllersOnly ? comparison.controllerEdits : comparison.differences).push({
      change: { address, mode: "managed", type: OBJECT_RESOURCE_TYPE, name: address, change },
      release,
      repair: { type: "object", object: objectDifference.patch, options: { manager, method: objectDifference.method } },
    });
  };
  const addDifference = (difference?: ClusterDifference): void =>
    void (difference && comparison.differences.push(difference));

  const unindexedResources = resources.filter(({ index }) => index === undefined);
  const resourceComparisons = unindexedResources.map(async (resource) => {
    const { address, type, name, change } = resource;
    // A resource that has been removed from the config or manifests is not repaired.
    const isDeclared = valueAt(stack.json, ["resource", type, name]) !== undefined;
    if (type === SECRET_RESOURCE_TYPE && name.startsWith(SECRET_PREFIX) && isDeclared)
      return addDifference(await compareSecret(kube, resource));
    const isManifest = type === OBJECT_RESOURCE_TYPE && valueAt(change.after, ["field_manager"]) === FIELD_MANAGER;
    const object = isManifest && !isBookkeepingResource(address) && kubeObjectIn(change.after);
    if (object)
      return isDeclared
        ? compareAndRecord(address, object, FIELD_MANAGER)
        : addDifference(await findUndeletedObject(kube, resource, stack));
    if (!isChartRelease(resource)) return;
    const release = await compareRelease(kube, resource);
    if (!release) return;
    comparison.releases.push(address);
    if (!isDeclared) return;
    addDifference(release.difference);
    await Promise.all(
      [...release.objects].map(([each, body]) =>
        compareAndRecord(each, body, CHART_FIELD_MANAGER, resource, release.hideSecrets),
      ),
    );
  });
  const crdComparisons = appliedChartCrds(resources, stack).map(({ address, crd }) =>
    compareAndRecord(address, crd, CRDS_FIELD_MANAGER),
  );
  await Promise.all([...resourceComparisons, ...crdComparisons]);
  comparison.differences.sort((a, b) => (a.change.address < b.change.address ? -1 : 1));
  return comparison;
}

/**
 * Returns the CRDs that were applied from the `crds/` folders of the config's charts. A CRD that two charts define
 * differently cannot match both, and is left out.
 */
function appliedChartCrds(
  resources: readonly ResourceChange[],
  { json }: SynthesizedStack,
): { address: string; crd: KubeObject }[] {
  const crds = resources
    .filter(({ change }) => valueAt(change.after, ["field_manager"]) === CRDS_FIELD_MANAGER)
    .filter(({ type, name }) => valueAt(json, ["resource", type, name]))
    .map(({ address, change }) => ({ address, crd: kubeObjectIn(change.after) ?? {} }));
  return crds.filter(({ crd }) =>
    crds.every((other) => readObjectId(other.crd).name !== readObjectId(crd).name || isDeepStrictEqual(other.crd, crd)),
  );
}

/** Returns each resource instance of the state as a no-op change. */
function stateAsNoOpChanges({ managedResources }: StateFile): ResourceChange[] {
  return managedResources
    .filter(({ module }) => !module)
    .flatMap(({ type, name, instances }) =>
      instances
        .filter(({ deposed, status }) => !deposed && !status)
        .map(({ attributes, index_key: index }): ResourceChange => {
          const change = { actions: ["no-op"], before: attributes, after: attributes };
          const indexSuffix = index === undefined ? "" : `[${JSON.stringify(index)}]`;
          return { address: `${type}.${name}${indexSuffix}`, mode: "managed", type, name, index, change };
        }),
    );
}
