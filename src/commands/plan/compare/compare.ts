// Compares everything that the `kube` stack has deployed with the live cluster. `plan`, `plan --drift` and the last
// step of a deploy all use it.
import { isDeepStrictEqual } from "node:util";
import type { Target } from "../../../clients/aws/aws";
import { Kubernetes } from "../../../clients/kubernetes/kubernetes";
import type { SynthesizedStack } from "../../../clients/terraform/app";
import { type KubeObject, objectIn } from "../../../clients/terraform/objects";
import type { ResourceChange } from "../../../clients/terraform/plan-json";
import { valueAt } from "../../../data/values";
import {
  CRDS_FIELD_MANAGER,
  FIELD_MANAGER,
  isOurRecord,
  OBJECT_TYPE,
  SECRET_PREFIX,
  SECRET_TYPE,
} from "../../../eks/addresses";
import { idOf } from "../../../eks/kubernetes/object";
import type { StateFile } from "../../../project/state-file";
import { isChart } from "../chart-changes";
import type { Comparison, Difference } from "./difference";
import { compareObject } from "./object";
import { compareRelease } from "./release";
import { findUndeleted } from "./retired-version";
import { compareSecret } from "./secret";

/** The field manager under which a chart's object is repaired. */
const CHART_MANAGER = "ekstack";

/**
 * Compares the cluster with the Terraform state. The state holds the config and manifests as of the last deploy,
 * including values that a Terraform Cloud plan would hide.
 */
export async function compareWithCluster(
  state: StateFile,
  stack: SynthesizedStack,
  target: Target,
): Promise<Comparison> {
  const resources = resourcesOf(state);
  const comparison: Comparison = { differences: [], controllerEdits: [], releases: [], warnings: [] };
  const kube = await Kubernetes.connectTo(target);

  const addObject = async (
    address: string,
    object: KubeObject,
    manager: string,
    release?: ResourceChange,
    hide = (side: KubeObject): KubeObject => side,
  ): Promise<void> => {
    const found = await compareObject(kube, object, manager);
    if (!found) return;
    const bodyOf = (side?: KubeObject): object | null => (side ? { yaml_body: JSON.stringify(hide(side)) } : null);
    const change = {
      actions: [found.current ? "update" : "create"],
      before: bodyOf(found.current),
      after: bodyOf(found.wanted),
    };
    (found.isControllers ? comparison.controllerEdits : comparison.differences).push({
      change: { address, mode: "managed", type: OBJECT_TYPE, name: address, change },
      release,
      repair: { type: "object", object: found.patch, options: { manager, method: found.method } },
    });
  };
  const add = (difference?: Difference): void => void (difference && comparison.differences.push(difference));

  const single = resources.filter(({ index }) => index === undefined);
  const work = single.map(async (resource) => {
    const { address, type, name, change } = resource;
    // A resource that has been removed from the config or manifests is not repaired.
    const isDeclared = valueAt(stack.json, ["resource", type, name]) !== undefined;
    if (type === SECRET_TYPE && name.startsWith(SECRET_PREFIX) && isDeclared)
      return add(await compareSecret(kube, resource));
    const isManifest = type === OBJECT_TYPE && valueAt(change.after, ["field_manager"]) === FIELD_MANAGER;
    const object = isManifest && !isOurRecord(address) && objectIn(change.after);
    if (object)
      return isDeclared ? addObject(address, object, FIELD_MANAGER) : add(await findUndeleted(kube, resource, stack));
    if (!isChart(resource)) return;
    const release = await compareRelease(kube, resource);
    if (!release) return;
    comparison.releases.push(address);
    if (!isDeclared) return;
    add(release.difference);
    await Promise.all(
      [...release.objects].map(([each, body]) => addObject(each, body, CHART_MANAGER, resource, release.hideSecrets)),
    );
  });
  const crds = chartCrdsAmong(resources, stack).map(({ address, crd }) => addObject(address, crd, CRDS_FIELD_MANAGER));
  await Promise.all([...work, ...crds]);
  comparison.differences.sort((a, b) => (a.change.address < b.change.address ? -1 : 1));
  return comparison;
}

/**
 * Returns the CRDs that were applied from the `crds/` folders of the config's charts. A CRD that two charts define
 * differently cannot match both, and is left out.
 */
function chartCrdsAmong(
  resources: readonly ResourceChange[],
  { json }: SynthesizedStack,
): { address: string; crd: KubeObject }[] {
  const crds = resources
    .filter(({ change }) => valueAt(change.after, ["field_manager"]) === CRDS_FIELD_MANAGER)
    .filter(({ type, name }) => valueAt(json, ["resource", type, name]))
    .map(({ address, change }) => ({ address, crd: objectIn(change.after) ?? {} }));
  return crds.filter(({ crd }) =>
    crds.every((other) => idOf(other.crd).name !== idOf(crd).name || isDeepStrictEqual(other.crd, crd)),
  );
}

/** Returns each resource instance of the state as a no-op change. */
function resourcesOf({ made }: StateFile): ResourceChange[] {
  return made
    .filter(({ module }) => !module)
    .flatMap(({ type, name, instances }) =>
      instances
        .filter(({ deposed, status }) => !deposed && !status)
        .map(({ attributes, index_key: index }): ResourceChange => {
          const change = { actions: ["no-op"], before: attributes, after: attributes };
          const key = index === undefined ? "" : `[${JSON.stringify(index)}]`;
          return { address: `${type}.${name}${key}`, mode: "managed", type, name, index, change };
        }),
    );
}
