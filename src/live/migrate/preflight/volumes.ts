import { listOf, recordOf, textOf } from "../../../fit/objects";
import { ADDON_EBS, AUTO_MODE_EBS } from "../../../fit/volumes";
import { LABEL } from "../../../catalog/labels";
import { valueAt } from "../../../source/data";
import type { LiveObject } from "../../objects";
import type { Mover } from "./movers";
import { aboutObject, type Fault, objectNamed, objectsOf, steps, type Subject, titleOf } from "./subject";

const OLD_PROVISIONERS = [ADDON_EBS, "kubernetes.io/aws-ebs"];

export function isOldVolume(volume: object): boolean {
  return (
    textOf(volume, "spec", "csi", "driver") === ADDON_EBS || Boolean(valueAt(volume, ["spec", "awsElasticBlockStore"]))
  );
}

function claimsOf(subject: Subject, { name, namespace, spec, claimTemplates }: Mover): LiveObject[] {
  const named = (spec.volumes ?? []).flatMap(({ persistentVolumeClaim }) => persistentVolumeClaim?.claimName ?? []);
  const stems = claimTemplates.map((template) => `${textOf(template, "metadata", "name")}-${name}`);
  return objectsOf(subject, "PersistentVolumeClaim").filter(
    ({ metadata }) =>
      metadata.namespace === namespace &&
      (named.includes(metadata.name) || stems.includes(metadata.name.replace(/-\d+$/, ""))),
  );
}

export function* volumeFaults(subject: Subject, mover: Mover): Iterable<Fault> {
  for (const claim of claimsOf(subject, mover)) {
    const volume = objectNamed(subject, "PersistentVolume", textOf(claim, "spec", "volumeName"));
    const uses = `${titleOf(mover)} uses claim "${claim.metadata.name}"`;
    if (!volume) continue;
    const path = textOf(volume, "spec", "local", "path") ?? textOf(volume, "spec", "hostPath", "path");
    if (path && mover.pods.length) {
      const message = `${uses}, which is ${path} on a node's own disk. The data would go with the node.`;
      yield { rule: "migrate-local-data", about: mover, message, fix: "copy the data to a claim on EBS or EFS first." };
    }
    // It may be able to follow its volume to a group that stays.
    if (!isOldVolume(volume) || (subject.scope.staying.length && mover.fit.verdict !== "pending")) continue;
    const message = `${uses}, whose volume ${volumeId(volume)} is on driver ${ADDON_EBS}. Auto Mode nodes cannot attach it.`;
    yield { rule: "migrate-volume", about: mover, message, fix: handOver(subject, mover, claim, volume) };
  }
}

function volumeId(volume: LiveObject): string {
  const id =
    textOf(volume, "spec", "csi", "volumeHandle") ?? textOf(volume, "spec", "awsElasticBlockStore", "volumeID");
  return id?.replace(/.*\//, "") ?? "";
}

/** AWS's procedure, filled in. The EBS volume is the same throughout. */
function handOver(subject: Subject, mover: Mover, claim: LiveObject, volume: LiveObject): string {
  const [id, pv, pvc] = [volumeId(volume), volume.metadata.name, claim.metadata.name];
  const [{ target }, { namespace }] = [subject, mover];
  const [kubectl, aws] = [`kubectl --namespace ${namespace}`, `aws --region ${target.region} ec2`];
  const { capacity, accessModes, volumeMode } = recordOf(volume, "spec");
  const zones = listOf(volume, "spec", "nodeAffinity", "required", "nodeSelectorTerms")
    .flatMap((term) => listOf(term, "matchExpressions"))
    .filter((each) => textOf(each, "key")?.endsWith("/zone"))
    .map((each) => ({ key: LABEL.zone, operator: "In", values: listOf(each, "values") }));
  const fsType = textOf(volume, "spec", "csi", "fsType") ?? textOf(volume, "spec", "awsElasticBlockStore", "fsType");
  const shared = { accessModes, volumeMode, storageClassName: textOf(claim, "spec", "storageClassName") ?? "" };
  const onAuto = { key: LABEL.computeType, operator: "In", values: ["auto"] };
  const newVolume = {
    ...shared,
    capacity,
    persistentVolumeReclaimPolicy: "Retain",
    claimRef: { namespace, name: pvc },
    csi: { driver: AUTO_MODE_EBS, volumeHandle: id, fsType },
    nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [...zones, onAuto] }] } },
  };
  const newClaim = { ...shared, volumeName: pv, resources: { requests: capacity } };
  const create = (kind: string, name: string, spec: object): string =>
    `echo '${JSON.stringify({ apiVersion: "v1", kind, metadata: { name }, spec }).replaceAll("'", "'\\''")}' | ${kubectl} create -f -`;
  const canScale = ["Deployment", "StatefulSet"].includes(mover.kind);
  const scale = (replicas: unknown): string =>
    `${kubectl} scale ${mover.kind.toLowerCase()}/${mover.name} --replicas=${String(replicas)}`;
  const replicas = valueAt(objectNamed(subject, mover.kind as "Deployment", mover.name, namespace), [
    "spec",
    "replicas",
  ]);
  return `hand the volume to Auto Mode's driver, which stops the workload meanwhile.${steps(
    "Turn Auto Mode on, if it is not: set `autoMode: true` in the config, and run cdktf deploy cluster kube",
    canScale ? `Stop the workload: ${scale(0)}` : `Stop the pods of ${titleOf(mover)}.`,
    `Take a snapshot: ${aws} create-snapshot --volume-id ${id}`,
    `Keep the volume. Go on only if this succeeds: kubectl patch pv ${pv} --patch '{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}'`,
    `Remove the two objects: ${kubectl} delete pvc ${pvc} && kubectl delete pv ${pv}`,
    `Let Auto Mode attach it: ${aws} create-tags --resources ${id} --tags Key=eks:eks-cluster-name,Value=${target.name}`,
    `Make them again:\n${create("PersistentVolume", pv, newVolume)}\n${create("PersistentVolumeClaim", pvc, newClaim)}`,
    canScale ? `When all its claims are done, start the workload: ${scale(replicas ?? 1)}` : "Start the pods again.",
  )}`;
}

export function* storageClassFaults(subject: Subject): Iterable<Fault> {
  for (const storageClass of objectsOf(subject, "StorageClass")) {
    const provisioner = textOf(storageClass, "provisioner") ?? "";
    const isDefault = storageClass.metadata.annotations?.["storageclass.kubernetes.io/is-default-class"] === "true";
    // EKS gives every cluster an in-tree class, gp2, which few use.
    if (!OLD_PROVISIONERS.includes(provisioner) || (provisioner !== ADDON_EBS && !isDefault)) continue;
    const about = aboutObject(storageClass);
    const message = `${titleOf(about)} uses ${provisioner}. Without node groups, its new claims would stay Pending.`;
    yield {
      rule: "migrate-storage-class",
      about,
      message,
      fix: `make a class whose provisioner is ${AUTO_MODE_EBS}, and use that.`,
    };
  }
}
