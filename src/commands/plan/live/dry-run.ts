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
  const pendingChanges = changes.filter(
    (each) => !each.change.actions.includes("no-op") && !isBookkeepingResource(each.address),
  );
  const objectChanges = pendingChanges.filter((each) => isObjectChange(each) && kubeObjectIn(each.change.after));
  const crdGroups = objectChanges
    .map(({ change }) => kubeObjectIn(change.after))
    .filter((object) => object?.kind === "CustomResourceDefinition")
    .map((crd) => valueAt(crd, ["spec", "group"]));
  // An add-on, or a resource that the user has added, may install CRDs during the deploy.
  const mayInstallCrds = pendingChanges.some((each) => each.mode === "managed" && !isObjectChange(each));
  const live = new Map<string, KubeObject>();

  const dryRunObject = async (kube: Kubernetes, { address, change }: ResourceChange): Promise<string[]> => {
    const object = kubeObjectIn(change.after) ?? {};
    const isCrdChanging = crdGroups.includes(String(object.apiVersion).replace(/\/.*/, ""));
    const path = await kube.pathOf(object);
    if (!path) {
      const unknownKindMessage = `${objectTitle(object)}: the cluster has no such kind in ${String(object.apiVersion)}. Check both, or install its CRD.`;
      return isCrdChanging || mayInstallCrds ? [] : [unknownKindMessage];
    }
    const liveObject = object.kind === "Secret" ? undefined : await kube.get<KubeObject>(path);
    if (liveObject) live.set(address, liveObject);
    const isDeletedFirst = change.actions.includes("delete") && !valueAt(change.before, ["apply_only"]);
    if (isCrdChanging || isDeletedFirst || containsUnknown(object)) return [];
    return kube.dryRunApply(path, object).then(
      () => [],
      (error: unknown) => (isInvalidObjectError(error) ? [`${objectTitle(object)}: ${rejectionReasonOf(error)}`] : []),
    );
  };

  let rejections;
  try {
    const kube = await Kubernetes.connectTo(target);
    rejections = (await Promise.all(objectChanges.map((each) => dryRunObject(kube, each)))).flat();
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return { warnings: [`The API server could not be asked about the objects. ${error.message}`] };
  }
  if (rejections.length === 0) return { warnings: [], live };
  throw new Failure(
    ["The API server would refuse these objects. Nothing was changed.", ...rejections].join("\n  "),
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
  const serverMessage = error.answer?.message ?? "";
  return (
    (error.status === 422 && !serverMessage.includes("ValidatingAdmissionPolicy")) ||
    /typed patch object|can be resized/.test(serverMessage)
  );
}

/** Returns the API server's reason without the rejected value, which for a pod template fills a screen. */
function rejectionReasonOf({ answer }: KubeError): string {
  const causes = answer?.details?.causes?.map(
    ({ field, message = "" }) => `${field}: ${message.replace(/: [{[].{80,}[}\]]: /s, ": ")}`,
  );
  return causes?.join("; ") || (answer?.message ?? "");
}
