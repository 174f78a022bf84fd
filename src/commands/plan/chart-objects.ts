// Terraform sees a Helm release as one resource. This file finds the changes to its objects, by comparing the deployed
// release with what Helm would render.
import { isDeepStrictEqual } from "node:util";
import { pick } from "es-toolkit/object/pick";
import type { ClusterTarget } from "../../clients/aws/aws";
import { HelmError, helmTemplate } from "../../clients/helm";
import { findDeployedRevision, type ReleaseRevision } from "../../clients/helm-releases";
import { Kubernetes } from "../../clients/kubernetes/kubernetes";
import type { KubeObject } from "../../clients/terraform/objects";
import type { ResourceChange } from "../../clients/terraform/plan-json";
import { valueAt } from "../../data/values";
import { Failure } from "../../diagnostics/failure";
import { OBJECT_RESOURCE_TYPE } from "../../eks/terraform-addresses";
import { isDisposableObject } from "../../eks/disposable";
import { isCoveredByList, lossNameOf } from "../../eks/kubernetes/loss-names";
import { objectKeyOf, readObjectId } from "../../eks/kubernetes/object";
import type { Chart } from "../../project/charts";
import type { SynthSources } from "../../project/synth-sources";
import { type ChartObject, hookEventsOf, parseChartObjects } from "../charts/render";
import { createSecretMasker } from "../charts/secret-masks";
import { HELM_HOOK_REASON, TAKEOVER_REASON } from "./chart-changes";
import { containsUnknown } from "./fields";
import { releaseValuesOf } from "./resources/charts";

export interface ChartChanges {
  /** A change for each object of the releases, and an update for each release that is taken over. */
  changes: ResourceChange[];
  warnings: string[];
}

export async function planChartObjects(
  releases: readonly ResourceChange[],
  sources: SynthSources,
  target?: ClusterTarget,
): Promise<ChartChanges> {
  const kube = target && Kubernetes.connectTo(target);
  const warnings: string[] = [];
  const objectPlans = releases.map((release) =>
    planReleaseObjects(release, sources, kube).catch((error: unknown) => {
      if (!(error instanceof HelmError || error instanceof Failure)) throw error;
      const name = String(valueAt(release.change.after ?? release.change.before, ["name"]));
      warnings.push(`The objects of chart ${name} are not shown. ${error.message}`);
      return [];
    }),
  );
  return { changes: (await Promise.all(objectPlans)).flat(), warnings };
}

/** Whether the cluster runs this version of the chart. Returns false if the cluster cannot be queried. */
export async function isVersionDeployed({ name, namespace, version }: Chart, target: ClusterTarget): Promise<boolean> {
  try {
    const release = await findDeployedRevision(await Kubernetes.connectTo(target), name, namespace);
    return release?.chart?.metadata?.version?.replace(/^v/, "") === version.replace(/^v/, "");
  } catch (error) {
    if (error instanceof Failure) return false;
    throw error;
  }
}

async function planReleaseObjects(
  release: ResourceChange,
  sources: SynthSources,
  connection?: Promise<Kubernetes>,
): Promise<ResourceChange[]> {
  const kube = await connection;
  const { before, after, actions } = release.change;
  const { name, namespace } = (before ?? after) as { name: string; namespace: string };
  const deployedRevision = kube && (await findDeployedRevision(kube, name, namespace));
  const mask = createSecretMasker(deployedRevision?.config, [before, after].map(releaseValuesOf));
  const deployedObjects = parseChartObjects({ name, namespace }, deployedRevision?.manifest ?? "");
  const isUpgrade = deployedRevision !== undefined && !actions.includes("delete");
  const renderedObjects = after ? await renderPlannedRelease(release, sources, deployedObjects, isUpgrade) : [];

  const readLiveObject = async (object: ChartObject): Promise<KubeObject | undefined> => {
    const path = await kube?.pathOf({
      ...object.object,
      metadata: { name: object.name, namespace: object.namespace ?? namespace },
    });
    return path ? kube?.get<KubeObject>(path) : undefined;
  };
  const change = (object: ChartObject, action: string[], from?: ChartObject, to?: ChartObject): ResourceChange => {
    const identity = objectKeyOf(object);
    const bodyOf = (chartObject?: ChartObject): object | null =>
      chartObject ? { yaml_body: JSON.stringify(chartObject.object) } : null;
    const change = { actions: action, before: bodyOf(from), after: bodyOf(to) };
    return {
      address: `${release.address} ${identity}`,
      mode: "managed",
      type: OBJECT_RESOURCE_TYPE,
      name: identity,
      change,
    };
  };

  // The kind, name and namespace are not masked, because a short secret value may happen to be part of them.
  const withSecretsMasked = (each: ChartObject): ChartObject => {
    const { apiVersion, kind, metadata } = each.object as { apiVersion: string; kind: string; metadata: object };
    const identity = {
      apiVersion,
      kind,
      metadata: { ...mask(metadata), ...pick(metadata as Record<string, unknown>, ["name", "namespace"]) },
    };
    return { ...each, object: { ...mask(each.object), ...identity } };
  };

  // A template may omit the release's namespace or state it, and both mean the same object.
  const keyOf = (object: ChartObject): string => objectKeyOf({ ...object, namespace: object.namespace ?? namespace });
  const deployedByKey = new Map(deployedObjects.map((object) => [keyOf(object), object]));
  const desiredObjects = renderedObjects.filter((object) => hookEventsOf(object).length === 0);
  const appliedChanges = desiredObjects.map((object) => {
    const deployedObject = deployedByKey.get(keyOf(object));
    const from = deployedObject && withSecretsMasked(deployedObject);
    const action = !from ? "create" : isDeepStrictEqual(from.object, object.object) ? "no-op" : "update";
    return change(object, [action], from, object);
  });

  const desiredKeys = new Set(desiredObjects.map(keyOf));
  const retainedNames = [...sources.manifests.map((each) => lossNameOf(readObjectId(each))), ...sources.config.retain];
  const removals = deployedObjects
    .filter((object) => !desiredKeys.has(keyOf(object)))
    .map(async (object) => {
      // An upgrade reads `helm.sh/resource-policy` from the live object, and an uninstall from the rendered one.
      const policySource = isUpgrade ? await readLiveObject(object) : object.object;
      if (!policySource) return [];
      const names = [object, { ...object, namespace: object.namespace ?? namespace }].map(lossNameOf);
      const isKept =
        valueAt(policySource, ["metadata", "annotations", "helm.sh/resource-policy"]) === "keep" ||
        (isUpgrade && names.some((each) => isCoveredByList(each, retainedNames)));
      const maskedObject = withSecretsMasked(object);
      return [
        isKept ? change(object, ["forget"], maskedObject, maskedObject) : change(object, ["delete"], maskedObject),
      ];
    });

  const hookChanges = renderedObjects
    .filter((object) => hookEventsOf(object).some((event) => event.endsWith(isUpgrade ? "-upgrade" : "-install")))
    .map(async (object) => {
      const isRecreated = !isDisposableObject(object) && (await readLiveObject(object));
      const hookChange = isRecreated
        ? change(object, ["delete", "create"], object, object)
        : change(object, ["create"], undefined, object);
      return { ...hookChange, action_reason: HELM_HOOK_REASON };
    });
  return [
    ...(deployedRevision && !before
      ? [asReleaseTakeover(release, { ...deployedRevision, config: mask(deployedRevision.config) })]
      : []),
    ...appliedChanges,
    ...(await Promise.all(removals)).flat(),
    ...(await Promise.all(hookChanges)),
  ];
}

async function renderPlannedRelease(
  { change }: ResourceChange,
  { charts, config }: SynthSources,
  deployedObjects: readonly ChartObject[],
  isUpgrade: boolean,
): Promise<ChartObject[]> {
  const chart = charts.find(({ name }) => name === valueAt(change.after, ["name"]));
  if (!chart) return [];
  const plannedValues = releaseValuesOf(change.after);
  const values = (
    plannedValues === undefined || containsUnknown(plannedValues) ? chart.values : plannedValues
  ) as typeof chart.values;
  // A chart may render an object only if the cluster has its CRD, so Helm is given the APIs of the deployed objects.
  const apiVersions = [
    ...new Set(deployedObjects.flatMap(({ apiVersion, kind }) => [apiVersion, `${apiVersion}/${kind}`])),
  ];
  return parseChartObjects(
    chart,
    await helmTemplate({ ...chart, values }, { version: config.version, apiVersions, isUpgrade }),
  );
}

/**
 * Turns the creation of a release that already exists into an update. Terraform plans to create a release that is not
 * in its state, and the provider then upgrades the existing one.
 */
function asReleaseTakeover(release: ResourceChange, { chart, config = {} }: ReleaseRevision): ResourceChange {
  const { change } = release;
  const before = { ...(change.after as object), version: chart?.metadata?.version, values: [JSON.stringify(config)] };
  return {
    ...release,
    action_reason: TAKEOVER_REASON,
    change: { ...change, actions: ["update"], before, after_unknown: {} },
  };
}
