import { valueAt } from "../data/values";
import { NODE_LABEL } from "../eks/kubernetes/labels";
import type { Requirement } from "../eks/kubernetes/requirements";
import type { Capacity } from "./capacity";
import { type KubeObject, arrayField, nameOf, type ObjectIndex, stringField } from "./objects";
import type { UnschedulableReason } from "./node-source";
import { claimSpec, nodeSelector, parseOrExplain, type PodSpec } from "./pod-spec";
import type { Workload } from "./workloads";

export const AUTO_MODE_EBS_DRIVER = "ebs.csi.eks.amazonaws.com";
export const ADDON_EBS_DRIVER = "ebs.csi.aws.com";
/** Kubernetes hands the volumes of this in-tree provisioner to the EBS add-on's driver. */
const IN_TREE_EBS_PROVISIONER = "kubernetes.io/aws-ebs";

/** What one volume of a pod requires of the node, as far as the known objects show. */
export interface PodVolume {
  /** How messages name the volume, such as `claim "data"`. */
  title: string;
  driver?: string;
  /** A node must meet one of these node selector terms, if there are any. */
  terms?: Requirement[][];
  /** The volume's zone is chosen before the pod is scheduled. */
  bindsBeforeScheduling?: boolean;
  unknownReason?: string;
  unschedulableReason?: UnschedulableReason;
}

export interface StorageContext extends Pick<Capacity, "isLive" | "drivers"> {
  objects: ObjectIndex;
}

/**
 * Returns the volumes of one pod. For a StatefulSet, that is the replica with this ordinal or, without an ordinal, a
 * replica whose claims are not yet created.
 */
export function volumesOf(workload: Workload, spec: PodSpec, storage: StorageContext, ordinal?: number): PodVolume[] {
  const templates = new Map(workload.claimTemplates.map((each) => [stringField(each, "metadata", "name"), each]));
  const templateVolumes = [...templates].map(([prefix, template]) => {
    const existingClaim =
      ordinal === undefined ? undefined : storage.objects.claims.get(claimPrefix(workload, template) + ordinal);
    return volumeOfClaimSpec(
      `claim "${existingClaim ? nameOf(existingClaim) : prefix}"`,
      valueAt(existingClaim ?? template, ["spec"]),
      storage,
    );
  });

  const podVolumes = (spec.volumes ?? []).flatMap((volume): PodVolume[] => {
    const title = `volume "${volume.name}"`;
    if (templates.has(volume.name)) return [];
    if (volume.ephemeral) return [volumeOfClaimSpec(title, volume.ephemeral.volumeClaimTemplate.spec, storage)];
    if (volume.csi) return [{ title, driver: volume.csi.driver }];
    if (volume.awsElasticBlockStore) return [{ title, driver: ADDON_EBS_DRIVER, bindsBeforeScheduling: true }];
    const claimName = volume.persistentVolumeClaim?.claimName;
    return claimName === undefined ? [] : [volumeOfNamedClaim(claimName, workload, storage)];
  });
  return [...templateVolumes, ...podVolumes].map((volume) => ({
    ...volume,
    unknownReason: volume.unknownReason ?? driverUnknown(volume, storage),
  }));
}

/** Returns the ordinals of a StatefulSet's replicas whose claims exist. Claims outlive changes to the templates. */
export function claimedOrdinals(workload: Workload, storage: StorageContext): number[] {
  const ordinals = workload.claimTemplates.flatMap((template) => {
    const prefix = claimPrefix(workload, template);
    const suffixes = [...storage.objects.claims.keys()].flatMap((id) =>
      id.startsWith(prefix) ? id.slice(prefix.length) : [],
    );
    return suffixes.filter((suffix) => /^(0|[1-9]\d*)$/.test(suffix)).map(Number);
  });
  const { firstOrdinal: first, replicas } = workload;
  return [...new Set(ordinals)]
    .filter((ordinal) => ordinal >= first && ordinal < first + replicas)
    .sort((a, b) => a - b);
}

/** The key of a StatefulSet's claim in the object index is this prefix followed by the replica's ordinal. */
function claimPrefix({ namespace, name }: Workload, template: unknown): string {
  return `${namespace}/${stringField(template, "metadata", "name")}-${name}-`;
}

/** Describes a claim that the pod spec names, and that all replicas therefore share. */
function volumeOfNamedClaim(
  claimName: string,
  { namespace, replicas, kind }: Workload,
  storage: StorageContext,
): PodVolume {
  const title = `claim "${claimName}"`;
  const claim = storage.objects.claims.get(`${namespace}/${claimName}`);
  if (!claim) return volumeOfMissingObject(title, title, storage);
  const volume = volumeOfClaimSpec(title, valueAt(claim, ["spec"]), storage);
  const modes = arrayField(claim, "spec", "accessModes");
  const isExclusive = modes.length > 0 && !modes.some((mode) => String(mode).endsWith("Many"));
  if (!isExclusive || (replicas === 1 && kind !== "DaemonSet")) return volume;
  const unknownReason = `its pods share ${title}, which is ${String(modes[0])}: those on a second node would not start`;
  return { ...volume, unknownReason: volume.unknownReason ?? unknownReason };
}

function volumeOfMissingObject(title: string, objectText: string, { isLive }: StorageContext): PodVolume {
  if (isLive) return { title, unschedulableReason: { why: `${objectText} does not exist`, fix: "create it." } };
  return {
    title,
    unknownReason: `${objectText} is not in the manifests, so its driver is not known: name its file too`,
  };
}

function volumeOfClaimSpec(title: string, rawSpec: unknown, storage: StorageContext): PodVolume {
  const spec = parseOrExplain(claimSpec, rawSpec);
  if (typeof spec === "string") return { title, unknownReason: `in ${title}, ${spec}` };
  const { volumes, storageClasses } = storage.objects;
  const { volumeName, storageClassName = defaultStorageClassName(storageClasses), accessModes = [] } = spec;
  if (volumeName) {
    const volume = volumes.get(volumeName);
    return volume
      ? volumeOfPersistentVolume(title, volume)
      : volumeOfMissingObject(title, `PersistentVolume "${volumeName}" of ${title}`, storage);
  }
  if (storageClassName === undefined) {
    const why = `${title} names no class, and there is no default StorageClass`;
    const fix = `add one whose provisioner is ${AUTO_MODE_EBS_DRIVER}, or ${ADDON_EBS_DRIVER} for node groups`;
    return storage.isLive
      ? { title, unschedulableReason: { why, fix: `${fix}.` } }
      : { title, unknownReason: `${why} in the manifests: ${fix}` };
  }
  const storageClass = storageClasses.get(storageClassName);
  const provisioner = stringField(storageClass, "provisioner");
  if (!provisioner || provisioner === "kubernetes.io/no-provisioner") {
    const [candidateVolume, ...otherCandidates] = [...volumes.values()].filter(
      (volume) => (stringField(volume, "spec", "storageClassName") ?? "") === storageClassName,
    );
    if (candidateVolume && !otherCandidates.length) return volumeOfPersistentVolume(title, candidateVolume);
    if (storageClass || candidateVolume || !storageClassName) {
      return { title, unknownReason: `${title} waits for a volume that is created by hand, and it is not known which` };
    }
    return volumeOfMissingObject(title, `StorageClass "${storageClassName}" of ${title}`, storage);
  }

  const driver = provisioner === IN_TREE_EBS_PROVISIONER ? ADDON_EBS_DRIVER : provisioner;
  const isEbs = driver === ADDON_EBS_DRIVER || driver === AUTO_MODE_EBS_DRIVER;
  const multiNodeMode = isEbs && accessModes.find((mode) => mode.endsWith("Many"));
  const terms = arrayField(storageClass, "allowedTopologies").map((term) =>
    arrayField(term, "matchLabelExpressions").map((each) => ({
      key: stringField(each, "key") ?? "",
      operator: "In",
      values: arrayField(each, "values").map(String),
    })),
  );
  return {
    title: `${title} (StorageClass "${storageClassName}")`,
    driver,
    terms: terms.length ? terms.map((term) => term.map(withStandardZoneLabel)) : undefined,
    bindsBeforeScheduling: isEbs && stringField(storageClass, "volumeBindingMode") !== "WaitForFirstConsumer",
    unknownReason: multiNodeMode
      ? `${title} is ${multiNodeMode}, which EBS allows only for raw io2 volumes`
      : undefined,
  };
}

function volumeOfPersistentVolume(title: string, volume: KubeObject): PodVolume {
  const affinity = parseOrExplain(nodeSelector, valueAt(volume, ["spec", "nodeAffinity", "required"]));
  const terms = typeof affinity === "string" ? undefined : affinity.nodeSelectorTerms;
  const isInTree = valueAt(volume, ["spec", "awsElasticBlockStore"]) !== undefined;
  return {
    title: `${title} (PersistentVolume "${nameOf(volume)}")`,
    driver: isInTree ? ADDON_EBS_DRIVER : stringField(volume, "spec", "csi", "driver"),
    terms: terms?.map(({ matchExpressions = [] }) => matchExpressions.map(withStandardZoneLabel)),
  };
}

/** Each EBS driver has its own topology key for the zone. This replaces it with the standard zone label. */
function withStandardZoneLabel(requirement: Requirement): Requirement {
  const isZone = [ADDON_EBS_DRIVER, AUTO_MODE_EBS_DRIVER].some(
    (driver) => requirement.key === `topology.${driver}/zone`,
  );
  return isZone ? { ...requirement, key: NODE_LABEL.zone } : requirement;
}

export function defaultStorageClassName(classes: ObjectIndex["storageClasses"]): string | undefined {
  const annotation = ["metadata", "annotations", "storageclass.kubernetes.io/is-default-class"];
  return [...classes].findLast(([, each]) => stringField(each, ...annotation) === "true")?.[0];
}

function driverUnknown({ title, driver }: PodVolume, { objects, drivers = [] }: StorageContext): string | undefined {
  if (!driver || driver === AUTO_MODE_EBS_DRIVER || drivers.includes(driver) || objects.drivers.has(driver))
    return undefined;
  const hint =
    driver === ADDON_EBS_DRIVER ? "add aws-ebs-csi-driver to addons" : "add its add-on, or name its CSIDriver's file";
  return `${title} needs driver ${driver}, which is not known to be installed: ${hint}`;
}
