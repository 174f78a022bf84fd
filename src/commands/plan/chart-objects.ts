// Terraform sees a release as one resource. Its objects are found by comparing what runs with what Helm would render.
import { isDeepStrictEqual } from "node:util";
import { Aws, type Target } from "../../clients/aws/aws";
import { deployedManifest, HelmError, render } from "../../clients/helm";
import { Kubernetes } from "../../clients/kubernetes/kubernetes";
import type { ResourceChange } from "../../clients/terraform/plan-json";
import { valueAt } from "../../data/values";
import { Failure } from "../../diagnostics/failure";
import { OBJECT_TYPE } from "../../eks/addresses";
import { identityOf } from "../../eks/kubernetes/object";
import type { Sources } from "../../project/sources";
import { type ChartObject, isHook, objectsOf } from "../charts/render";
import { isUnknown } from "./fields";
import { releaseValuesOf } from "./resources/charts";

/** The objects of these releases, each as a change of its own. */
export async function objectsOfReleases(
  releases: readonly ResourceChange[],
  sources: Sources,
  target?: Target,
): Promise<{ objects: ResourceChange[]; warnings: string[] }> {
  const kube = target && Aws.connect(target).then((aws) => Kubernetes.connect(aws));
  const warnings: string[] = [];
  const all = releases.map((release) =>
    objectChanges(release, sources, kube).catch((error: unknown) => {
      if (!(error instanceof HelmError || error instanceof Failure)) throw error;
      const name = String(valueAt(release.change.after ?? release.change.before, ["name"]));
      warnings.push(`The objects of chart ${name} are not shown. ${error.message}`);
      return [];
    }),
  );
  return { objects: (await Promise.all(all)).flat(), warnings };
}

async function objectChanges(
  release: ResourceChange,
  { charts, config }: Sources,
  kube?: Promise<Kubernetes>,
): Promise<ResourceChange[]> {
  const { before, after } = release.change;
  const { name, namespace } = (before ?? after) as { name: string; namespace: string };
  const deployed = kube && (await deployedManifest(await kube, name, namespace));
  const old = objectsOf({ name, namespace }, deployed ?? "");

  const chart = after ? charts.find((each) => each.name === name) : undefined;
  const planned = releaseValuesOf(after);
  // A chart may render an object only where the cluster has its CRD.
  const apiVersions = [...new Set(old.flatMap(({ apiVersion, kind }) => [apiVersion, `${apiVersion}/${kind}`]))];
  const cluster = { version: config.version, apiVersions, isUpgrade: deployed !== undefined };
  const values = planned === undefined || isUnknown(planned) ? chart?.values : planned;
  const next = chart
    ? objectsOf(chart, await render({ ...chart, values: values as typeof chart.values }, cluster))
    : [];

  const byIdentity = (objects: ChartObject[]): Map<string, object> =>
    new Map(objects.filter((each) => !isHook(each)).map((each) => [identityOf(each), each.object]));
  const [was, is] = [byIdentity(old), byIdentity(next)];
  return [...new Set([...was.keys(), ...is.keys()])].map((identity): ResourceChange => {
    const sides = [was.get(identity), is.get(identity)];
    const isKept = !sides[1] && valueAt(sides[0], ["metadata", "annotations", "helm.sh/resource-policy"]) === "keep";
    const action =
      isKept || isDeepStrictEqual(sides[0], sides[1]) ? "no-op" : !sides[0] ? "create" : sides[1] ? "update" : "delete";
    const [from = null, to = null] = sides.map((object) => object && { yaml_body: JSON.stringify(object) });
    const change = { actions: [action], before: from, after: to };
    return { address: `${release.address} ${identity}`, mode: "managed", type: OBJECT_TYPE, name: identity, change };
  });
}
