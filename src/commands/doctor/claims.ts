// Diagnoses PersistentVolumeClaims that do not bind.
import type { V1PersistentVolumeClaim, V1StorageClass } from "@kubernetes/client-node";
import {
  type ApiObject,
  FIT_OBJECT_PATHS,
  isTerminating,
  namespacedName,
  type Pod,
  type Serialized,
} from "../../clients/kubernetes/objects";
import { type Diagnosis, isOverdue, type RootCause, toDiagnosis, withPendingPods } from "./diagnosis";
import type { DoctorSnapshot } from "./snapshot";

type Claim = Serialized<V1PersistentVolumeClaim> & ApiObject;
type StorageClass = Serialized<V1StorageClass> & ApiObject;

/** Returns the diagnoses, and the Pending pods that they explain. */
export async function diagnoseClaims(snapshot: DoctorSnapshot): Promise<{ faults: Diagnosis[]; explained: Pod[] }> {
  const [claims, classes, drivers] = await Promise.all([
    snapshot.kube.list<Claim>(FIT_OBJECT_PATHS.PersistentVolumeClaim),
    snapshot.kube.list<StorageClass>(FIT_OBJECT_PATHS.StorageClass),
    snapshot.kube.list<ApiObject>(FIT_OBJECT_PATHS.CSIDriver),
  ]);
  const unboundClaims = claims.filter((claim) => claim.status?.phase !== "Bound" && !isTerminating(claim));
  const results = unboundClaims.flatMap((claim) => {
    const { name, namespace } = claim.metadata;
    const storageClass = classes.find(({ metadata }) => metadata.name === claim.spec?.storageClassName);
    const cause = findCause(claim, storageClass, drivers.map(namespacedName), snapshot);
    if (!cause) return [];
    const pods = snapshot.pending.filter(
      ({ metadata, spec }) =>
        metadata.namespace === namespace &&
        spec.volumes?.some((each) => each.persistentVolumeClaim?.claimName === name),
    );
    const about = { kind: "PersistentVolumeClaim", name, namespace };
    const prefix = `PersistentVolumeClaim ${namespacedName(claim)} has no volume`;
    const diagnosis = toDiagnosis({ rule: "claim-not-bound", ...cause }, prefix, { about });
    return { diagnosis: withPendingPods(diagnosis, pods.map(namespacedName)), pods };
  });
  return { faults: results.map(({ diagnosis }) => diagnosis), explained: results.flatMap(({ pods }) => pods) };
}

function findCause(
  claim: Claim,
  storageClass: StorageClass | undefined,
  driverNames: string[],
  snapshot: DoctorSnapshot,
): Omit<RootCause, "rule"> | undefined {
  const { metadata, spec: { storageClassName, volumeName } = {}, status } = claim;
  const describeFix = `see \`kubectl describe pvc --namespace ${metadata.namespace} ${metadata.name}\`.`;
  if (status?.phase === "Lost")
    return { why: `PersistentVolume ${volumeName} was deleted`, fix: "create it again, on the same volume." };
  // Without a class, Kubernetes still binds a volume that someone has created, and reports it if there is none.
  const failure = snapshot.lastWarningOf(claim);
  if (storageClassName && !storageClass && failure)
    return { why: `StorageClass "${storageClassName}" does not exist`, fix: "create it, or correct storageClassName." };
  const provisioner = storageClass?.provisioner ?? "";
  const isAutoModeDriverOff =
    provisioner === "ebs.csi.eks.amazonaws.com" && !snapshot.cluster.storageConfig?.blockStorage?.enabled;
  if (
    !volumeName &&
    (isAutoModeDriverOff || (provisioner.endsWith(".csi.aws.com") && !driverNames.includes(provisioner)))
  ) {
    return {
      why: `its StorageClass "${storageClassName}" needs the driver ${provisioner}, which the cluster does not have`,
      fix: isAutoModeDriverOff ? "turn `autoMode` on, or use another class." : "list the driver under `addons`.",
    };
  }
  const waitsForPod =
    storageClass?.volumeBindingMode === "WaitForFirstConsumer" &&
    !metadata.annotations?.["volume.kubernetes.io/selected-node"];
  if (waitsForPod) return undefined;
  if (failure?.message) return { why: failure.message, fix: describeFix };
  if (!isOverdue(metadata.creationTimestamp, snapshot.now)) return undefined;
  return storageClass
    ? { why: `${provisioner} has not created one`, fix: describeFix }
    : { why: "it has no StorageClass, and no PersistentVolume matches it", fix: "mark a StorageClass as the default." };
}
