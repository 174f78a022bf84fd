import { valueAt } from "../data/values";
import { LABEL } from "../eks/kubernetes/labels";
import type { Requirement } from "../eks/kubernetes/requirements";
import type { Capacity } from "./capacity";
import { type KubeObject, listOf, nameOf, type Objects, textOf } from "./objects";
import type { Stop } from "./place";
import { claimSpec, nodeSelector, parsedOrWhy, type PodSpec } from "./pod-spec";
import type { Workload } from "./workloads";

export const AUTO_MODE_EBS = "ebs.csi.eks.amazonaws.com";
export const ADDON_EBS = "ebs.csi.aws.com";
/** Kubernetes hands the volumes of this in-tree provisioner to the EBS add-on's driver. */
const IN_TREE_EBS = "kubernetes.io/aws-ebs";

/** What one volume of a pod requires of the node, as far as the known objects show. */
export interface Volume {
  /** How messages name the volume, such as `claim "data"`. */
  title: string;
  driver?: string;
  /** A node must meet one of these node selector terms, if there are any. */
  terms?: Requirement[][];
  /** The volume's zone is chosen before the pod is scheduled. */
  bindsEarly?: boolean;
  doubt?: string;
  stop?: Stop;
}

export interface Storage extends Pick<Capacity, "isLive" | "drivers"> {
  objects: Objects;
}

/**
 * Returns the volumes of one pod. For a StatefulSet, that is the replica with this ordinal or, without an ordinal, a
 * replica whose claims are not yet created.
 */
export function volumesOf(workload: Workload, spec: PodSpec, storage: Storage, ordinal?: number): Volume[] {
  const templates = new Map(workload.claimTemplates.map((each) => [textOf(each, "metadata", "name"), each]));
  const own = [...templates].map(([prefix, template]) => {
    const made =
      ordinal === undefined ? undefined : storage.objects.claims.get(claimPrefix(workload, template) + ordinal);
    return ofClaimSpec(`claim "${made ? nameOf(made) : prefix}"`, valueAt(made ?? template, ["spec"]), storage);
  });

  const others = (spec.volumes ?? []).flatMap((volume): Volume[] => {
    const title = `volume "${volume.name}"`;
    if (templates.has(volume.name)) return [];
    if (volume.ephemeral) return [ofClaimSpec(title, volume.ephemeral.volumeClaimTemplate.spec, storage)];
    if (volume.csi) return [{ title, driver: volume.csi.driver }];
    if (volume.awsElasticBlockStore) return [{ title, driver: ADDON_EBS, bindsEarly: true }];
    const claimName = volume.persistentVolumeClaim?.claimName;
    return claimName === undefined ? [] : [ofNamedClaim(claimName, workload, storage)];
  });
  return [...own, ...others].map((volume) => ({ ...volume, doubt: volume.doubt ?? driverDoubt(volume, storage) }));
}

/** Returns the ordinals of a StatefulSet's replicas whose claims exist. Claims outlive changes to the templates. */
export function claimedOrdinals(workload: Workload, storage: Storage): number[] {
  const ordinals = workload.claimTemplates.flatMap((template) => {
    const prefix = claimPrefix(workload, template);
    const endings = [...storage.objects.claims.keys()].flatMap((id) =>
      id.startsWith(prefix) ? id.slice(prefix.length) : [],
    );
    return endings.filter((ending) => /^(0|[1-9]\d*)$/.test(ending)).map(Number);
  });
  const { firstOrdinal: first, replicas } = workload;
  return [...new Set(ordinals)]
    .filter((ordinal) => ordinal >= first && ordinal < first + replicas)
    .sort((a, b) => a - b);
}

/** The key of a StatefulSet's claim in the object index is this prefix followed by the replica's ordinal. */
function claimPrefix({ namespace, name }: Workload, template: unknown): string {
  return `${namespace}/${textOf(template, "metadata", "name")}-${name}-`;
}

/** Describes a claim that the pod spec names, and that all replicas therefore share. */
function ofNamedClaim(claimName: string, { namespace, replicas, kind }: Workload, storage: Storage): Volume {
  const title = `claim "${claimName}"`;
  const claim = storage.objects.claims.get(`${namespace}/${claimName}`);
  if (!claim) return ofUnseen(title, title, storage);
  const volume = ofClaimSpec(title, valueAt(claim, ["spec"]), storage);
  const modes = listOf(claim, "spec", "accessModes");
  const isExclusive = modes.length > 0 && !modes.some((mode) => String(mode).endsWith("Many"));
  if (!isExclusive || (replicas === 1 && kind !== "DaemonSet")) return volume;
  const doubt = `its pods share ${title}, which is ${String(modes[0])}: those on a second node would not start`;
  return { ...volume, doubt: volume.doubt ?? doubt };
}

function ofUnseen(title: string, what: string, { isLive }: Storage): Volume {
  if (isLive) return { title, stop: { why: `${what} does not exist`, fix: "create it." } };
  return { title, doubt: `${what} is not in the manifests, so its driver is not known: name its file too` };
}

function ofClaimSpec(title: string, written: unknown, storage: Storage): Volume {
  const spec = parsedOrWhy(claimSpec, written);
  if (typeof spec === "string") return { title, doubt: `in ${title}, ${spec}` };
  const { volumes, storageClasses } = storage.objects;
  const { volumeName, storageClassName = defaultClass(storageClasses), accessModes = [] } = spec;
  if (volumeName) {
    const volume = volumes.get(volumeName);
    return volume
      ? ofPersistentVolume(title, volume)
      : ofUnseen(title, `PersistentVolume "${volumeName}" of ${title}`, storage);
  }
  if (storageClassName === undefined) {
    const why = `${title} names no class, and there is no default StorageClass`;
    const fix = `add one whose provisioner is ${AUTO_MODE_EBS}, or ${ADDON_EBS} for node groups`;
    return storage.isLive
      ? { title, stop: { why, fix: `${fix}.` } }
      : { title, doubt: `${why} in the manifests: ${fix}` };
  }
  const storageClass = storageClasses.get(storageClassName);
  const provisioner = textOf(storageClass, "provisioner");
  if (!provisioner || provisioner === "kubernetes.io/no-provisioner") {
    const [waiting, ...others] = [...volumes.values()].filter(
      (volume) => (textOf(volume, "spec", "storageClassName") ?? "") === storageClassName,
    );
    if (waiting && !others.length) return ofPersistentVolume(title, waiting);
    if (storageClass || waiting || !storageClassName) {
      return { title, doubt: `${title} waits for a volume that is created by hand, and it is not known which` };
    }
    return ofUnseen(title, `StorageClass "${storageClassName}" of ${title}`, storage);
  }

  const driver = provisioner === IN_TREE_EBS ? ADDON_EBS : provisioner;
  const isEbs = driver === ADDON_EBS || driver === AUTO_MODE_EBS;
  const many = isEbs && accessModes.find((mode) => mode.endsWith("Many"));
  const terms = listOf(storageClass, "allowedTopologies").map((term) =>
    listOf(term, "matchLabelExpressions").map((each) => ({
      key: textOf(each, "key") ?? "",
      operator: "In",
      values: listOf(each, "values").map(String),
    })),
  );
  return {
    title: `${title} (StorageClass "${storageClassName}")`,
    driver,
    terms: terms.length ? terms.map((term) => term.map(withNodeKey)) : undefined,
    bindsEarly: isEbs && textOf(storageClass, "volumeBindingMode") !== "WaitForFirstConsumer",
    doubt: many ? `${title} is ${many}, which EBS allows only for raw io2 volumes` : undefined,
  };
}

function ofPersistentVolume(title: string, volume: KubeObject): Volume {
  const affinity = parsedOrWhy(nodeSelector, valueAt(volume, ["spec", "nodeAffinity", "required"]));
  const terms = typeof affinity === "string" ? undefined : affinity.nodeSelectorTerms;
  const isInTree = valueAt(volume, ["spec", "awsElasticBlockStore"]) !== undefined;
  return {
    title: `${title} (PersistentVolume "${nameOf(volume)}")`,
    driver: isInTree ? ADDON_EBS : textOf(volume, "spec", "csi", "driver"),
    terms: terms?.map(({ matchExpressions = [] }) => matchExpressions.map(withNodeKey)),
  };
}

/** Each EBS driver has its own topology key for the zone. This replaces it with the standard zone label. */
function withNodeKey(requirement: Requirement): Requirement {
  const isZone = [ADDON_EBS, AUTO_MODE_EBS].some((driver) => requirement.key === `topology.${driver}/zone`);
  return isZone ? { ...requirement, key: LABEL.zone } : requirement;
}

export function defaultClass(classes: Objects["storageClasses"]): string | undefined {
  const annotation = ["metadata", "annotations", "storageclass.kubernetes.io/is-default-class"];
  return [...classes].findLast(([, each]) => textOf(each, ...annotation) === "true")?.[0];
}

function driverDoubt({ title, driver }: Volume, { objects, drivers = [] }: Storage): string | undefined {
  if (!driver || driver === AUTO_MODE_EBS || drivers.includes(driver) || objects.drivers.has(driver)) return undefined;
  const how =
    driver === ADDON_EBS ? "add aws-ebs-csi-driver to addons" : "add its add-on, or name its CSIDriver's file";
  return `${title} needs driver ${driver}, which is not known to be installed: ${how}`;
}
