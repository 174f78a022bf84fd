// Terraform sees a Helm release as one resource. This file finds the changes to its objects, by comparing the deployed
// release with what Helm would render.
import { isDeepStrictEqual } from "node:util";
import { pick } from "es-toolkit/object/pick";
import type { Target } from "../../clients/aws/aws";
import { HelmError, render } from "../../clients/helm";
import { deployedRelease, type Revision } from "../../clients/helm-releases";
import { Kubernetes } from "../../clients/kubernetes/kubernetes";
import type { KubeObject } from "../../clients/terraform/objects";
import type { ResourceChange } from "../../clients/terraform/plan-json";
import { valueAt } from "../../data/values";
import { Failure } from "../../diagnostics/failure";
import { OBJECT_TYPE } from "../../eks/addresses";
import { isDisposableObject } from "../../eks/disposable";
import { isListed, lossNameOf } from "../../eks/kubernetes/loss";
import { identityOf, idOf } from "../../eks/kubernetes/object";
import type { Chart } from "../../project/charts";
import type { Sources } from "../../project/sources";
import { type ChartObject, hookEventsOf, objectsOf } from "../charts/render";
import { secretMaskOf } from "../charts/secret-masks";
import { HOOK, TAKEOVER } from "./chart-changes";
import { isUnknown } from "./fields";
import { releaseValuesOf } from "./resources/charts";

export interface ChartChanges {
  /** A change for each object of the releases, and an update for each release that is taken over. */
  changes: ResourceChange[];
  warnings: string[];
}

export async function objectsOfReleases(
  releases: readonly ResourceChange[],
  sources: Sources,
  target?: Target,
): Promise<ChartChanges> {
  const kube = target && Kubernetes.connectTo(target);
  const warnings: string[] = [];
  const all = releases.map((release) =>
    changesOf(release, sources, kube).catch((error: unknown) => {
      if (!(error instanceof HelmError || error instanceof Failure)) throw error;
      const name = String(valueAt(release.change.after ?? release.change.before, ["name"]));
      warnings.push(`The objects of chart ${name} are not shown. ${error.message}`);
      return [];
    }),
  );
  return { changes: (await Promise.all(all)).flat(), warnings };
}

/** Whether the cluster runs this version of the chart. Returns false if the cluster cannot be queried. */
export async function isVersionDeployed({ name, namespace, version }: Chart, target: Target): Promise<boolean> {
  try {
    const release = await deployedRelease(await Kubernetes.connectTo(target), name, namespace);
    return release?.chart?.metadata?.version?.replace(/^v/, "") === version.replace(/^v/, "");
  } catch (error) {
    if (error instanceof Failure) return false;
    throw error;
  }
}

async function changesOf(
  release: ResourceChange,
  sources: Sources,
  connection?: Promise<Kubernetes>,
): Promise<ResourceChange[]> {
  const kube = await connection;
  const { before, after, actions } = release.change;
  const { name, namespace } = (before ?? after) as { name: string; namespace: string };
  const deployed = kube && (await deployedRelease(kube, name, namespace));
  const mask = secretMaskOf(deployed?.config, [before, after].map(releaseValuesOf));
  const old = objectsOf({ name, namespace }, deployed?.manifest ?? "");
  const isUpgrade = deployed !== undefined && !actions.includes("delete");
  const rendered = after ? await renderedAs(release, sources, old, isUpgrade) : [];

  const liveOf = async (object: ChartObject): Promise<KubeObject | undefined> => {
    const path = await kube?.pathOf({
      ...object.object,
      metadata: { name: object.name, namespace: object.namespace ?? namespace },
    });
    return path ? kube?.get<KubeObject>(path) : undefined;
  };
  const change = (object: ChartObject, action: string[], from?: ChartObject, to?: ChartObject): ResourceChange => {
    const identity = identityOf(object);
    const bodyOf = (side?: ChartObject): object | null => (side ? { yaml_body: JSON.stringify(side.object) } : null);
    const change = { actions: action, before: bodyOf(from), after: bodyOf(to) };
    return { address: `${release.address} ${identity}`, mode: "managed", type: OBJECT_TYPE, name: identity, change };
  };

  // The kind, name and namespace are not masked, because a short secret value may happen to be part of them.
  const masked = (each: ChartObject): ChartObject => {
    const { apiVersion, kind, metadata } = each.object as { apiVersion: string; kind: string; metadata: object };
    const identity = {
      apiVersion,
      kind,
      metadata: { ...mask(metadata), ...pick(metadata as Record<string, unknown>, ["name", "namespace"]) },
    };
    return { ...each, object: { ...mask(each.object), ...identity } };
  };

  // A template may omit the release's namespace or state it, and both mean the same object.
  const keyOf = (object: ChartObject): string => identityOf({ ...object, namespace: object.namespace ?? namespace });
  const earlier = new Map(old.map((object) => [keyOf(object), object]));
  const wanted = rendered.filter((object) => hookEventsOf(object).length === 0);
  const applied = wanted.map((object) => {
    const found = earlier.get(keyOf(object));
    const from = found && masked(found);
    const action = !from ? "create" : isDeepStrictEqual(from.object, object.object) ? "no-op" : "update";
    return change(object, [action], from, object);
  });

  const wantedKeys = new Set(wanted.map(keyOf));
  const staying = [...sources.manifests.map((each) => lossNameOf(idOf(each))), ...sources.config.retain];
  const leaving = old
    .filter((object) => !wantedKeys.has(keyOf(object)))
    .map(async (object) => {
      // An upgrade reads `helm.sh/resource-policy` from the live object, and an uninstall from the rendered one.
      const judged = isUpgrade ? await liveOf(object) : object.object;
      if (!judged) return [];
      const names = [object, { ...object, namespace: object.namespace ?? namespace }].map(lossNameOf);
      const isKept =
        valueAt(judged, ["metadata", "annotations", "helm.sh/resource-policy"]) === "keep" ||
        (isUpgrade && names.some((each) => isListed(each, staying)));
      const shown = masked(object);
      return [isKept ? change(object, ["forget"], shown, shown) : change(object, ["delete"], shown)];
    });

  const hooks = rendered
    .filter((object) => hookEventsOf(object).some((event) => event.endsWith(isUpgrade ? "-upgrade" : "-install")))
    .map(async (object) => {
      const isRemade = !isDisposableObject(object) && (await liveOf(object));
      const made = isRemade
        ? change(object, ["delete", "create"], object, object)
        : change(object, ["create"], undefined, object);
      return { ...made, action_reason: HOOK };
    });
  return [
    ...(deployed && !before ? [asTakeover(release, { ...deployed, config: mask(deployed.config) })] : []),
    ...applied,
    ...(await Promise.all(leaving)).flat(),
    ...(await Promise.all(hooks)),
  ];
}

async function renderedAs(
  { change }: ResourceChange,
  { charts, config }: Sources,
  old: readonly ChartObject[],
  isUpgrade: boolean,
): Promise<ChartObject[]> {
  const chart = charts.find(({ name }) => name === valueAt(change.after, ["name"]));
  if (!chart) return [];
  const planned = releaseValuesOf(change.after);
  const values = (planned === undefined || isUnknown(planned) ? chart.values : planned) as typeof chart.values;
  // A chart may render an object only if the cluster has its CRD, so Helm is given the APIs of the deployed objects.
  const apiVersions = [...new Set(old.flatMap(({ apiVersion, kind }) => [apiVersion, `${apiVersion}/${kind}`]))];
  return objectsOf(chart, await render({ ...chart, values }, { version: config.version, apiVersions, isUpgrade }));
}

/**
 * Turns the creation of a release that already exists into an update. Terraform plans to create a release that is not
 * in its state, and the provider then upgrades the existing one.
 */
function asTakeover(release: ResourceChange, { chart, config = {} }: Revision): ResourceChange {
  const { change } = release;
  const before = { ...(change.after as object), version: chart?.metadata?.version, values: [JSON.stringify(config)] };
  return { ...release, action_reason: TAKEOVER, change: { ...change, actions: ["update"], before, after_unknown: {} } };
}
