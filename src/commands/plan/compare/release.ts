import { isDeepStrictEqual } from "node:util";
import { toMerged } from "es-toolkit/object/toMerged";
import { type Revision, revisionsOf } from "../../../clients/helm-releases";
import type { Kubernetes } from "../../../clients/kubernetes/kubernetes";
import type { KubeObject } from "../../../clients/terraform/objects";
import type { ResourceChange } from "../../../clients/terraform/plan-json";
import { isRecord, type Path } from "../../../data/values";
import { canonicalObject } from "../../../eks/kubernetes/canonical";
import { identityOf } from "../../../eks/kubernetes/object";
import { objectsOf } from "../../charts/render";
import type { Difference } from "./difference";
import { withValuesAt } from "./managed-fields";

interface ReleaseState {
  name: string;
  namespace: string;
  version: string;
  values: string[];
}

export interface ComparedRelease {
  /** Set if the release runs with other values than it was deployed with. */
  difference?: Difference;
  /** The objects of the revision that the state stands for, by the address that a plan gives each. */
  objects: Map<string, KubeObject>;
}

/**
 * Finds the revision that the state stands for. Its manifest has the values that the chart drew at random, so they are no
 * difference. Undefined if the release does not run, which Terraform sees itself. The state lacks the values at
 * `secretPaths`.
 */
export async function compareRelease(
  kube: Kubernetes,
  release: ResourceChange,
  secretPaths: readonly Path[],
): Promise<ComparedRelease | undefined> {
  const state = release.change.after as ReleaseState;
  const { name, namespace, version } = state;
  const [deployed] = await revisionsOf(kube, state, "deployed");
  if (!deployed) return undefined;

  const wanted = state.values.map((text) => JSON.parse(text) as object).reduce((all, each) => toMerged(all, each), {});
  const publicValues = (values: object): unknown => pruned(withValuesAt(values, secretPaths, {}));
  const matches = (revision: Revision): boolean =>
    revision.chartVersion?.replace(/^v/, "") === version.replace(/^v/, "") &&
    isDeepStrictEqual(publicValues(revision.values), publicValues(wanted));
  const revision = matches(deployed) ? deployed : (await revisionsOf(kube, state, "superseded")).find(matches);

  const objects = new Map(
    objectsOf({ name, namespace }, revision?.manifest ?? "").map((each) => {
      // Helm adds these as it applies, and would not know an object that was made again without them.
      const metadata = {
        namespace: each.namespace ?? namespace,
        labels: { "app.kubernetes.io/managed-by": "Helm" },
        annotations: { "meta.helm.sh/release-name": name, "meta.helm.sh/release-namespace": namespace },
      };
      return [`${release.address} ${identityOf(each)}`, toMerged(canonicalObject(each), { metadata })];
    }),
  );
  if (revision === deployed) return { objects };
  const running = withValuesAt(deployed.values, secretPaths, wanted);
  const before = { ...state, version: deployed.chartVersion, values: [JSON.stringify(running)] };
  const change = { ...release, change: { actions: ["update"], before, after: state } };
  return { objects, difference: { change, repair: { type: "release", name, namespace, to: revision } } };
}

/** Without nulls and empty mappings, which Helm and its provider keep or drop as they please. */
function pruned(value: unknown): unknown {
  if (!isRecord(value)) return value ?? undefined;
  const entries = Object.entries(value).map(([key, item]) => [key, pruned(item)]);
  const kept = entries.filter(([, item]) => item !== undefined);
  return kept.length ? Object.fromEntries(kept) : undefined;
}
