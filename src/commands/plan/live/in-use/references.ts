// Finds the objects that a Kubernetes object cannot work without, each as `KIND/NAMESPACE/NAME` or `KIND/NAME`.
import { type Path, valueAt } from "../../../../data/values";
import { lossNameOf } from "../../../../eks/kubernetes/loss";
import { listOf, namespaceOf, textOf } from "../../../../fit/objects";
import { type Workload, workloadOf } from "../../../../fit/workloads";

export function referencesOf(object: object): string[] {
  const workload = workloadOf(object);
  if (workload) return workloadReferences(workload);
  const spec = valueAt(object, ["spec"]);
  switch (textOf(object, "kind")) {
    case "Ingress":
      return named("IngressClass", textOf(spec, "ingressClassName"));
    case "IngressClass":
      return typedReference(valueAt(spec, ["parameters"]));
    case "NodePool":
      return typedReference(valueAt(spec, ["template", "spec", "nodeClassRef"]));
    case "PersistentVolumeClaim":
      // A StorageClass is read only when the volume is provisioned.
      return textOf(spec, "volumeName") ? [] : named("StorageClass", textOf(spec, "storageClassName"));
    default:
      return [];
  }
}

/** Returns the PersistentVolumeClaims that a pod mounts. */
export function claimsOf(pod: object): string[] {
  return listOf(pod, "spec", "volumes").flatMap((volume) =>
    named("PersistentVolumeClaim", textOf(volume, "persistentVolumeClaim", "claimName"), namespaceOf(pod)),
  );
}

function workloadReferences({ spec, namespace, claimTemplates }: Workload): string[] {
  const required = (kind: string, holders: unknown[], path: Path, nameKey = "name"): string[] =>
    holders
      .map((holder) => valueAt(holder, path))
      .filter((reference) => valueAt(reference, ["optional"]) !== true)
      .flatMap((reference) => named(kind, textOf(reference, nameKey), namespace));
  const containers = [...listOf(spec, "initContainers"), ...listOf(spec, "containers")];
  const variables = containers.flatMap((container) => listOf(container, "env"));
  const sources = containers.flatMap((container) => listOf(container, "envFrom"));
  const volumes = listOf(spec, "volumes");
  const projections = volumes.flatMap((volume) => listOf(volume, "projected", "sources"));
  const account = textOf(spec, "serviceAccountName") || textOf(spec, "serviceAccount") || "default";
  return [
    ...named("ServiceAccount", account, namespace),
    ...named("PriorityClass", textOf(spec, "priorityClassName")),
    ...named("RuntimeClass", textOf(spec, "runtimeClassName")),
    ...claimTemplates.flatMap((claim) => named("StorageClass", textOf(claim, "spec", "storageClassName"))),
    ...required("ConfigMap", variables, ["valueFrom", "configMapKeyRef"]),
    ...required("ConfigMap", sources, ["configMapRef"]),
    ...required("ConfigMap", [...volumes, ...projections], ["configMap"]),
    ...required("Secret", variables, ["valueFrom", "secretKeyRef"]),
    ...required("Secret", sources, ["secretRef"]),
    ...required("Secret", volumes, ["secret"], "secretName"),
    ...required("Secret", volumes, ["csi", "nodePublishSecretRef"]),
    ...required("Secret", projections, ["secret"]),
    ...required("Secret", listOf(spec, "imagePullSecrets"), []),
  ];
}

function typedReference(reference: unknown): string[] {
  return named(textOf(reference, "kind") ?? "", textOf(reference, "name"), textOf(reference, "namespace"));
}

function named(kind: string, name?: string, namespace?: string): string[] {
  return name ? [lossNameOf({ kind, namespace, name })] : [];
}
