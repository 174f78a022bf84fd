import type { LiveObject } from "../../../clients/kubernetes/objects";
import { stringField } from "../../../fit/objects";
import { ADDON_EBS_DRIVER, AUTO_MODE_EBS_DRIVER } from "../../../fit/volumes";
import { isEbsAddonVolume } from "../replaced-addons";
import { describeVolumeMigration, ebsVolumeIdOf } from "./volume-migration";
import type { MovingWorkload } from "./moving-workloads";
import {
  objectRefOf,
  type PreflightIssue,
  findInventoryObject,
  inventoryObjectsOf,
  type PreflightInput,
  formatObjectRef,
} from "./preflight-input";

const LEGACY_EBS_PROVISIONERS = [ADDON_EBS_DRIVER, "kubernetes.io/aws-ebs"];

function claimsOf(input: PreflightInput, { name, namespace, spec, claimTemplates }: MovingWorkload): LiveObject[] {
  const claimNames = (spec.volumes ?? []).flatMap(
    ({ persistentVolumeClaim }) => persistentVolumeClaim?.claimName ?? [],
  );
  const claimNamePrefixes = claimTemplates.map((template) => `${stringField(template, "metadata", "name")}-${name}`);
  return inventoryObjectsOf(input, "PersistentVolumeClaim").filter(
    ({ metadata }) =>
      metadata.namespace === namespace &&
      (claimNames.includes(metadata.name) || claimNamePrefixes.includes(metadata.name.replace(/-\d+$/, ""))),
  );
}

export function* checkVolumes(input: PreflightInput, workload: MovingWorkload): Iterable<PreflightIssue> {
  for (const claim of claimsOf(input, workload)) {
    const volume = findInventoryObject(input, "PersistentVolume", stringField(claim, "spec", "volumeName"));
    const messagePrefix = `${formatObjectRef(workload)} uses claim "${claim.metadata.name}"`;
    if (!volume) continue;
    const path = stringField(volume, "spec", "local", "path") ?? stringField(volume, "spec", "hostPath", "path");
    if (path && workload.pods.length) {
      const message = `${messagePrefix}, which is ${path} on a node's own disk. The data would be deleted with the node.`;
      yield {
        rule: "migrate-local-data",
        objectRef: workload,
        message,
        fix: "copy the data to a claim on EBS or EFS first.",
      };
    }
    // The workload may be able to move, with its volume, to a node group that stays.
    if (!isEbsAddonVolume(volume) || (input.scope.remainingCompute.length && workload.fit.verdict !== "pending"))
      continue;
    const message = `${messagePrefix}, whose volume ${ebsVolumeIdOf(volume)} is on driver ${ADDON_EBS_DRIVER}. Auto Mode nodes cannot attach it.`;
    yield {
      rule: "migrate-volume",
      objectRef: workload,
      message,
      fix: describeVolumeMigration(input, workload, claim, volume),
    };
  }
}

export function* checkStorageClasses(input: PreflightInput): Iterable<PreflightIssue> {
  for (const storageClass of inventoryObjectsOf(input, "StorageClass")) {
    const provisioner = stringField(storageClass, "provisioner") ?? "";
    const isDefault = storageClass.metadata.annotations?.["storageclass.kubernetes.io/is-default-class"] === "true";
    // EKS gives every cluster the in-tree class gp2, which few use, so an in-tree class counts only if it is the
    // default.
    if (!LEGACY_EBS_PROVISIONERS.includes(provisioner) || (provisioner !== ADDON_EBS_DRIVER && !isDefault)) continue;
    const objectRef = objectRefOf(storageClass);
    const message = `${formatObjectRef(objectRef)} uses ${provisioner}. Without node groups, its new claims would stay Pending.`;
    yield {
      rule: "migrate-storage-class",
      objectRef,
      message,
      fix: `create a class whose provisioner is ${AUTO_MODE_EBS_DRIVER}, and use that.`,
    };
  }
}
