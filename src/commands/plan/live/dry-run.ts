import type { ClusterTarget } from "../../../clients/aws/aws";
import { KubeError } from "../../../clients/errors";
import { Kubernetes } from "../../../clients/kubernetes/kubernetes";
import { isObjectChange, type KubeObject, kubeObjectIn, objectTitle } from "../../../clients/terraform/objects";
import type { ResourceChange } from "../../../clients/terraform/plan-json";
import { valueAt } from "../../../data/values";
import { Failure } from "../../../diagnostics/failure";
import { isBookkeepingResource } from "../../../eks/terraform-addresses";
import { containsUnknown } from "../fields";

/**
 * Runs a server-side dry run of each object that the plan applies, and refuses the plan if any is invalid. The stack
 * knows the immutable fields of built-in kinds only, while the API server also knows those of every CRD.
 */
export async function dryRunPlannedObjects(
  target: ClusterTarget,
  changes: readonly ResourceChange[],
): Promise<{ warnings: string[]; live?: ReadonlyMap<string, KubeObject> }> {
  const due = changes.filter((each) => !each.change.actions.includes("no-op") && !isBookkeepingResource(each.address));
  const applied = due.filter((each) => isObjectChange(each) && kubeObjectIn(each.change.after));
  const crdGroups = applied
    .map(({ change }) => kubeObjectIn(change.after))
    .filter((object) => object?.kind === "CustomResourceDefinition")
    .map((crd) => valueAt(crd, ["spec", "group"]));
  // An add-on, or a resource that the user has added, may install CRDs during the deploy.
  const mayBringKinds = due.some((each) => each.mode === "managed" && !isObjectChange(each));
  const live = new Map<string, KubeObject>();

  const judge = async (kube: Kubernetes, { address, change }: ResourceChange): Promise<string[]> => {
    const object = kubeObjectIn(change.after) ?? {};
    const isRedefined = crdGroups.includes(String(object.apiVersion).replace(/\/.*/, ""));
    const path = await kube.pathOf(object);
    if (!path) {
      const unknown = `${objectTitle(object)}: the cluster has no such kind in ${String(object.apiVersion)}. Check both, or install its CRD.`;
      return isRedefined || mayBringKinds ? [] : [unknown];
    }
    const found = object.kind === "Secret" ? undefined : await kube.get<KubeObject>(path);
    if (found) live.set(address, found);
    const isDeletedFirst = change.actions.includes("delete") && !valueAt(change.before, ["apply_only"]);
    if (isRedefined || isDeletedFirst || containsUnknown(object)) return [];
    return kube.dryRunApply(path, object).then(
      () => [],
      (error: unknown) => (isInvalidObjectError(error) ? [`${objectTitle(object)}: ${rejectionReasonOf(error)}`] : []),
    );
  };

  let refusals;
  try {
    const kube = await Kubernetes.connectTo(target);
    refusals = (await Promise.all(applied.map((each) => judge(kube, each)))).flat();
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return { warnings: [`The API server could not be asked about the objects. ${error.message}`] };
  }
  if (refusals.length === 0) return { warnings: [], live };
  throw new Failure(
    ["The API server would refuse these objects. Nothing was changed.", ...refusals].join("\n  "),
    "correct their manifests. To change a field that is immutable, give the object a new name.",
    1,
  );
}

/**
 * Whether the error means that the object itself is invalid. Other errors may no longer apply at deploy time, because
 * the deploy may create the namespace, or change a policy or a quota.
 */
function isInvalidObjectError(error: unknown): error is KubeError {
  if (!(error instanceof KubeError)) return false;
  const said = error.answer?.message ?? "";
  return (
    (error.status === 422 && !said.includes("ValidatingAdmissionPolicy")) ||
    /typed patch object|can be resized/.test(said)
  );
}

/** Returns the API server's reason without the rejected value, which for a pod template fills a screen. */
function rejectionReasonOf({ answer }: KubeError): string {
  const causes = answer?.details?.causes?.map(
    ({ field, message = "" }) => `${field}: ${message.replace(/: [{[].{80,}[}\]]: /s, ": ")}`,
  );
  return causes?.join("; ") || (answer?.message ?? "");
}
