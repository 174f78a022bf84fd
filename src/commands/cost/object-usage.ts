// Estimates the EBS volumes and load balancers that a set of Kubernetes objects would create.
import { zoneCount } from "../../config/network";
import type { Config } from "../../config/resolve";
import { valueAt } from "../../data/values";
import { ingressClassOf } from "../../eks/kubernetes/ingress-class";
import { readObjectId, objectTitleOf } from "../../eks/kubernetes/object";
import { quantityValue } from "../../eks/kubernetes/quantity";
import { configuredCapacity } from "../../fit/configured-capacity";
import { indexObjects, groupKindOf, type KubeObject, nameOf, recordField, stringField } from "../../fit/objects";
import { defaultStorageClassName } from "../../fit/volumes";
import type { Workload } from "../../fit/workloads";
import { isEbsProvisioner, ebsVolumeOf } from "../../manifests/kinds/storage-class";
import type { Usage } from "./usage";

const ANNOTATIONS = ["metadata", "annotations"];
const titleOfObject = (object: KubeObject): string => objectTitleOf(readObjectId(object as Record<string, unknown>));

export function volumeUsage(config: Config, objects: readonly KubeObject[], workloads: readonly Workload[]): Usage[] {
  const { claims, storageClasses } = indexObjects(configuredCapacity(config, objects).objects);
  const usageOf = (name: string, claim: unknown, count: number): Usage => {
    const className = stringField(claim, "spec", "storageClassName") ?? defaultStorageClassName(storageClasses);
    const storageClass = storageClasses.get(className ?? "");
    const sizeGiB = Math.ceil(
      (quantityValue(valueAt(claim, ["spec", "resources", "requests", "storage"])) ?? 0) / 2 ** 30,
    );
    const provisioner = stringField(storageClass, "provisioner");
    if (!storageClass) return { kind: "unknown", name, count, why: "its StorageClass is not among the manifests" };
    if (!isEbsProvisioner(provisioner)) return { kind: "unknown", name, count, why: `${provisioner} is not EBS` };
    const { iopsPerGB, ...volume } = ebsVolumeOf(storageClass as Record<string, unknown>);
    return {
      kind: "volumes",
      name,
      count,
      volume: { ...volume, sizeGiB, ...(iopsPerGB && { iops: iopsPerGB * sizeGiB }) },
    };
  };
  return [
    ...[...claims.values()].map((claim) => usageOf(titleOfObject(claim), claim, 1)),
    ...workloads.flatMap((workload) =>
      workload.claimTemplates.map((claim) =>
        usageOf(`${objectTitleOf(workload)}: ${stringField(claim, "metadata", "name")}`, claim, workload.replicas),
      ),
    ),
  ];
}

export function loadBalancerUsage(config: Config, objects: readonly KubeObject[]): Usage[] {
  const ofKind = (kind: string): KubeObject[] => objects.filter((each) => groupKindOf(each) === kind);
  const classes = ofKind("IngressClass.networking.k8s.io");
  const params = ofKind("IngressClassParams.eks.amazonaws.com");
  const loadBalancers = new Map<string, { type: "application" | "network"; scheme: unknown }>();
  for (const service of ofKind("Service").filter((each) => stringField(each, "spec", "type") === "LoadBalancer")) {
    const scheme = stringField(service, ...ANNOTATIONS, "service.beta.kubernetes.io/aws-load-balancer-scheme");
    loadBalancers.set(titleOfObject(service), { type: "network", scheme });
  }
  for (const ingress of ofKind("Ingress.networking.k8s.io")) {
    const name = stringField(ingress, "spec", "ingressClassName");
    const ingressClass = ingressClassOf(name, classes);
    // Other Ingress controllers create no load balancer for an Ingress: they use a Service of their own.
    if (!(stringField(ingressClass, "spec", "controller") ?? `/${name}`).endsWith("/alb")) continue;
    const spec = recordField(
      params.find((each) => nameOf(each) === stringField(ingressClass, "spec", "parameters", "name")),
      "spec",
    );
    const group = stringField(spec, "group", "name");
    const scheme = spec.scheme ?? stringField(ingress, ...ANNOTATIONS, "alb.ingress.kubernetes.io/scheme");
    loadBalancers.set(group ? `Ingress group ${group}` : titleOfObject(ingress), { type: "application", scheme });
  }
  return [...loadBalancers].flatMap(([name, { type, scheme }]): Usage[] => [
    { kind: "loadBalancer", name, count: 1, type },
    ...(scheme === "internet-facing"
      ? [{ kind: "publicIpv4" as const, name: `${name}: public IPv4 addresses`, count: zoneCount(config) }]
      : []),
  ]);
}
