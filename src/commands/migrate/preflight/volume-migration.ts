// Writes the manual steps that move an EBS volume from the EBS CSI add-on to Auto Mode's driver.
import { quote } from "shlex";
import type { LiveObject } from "../../../clients/kubernetes/objects";
import { valueAt } from "../../../data/values";
import { NODE_LABEL } from "../../../eks/kubernetes/labels";
import { arrayField, recordField, stringField } from "../../../fit/objects";
import { AUTO_MODE_EBS_DRIVER } from "../../../fit/volumes";
import type { MovingWorkload } from "./moving-workloads";
import {
  PREREQUISITE_STEPS,
  findInventoryObject,
  formatNumberedSteps,
  type PreflightInput,
  formatObjectRef,
} from "./preflight-input";

/**
 * The annotations that Kubernetes and kubectl put on a claim. They are not copied, because Kubernetes treats a new
 * claim that is annotated as bound as Lost.
 */
const SYSTEM_CLAIM_ANNOTATIONS = /^(pv|volume|volume\.beta|kubectl)\.kubernetes\.io\//;

/** Returns the EBS volume id of a PersistentVolume. The in-tree driver writes it as `aws://ZONE/ID`. */
export function ebsVolumeIdOf(volume: LiveObject): string {
  const id =
    stringField(volume, "spec", "csi", "volumeHandle") ??
    stringField(volume, "spec", "awsElasticBlockStore", "volumeID");
  return id?.replace(/.*\//, "") ?? "";
}

/**
 * Returns the fix for a volume of the EBS add-on: AWS's procedure, with this volume's values filled in. The procedure
 * keeps the same EBS volume.
 */
export function describeVolumeMigration(
  input: PreflightInput,
  workload: MovingWorkload,
  claim: LiveObject,
  volume: LiveObject,
): string {
  const { name: cluster, region } = input.target;
  const volumeId = ebsVolumeIdOf(volume);
  const pv = volume.metadata.name;
  const pvc = claim.metadata.name;
  const kubectl = `kubectl --namespace ${workload.namespace}`;
  const ec2 = `aws --region ${region} ec2`;
  const retainCommand = `kubectl patch pv ${pv} --patch ${quoteJsonArgument({ spec: { persistentVolumeReclaimPolicy: "Retain" } })}`;
  const createCommand = (object: object): string => `printf %s ${quoteJsonArgument(object)} | ${kubectl} create -f -`;
  const { stop, start } = stopAndStartSteps(input, workload, kubectl);

  return `hand the volume to Auto Mode's driver, which stops the workload meanwhile. Go on only while each step succeeds.${formatNumberedSteps(
    ...PREREQUISITE_STEPS,
    "Make sure that the selectors of its pods admit an Auto Mode node: no other will be able to run them.",
    // This step comes before the workload is stopped, since an operator may delete the claims of pods that it stops.
    `Keep the volume, whatever becomes of its claim: ${retainCommand}`,
    ...stop,
    `Wait until it is detached, and take a snapshot: ${ec2} wait volume-available --volume-ids ${volumeId} && ${ec2} create-snapshot --volume-id ${volumeId}`,
    `Let Auto Mode attach it: ${ec2} create-tags --resources ${volumeId} --tags Key=eks:eks-cluster-name,Value=${cluster}`,
    `Remove the two objects: ${kubectl} delete pvc ${pvc} && kubectl delete pv ${pv}`,
    `Create them again:\n${createCommand(autoModeVolumeManifest(claim, volume))}\n${createCommand(replacementClaimManifest(claim))}`,
    start,
  )}`;
}

/** Quotes JSON as one argument of a shell command. */
function quoteJsonArgument(data: object): string {
  return quote(JSON.stringify(data));
}

/** Returns the steps that stop the workload, and the step that starts it again. */
function stopAndStartSteps(
  input: PreflightInput,
  workload: MovingWorkload,
  kubectl: string,
): { stop: string[]; start: string } {
  const { kind, name, namespace } = workload;
  if (kind !== "Deployment" && kind !== "StatefulSet") {
    return {
      stop: [`Stop the pods of ${formatObjectRef(workload)}.`],
      start: "When all its claims are done, start them again.",
    };
  }
  const spec = recordField(findInventoryObject(input, kind, name, namespace), "spec");
  const target = `${kind.toLowerCase()}/${name}`;
  const scaleCommand = (replicas: unknown): string => `${kubectl} scale ${target} --replicas=${String(replicas)}`;
  const stop = `Stop the workload, and whatever would scale it up again: ${scaleCommand(0)}`;
  const start = `When all its claims are done, start the workload: ${scaleCommand(spec.replicas ?? 1)}`;
  if (valueAt(spec, ["persistentVolumeClaimRetentionPolicy", "whenScaled"]) !== "Delete")
    return { stop: [stop], start };

  // Scaled to zero, this StatefulSet would delete the claims of all its replicas, and with them their volumes.
  const setPolicyCommand = (whenScaled: string): string =>
    `${kubectl} patch ${target} --patch ${quoteJsonArgument({ spec: { persistentVolumeClaimRetentionPolicy: { whenScaled } } })}`;
  return {
    stop: [
      `Stop the workload, without letting it delete its claims: ${setPolicyCommand("Retain")} && ${scaleCommand(0)}`,
    ],
    start: `${start} && ${setPolicyCommand("Delete")}`,
  };
}

function autoModeVolumeManifest(claim: LiveObject, volume: LiveObject): object {
  const { name, labels } = volume.metadata;
  const { capacity, accessModes, volumeMode, mountOptions } = recordField(volume, "spec");
  const fsType =
    stringField(volume, "spec", "csi", "fsType") ?? stringField(volume, "spec", "awsElasticBlockStore", "fsType");
  // Auto Mode nodes do not have the old driver's own zone label, so use the standard one.
  const zoneRequirements = arrayField(volume, "spec", "nodeAffinity", "required", "nodeSelectorTerms")
    .flatMap((term) => arrayField(term, "matchExpressions"))
    .filter((each) => stringField(each, "key")?.endsWith("/zone"))
    .map((each) => ({ key: NODE_LABEL.zone, operator: "In", values: arrayField(each, "values") }));
  const autoModeRequirement = { key: NODE_LABEL.computeType, operator: "In", values: ["auto"] };
  const spec = {
    capacity,
    accessModes,
    volumeMode,
    mountOptions,
    storageClassName: storageClassNameOf(claim),
    persistentVolumeReclaimPolicy: "Retain",
    claimRef: { namespace: claim.metadata.namespace, name: claim.metadata.name },
    csi: { driver: AUTO_MODE_EBS_DRIVER, volumeHandle: ebsVolumeIdOf(volume), fsType },
    nodeAffinity: {
      required: { nodeSelectorTerms: [{ matchExpressions: [...zoneRequirements, autoModeRequirement] }] },
    },
  };
  return { apiVersion: "v1", kind: "PersistentVolume", metadata: { name, labels }, spec };
}

/**
 * Copies the old claim as closely as possible. Helm and GitOps tools recognize their claims by the labels, and cannot
 * change a claim's spec.
 */
function replacementClaimManifest(claim: LiveObject): object {
  const { name, labels, annotations = {} } = claim.metadata;
  const userAnnotations = Object.fromEntries(
    Object.entries(annotations).filter(([key]) => !SYSTEM_CLAIM_ANNOTATIONS.test(key)),
  );
  return {
    apiVersion: "v1",
    kind: "PersistentVolumeClaim",
    metadata: { name, labels, annotations: userAnnotations },
    spec: { ...recordField(claim, "spec"), storageClassName: storageClassNameOf(claim) },
  };
}

/**
 * Without a storageClassName, even an empty one, the new claim would get the default class and not match its volume.
 */
function storageClassNameOf(claim: LiveObject): string {
  return stringField(claim, "spec", "storageClassName") ?? "";
}
