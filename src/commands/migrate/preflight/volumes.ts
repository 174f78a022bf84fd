import type { LiveObject } from "../../../clients/kubernetes/objects";
import { textOf } from "../../../fit/objects";
import { ADDON_EBS, AUTO_MODE_EBS } from "../../../fit/volumes";
import { isOldVolume } from "../leftovers";
import { handOver, volumeId } from "./hand-over";
import type { MovingWorkload } from "./moving-workloads";
import { aboutObject, type Fault, objectNamed, objectsOf, type Subject, titleOf } from "./subject";

const OLD_PROVISIONERS = [ADDON_EBS, "kubernetes.io/aws-ebs"];

function claimsOf(subject: Subject, { name, namespace, spec, claimTemplates }: MovingWorkload): LiveObject[] {
  const named = (spec.volumes ?? []).flatMap(({ persistentVolumeClaim }) => persistentVolumeClaim?.claimName ?? []);
  const stems = claimTemplates.map((template) => `${textOf(template, "metadata", "name")}-${name}`);
  return objectsOf(subject, "PersistentVolumeClaim").filter(
    ({ metadata }) =>
      metadata.namespace === namespace &&
      (named.includes(metadata.name) || stems.includes(metadata.name.replace(/-\d+$/, ""))),
  );
}

export function* volumeFaults(subject: Subject, mover: MovingWorkload): Iterable<Fault> {
  for (const claim of claimsOf(subject, mover)) {
    const volume = objectNamed(subject, "PersistentVolume", textOf(claim, "spec", "volumeName"));
    const uses = `${titleOf(mover)} uses claim "${claim.metadata.name}"`;
    if (!volume) continue;
    const path = textOf(volume, "spec", "local", "path") ?? textOf(volume, "spec", "hostPath", "path");
    if (path && mover.pods.length) {
      const message = `${uses}, which is ${path} on a node's own disk. The data would be deleted with the node.`;
      yield { rule: "migrate-local-data", about: mover, message, fix: "copy the data to a claim on EBS or EFS first." };
    }
    // The workload may be able to move, with its volume, to a node group that stays.
    if (!isOldVolume(volume) || (subject.scope.staying.length && mover.fit.verdict !== "pending")) continue;
    const message = `${uses}, whose volume ${volumeId(volume)} is on driver ${ADDON_EBS}. Auto Mode nodes cannot attach it.`;
    yield { rule: "migrate-volume", about: mover, message, fix: handOver(subject, mover, claim, volume) };
  }
}

export function* storageClassFaults(subject: Subject): Iterable<Fault> {
  for (const storageClass of objectsOf(subject, "StorageClass")) {
    const provisioner = textOf(storageClass, "provisioner") ?? "";
    const isDefault = storageClass.metadata.annotations?.["storageclass.kubernetes.io/is-default-class"] === "true";
    // EKS gives every cluster the in-tree class gp2, which few use, so an in-tree class counts only if it is the
    // default.
    if (!OLD_PROVISIONERS.includes(provisioner) || (provisioner !== ADDON_EBS && !isDefault)) continue;
    const about = aboutObject(storageClass);
    const message = `${titleOf(about)} uses ${provisioner}. Without node groups, its new claims would stay Pending.`;
    yield {
      rule: "migrate-storage-class",
      about,
      message,
      fix: `create a class whose provisioner is ${AUTO_MODE_EBS}, and use that.`,
    };
  }
}
