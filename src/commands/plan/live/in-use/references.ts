// Finds the objects that a Kubernetes object cannot work without, each as `KIND/NAMESPACE/NAME` or `KIND/NAME`.
import { type KeyPath, valueAt } from "../../../../data/values";
import { lossNameOf } from "../../../../eks/kubernetes/loss-names";
import { arrayField, namespaceOf, stringField } from "../../../../fit/objects";
import { type Workload, workloadOf } from "../../../../fit/workloads";

export function referencesOf(object: object): string[] {
  const workload = workloadOf(object);
  if (workload) return workloadReferences(workload);
  const spec = valueAt(object, ["spec"]);
  switch (stringField(object, "kind")) {
    case "Ingress":
      return referenceTo("IngressClass", stringField(spec, "ingressClassName"));
    case "IngressClass":
      return typedReference(valueAt(spec, ["parameters"]));
    case "NodePool":
      return typedReference(valueAt(spec, ["template", "spec", "nodeClassRef"]));
    case "PersistentVolumeClaim":
      // A StorageClass is read only when the volume is provisioned.
      return stringField(spec, "volumeName") ? [] : referenceTo("StorageClass", stringField(spec, "storageClassName"));
    default:
      return [];
  }
}

/** Returns the PersistentVolumeClaims that a pod mounts. */
export function mountedClaimsOf(pod: object): string[] {
  return arrayField(pod, "spec", "volumes").flatMap((volume) =>
    referenceTo("PersistentVolumeClaim", stringField(volume, "persistentVolumeClaim", "claimName"), namespaceOf(pod)),
  );
}

function workloadReferences({ spec, namespace, claimTemplates }: Workload): string[] {
  const requiredReferences = (kind: string, parents: unknown[], path: KeyPath, nameKey = "name"): string[] =>
    parents
      .map((parent) => valueAt(parent, path))
      .filter((reference) => valueAt(reference, ["optional"]) !== true)
      .flatMap((reference) => referenceTo(kind, stringField(reference, nameKey), namespace));
  const containers = [...arrayField(spec, "initContainers"), ...arrayField(spec, "containers")];
  const envVars = containers.flatMap((container) => arrayField(container, "env"));
  const envFromSources = containers.flatMap((container) => arrayField(container, "envFrom"));
  const volumes = arrayField(spec, "volumes");
  const projections = volumes.flatMap((volume) => arrayField(volume, "projected", "sources"));
  const serviceAccountName =
    stringField(spec, "serviceAccountName") || stringField(spec, "serviceAccount") || "default";
  return [
    ...referenceTo("ServiceAccount", serviceAccountName, namespace),
    ...referenceTo("PriorityClass", stringField(spec, "priorityClassName")),
    ...referenceTo("RuntimeClass", stringField(spec, "runtimeClassName")),
    ...claimTemplates.flatMap((claim) => referenceTo("StorageClass", stringField(claim, "spec", "storageClassName"))),
    ...requiredReferences("ConfigMap", envVars, ["valueFrom", "configMapKeyRef"]),
    ...requiredReferences("ConfigMap", envFromSources, ["configMapRef"]),
    ...requiredReferences("ConfigMap", [...volumes, ...projections], ["configMap"]),
    ...requiredReferences("Secret", envVars, ["valueFrom", "secretKeyRef"]),
    ...requiredReferences("Secret", envFromSources, ["secretRef"]),
    ...requiredReferences("Secret", volumes, ["secret"], "secretName"),
    ...requiredReferences("Secret", volumes, ["csi", "nodePublishSecretRef"]),
    ...requiredReferences("Secret", projections, ["secret"]),
    ...requiredReferences("Secret", arrayField(spec, "imagePullSecrets"), []),
  ];
}

function typedReference(reference: unknown): string[] {
  return referenceTo(
    stringField(reference, "kind") ?? "",
    stringField(reference, "name"),
    stringField(reference, "namespace"),
  );
}

function referenceTo(kind: string, name?: string, namespace?: string): string[] {
  return name ? [lossNameOf({ kind, namespace, name })] : [];
}
