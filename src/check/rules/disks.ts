import { ebsLimitViolations } from "../../eks/ebs";
import { objectTitleOf } from "../../eks/kubernetes/object";
import { quantityValue } from "../../eks/kubernetes/quantity";
import { isEbsProvisioner, ebsVolumeOf } from "../../manifests/kinds/storage-class";
import { mapAt, manifestsOfKind, textAt } from "../../manifests/manifest";
import { groupRule, objectRule, type Rule } from "../rule";
import { nodeClasses } from "./node-classes";

/** The size of the AMI's snapshot: the root volume of AL2023, and the data volume of Bottlerocket. */
const AMI_SNAPSHOT_GIB = 20;
const EPHEMERAL_STORAGE_PATH = ["spec", "ephemeralStorage"];

export const diskRules: Rule[] = [
  groupRule({
    id: "disk-invalid",
    severity: "error",
    about: "A group's disk must hold the image, and keep to EBS's bounds on size, IOPS and throughput.",
    *check({ disk, ami }) {
      if (!ami && disk.sizeGiB < AMI_SNAPSHOT_GIB) {
        const message = `AWS's image takes ${AMI_SNAPSHOT_GIB} GiB, so no instance would launch with ${disk.sizeGiB}.`;
        yield { path: ["disk", "sizeGiB"], message, fix: `write ${AMI_SNAPSHOT_GIB} or more.` };
      }
      for (const { key, why, fix } of ebsLimitViolations(disk))
        yield { path: ["disk", key], message: `No instance would launch: ${why}.`, fix };
    },
  }),
  objectRule(nodeClasses, {
    id: "ephemeral-storage-invalid",
    severity: "error",
    about:
      "A NodeClass's disk is a gp3 volume, with its bounds. The API server checks each number, but not their combination.",
    *check(nodeClass) {
      const storage = mapAt(nodeClass, EPHEMERAL_STORAGE_PATH);
      const sizeGiB = Math.ceil((quantityValue(storage.size ?? "80Gi") ?? 0) / 2 ** 30);
      const [iops, throughput] = [storage.iops, storage.throughput].map((each) =>
        typeof each === "number" ? each : undefined,
      );
      // Skip values that are outside their own range, because they already have a finding.
      if ((iops && (iops < 3000 || iops > 16_000)) || (throughput ?? 0) > 1000 || sizeGiB > 60_000) return;
      for (const { key, why, fix } of ebsLimitViolations({ type: "gp3", sizeGiB, iops, throughput }))
        yield {
          path: [...EPHEMERAL_STORAGE_PATH, key],
          message: `${objectTitleOf(nodeClass)} would launch no node: ${why}.`,
          fix,
        };
    },
  }),
  objectRule((manifests) => manifestsOfKind(manifests, "StorageClass"), {
    id: "volume-invalid",
    severity: "error",
    about: "An EBS StorageClass must ask for a volume that EBS can create.",
    *check(storageClass) {
      const provisioner = textAt(storageClass, ["provisioner"]);
      if (!isEbsProvisioner(provisioner)) return;
      const { type, iops, iopsPerGB, throughput } = ebsVolumeOf(storageClass.object);
      const messagePrefix = `Claims on ${objectTitleOf(storageClass)} would stay Pending`;
      if (type.startsWith("io") && !iops && !iopsPerGB)
        yield {
          path: ["parameters", "type"],
          message: `${messagePrefix}: ${type} needs IOPS.`,
          fix: "add iops or iopsPerGB.",
        };
      // The driver clamps IOPS to their bounds itself. With iopsPerGB, they depend on the size of the claim.
      const limitViolations = iopsPerGB
        ? []
        : [...ebsLimitViolations({ type, iops: iops && Math.max(iops, 3000), throughput })];
      for (const { why, fix } of limitViolations.filter(({ key }) => key === "throughput"))
        yield { path: ["parameters", "throughput"], message: `${messagePrefix}: ${why}.`, fix };
    },
  }),
];
