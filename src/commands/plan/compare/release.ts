import { isDeepStrictEqual } from "node:util";
import { toMerged } from "es-toolkit/object/toMerged";
import { findDeployedRevision, type ReleaseRevision, listReleaseRevisions } from "../../../clients/helm-releases";
import type { Kubernetes } from "../../../clients/kubernetes/kubernetes";
import type { KubeObject } from "../../../clients/terraform/objects";
import type { ResourceChange } from "../../../clients/terraform/plan-json";
import { isRecord, mapScalars, type KeyPath, valueAt } from "../../../data/values";
import { registerPasswordsForMasking } from "../../../diagnostics/mask";
import { canonicalObject } from "../../../eks/kubernetes/canonical";
import { objectKeyOf } from "../../../eks/kubernetes/object";
import { isSecretPlaceholder } from "../../../eks/secrets";
import { parseChartObjects } from "../../charts/render";
import { createSecretMasker } from "../../charts/secret-masks";
import type { ClusterDifference } from "./difference";
import { withValuesAt } from "./managed-fields";

interface ReleaseState {
  name: string;
  namespace: string;
  version: string;
  values: string[];
}

export interface ComparedRelease {
  /** Set if the release runs with other values than those in the Terraform state. */
  difference?: ClusterDifference;
  /** The objects of the revision that matches the state, keyed by the address that each has in a plan. */
  objects: Map<string, KubeObject>;
  /** Masks the secret values that come from AWS in an object, before it is shown. */
  hideSecrets<T>(data: T): T;
}

/**
 * Finds the revision of the release that matches the Terraform state. Its manifest contains the values that the chart
 * generated at random, so these do not show as differences. Returns undefined if the release is not deployed, which
 * Terraform detects itself.
 */
export async function compareRelease(kube: Kubernetes, release: ResourceChange): Promise<ComparedRelease | undefined> {
  const state = release.change.after as ReleaseState;
  const { name, namespace, version } = state;
  const deployedRevision = await findDeployedRevision(kube, name, namespace);
  if (!deployedRevision) return undefined;

  const desiredValues = state.values
    .map((text) => JSON.parse(text) as object)
    .reduce((all, each) => toMerged(all, each), {});
  const secretPaths: KeyPath[] = [];
  mapScalars(desiredValues, (value, path) => isSecretPlaceholder(value) && secretPaths.push(path));
  const nonSecretValues = (values: object): unknown => withoutEmptyValues(withValuesAt(values, secretPaths, {}));
  const matchesState = (revision: ReleaseRevision): boolean =>
    revision.chart?.metadata?.version?.replace(/^v/, "") === version.replace(/^v/, "") &&
    isDeepStrictEqual(nonSecretValues(revision.config), nonSecretValues(desiredValues));
  const revision = matchesState(deployedRevision)
    ? deployedRevision
    : (await listReleaseRevisions(kube, state, "superseded")).find(matchesState);

  const objects = new Map(
    parseChartObjects({ name, namespace }, revision?.manifest ?? "").map((each) => {
      // Helm adds these when it applies, and would not recognize an object that was recreated without them.
      const metadata = {
        namespace: each.namespace ?? namespace,
        labels: { "app.kubernetes.io/managed-by": "Helm" },
        annotations: { "meta.helm.sh/release-name": name, "meta.helm.sh/release-namespace": namespace },
      };
      return [`${release.address} ${objectKeyOf(each)}`, toMerged(canonicalObject(each), { metadata })];
    }),
  );
  const hideSecrets = createSecretMasker((revision ?? deployedRevision).config, [desiredValues]);
  for (const path of secretPaths) registerPasswordsForMasking({ password: valueAt(deployedRevision.config, path) });
  if (revision === deployedRevision) return { objects, hideSecrets };
  const liveValues = withValuesAt(deployedRevision.config, secretPaths, desiredValues);
  const before = { ...state, version: deployedRevision.chart?.metadata?.version, values: [JSON.stringify(liveValues)] };
  const change = { ...release, change: { actions: ["update"], before, after: state } };
  return { objects, hideSecrets, difference: { change, repair: { type: "release", name, namespace, to: revision } } };
}

/** Removes nulls and empty mappings, which Helm and its provider keep or drop unpredictably. */
function withoutEmptyValues(value: unknown): unknown {
  if (!isRecord(value)) return value ?? undefined;
  const entries = Object.entries(value).map(([key, item]) => [key, withoutEmptyValues(item)]);
  const nonEmptyEntries = entries.filter(([, item]) => item !== undefined);
  return nonEmptyEntries.length ? Object.fromEntries(nonEmptyEntries) : undefined;
}
