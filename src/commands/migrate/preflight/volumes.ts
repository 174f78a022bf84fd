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

function claimsOf(subject: PreflightInput, { name, namespace, spec, claimTemplates }: MovingWorkload): LiveObject[] {
  const named = (spec.volumes ?? []).flatMap(({ persistentVolumeClaim }) => persistentVolumeClaim?.claimName ?? []);
  const stems = claimTemplates.map((template) => `${stringField(template, "metadata", "name")}-${name}`);
  return inventoryObjectsOf(subject, "PersistentVolumeClaim").filter(
    ({ metadata }) =>
      metadata.namespace === namespace &&
      (named.includes(metadata.name) || stems.includes(metadata.name.replace(/-\d+$/, ""))),
  );
}

export function* checkVolumes(subject: PreflightInput, mover: MovingWorkload): Iterable<PreflightIssue> {
  for (const claim of claimsOf(subject, mover)) {
    const volume = findInventoryObject(subject, "PersistentVolume", stringField(claim, "spec", "volumeName"));
    const uses = `${formatObjectRef(mover)} uses claim "${claim.metadata.name}"`;
    if (!volume) continue;
    const path = stringField(volume, "spec", "local", "path") ?? stringField(volume, "spec", "hostPath", "path");
    if (path && mover.pods.length) {
      const message = `${uses}, which is ${path} on a node's own disk. The data would be deleted with the node.`;
      yield { rule: "migrate-local-data", about: mover, message, fix: "copy the data to a claim on EBS or EFS first." };
    }
    // The workload may be able to move, with its volume, to a node group that stays.
    if (!isEbsAddonVolume(volume) || (subject.scope.staying.length && mover.fit.verdict !== "pending")) continue;
    const message = `${uses}, whose volume ${ebsVolumeIdOf(volume)} is on driver ${ADDON_EBS_DRIVER}. Auto Mode nodes cannot attach it.`;
    yield {
      rule: "migrate-volume",
      about: mover,
      message,
      fix: describeVolumeMigration(subject, mover, claim, volume),
    };
  }
}

export function* checkStorageClasses(subject: PreflightInput): Iterable<PreflightIssue> {
  for (const storageClass of inventoryObjectsOf(subject, "StorageClass")) {
    const provisioner = stringField(storageClass, "provisioner") ?? "";
    const isDefault = storageClass.metadata.annotations?.["storageclass.kubernetes.io/is-default-class"] === "true";
    // EKS gives every cluster the in-tree class gp2, which few use, so an in-tree class counts only if it is the
    // default.
    if (!LEGACY_EBS_PROVISIONERS.includes(provisioner) || (provisioner !== ADDON_EBS_DRIVER && !isDefault)) continue;
    const about = objectRefOf(storageClass);
    const message = `${formatObjectRef(about)} uses ${provisioner}. Without node groups, its new claims would stay Pending.`;
    yield {
      rule: "migrate-storage-class",
      about,
      message,
      fix: `create a class whose provisioner is ${AUTO_MODE_EBS_DRIVER}, and use that.`,
    };
  }
}
