import { toMerged } from "es-toolkit/object/toMerged";
import type { ServiceAccountSettings } from "../config/workload-identity";
import { isKind } from "../eks/kubernetes/object";
import type { Manifest } from "../manifests/manifest";
import type { Project } from "./project";

const IRSA_ANNOTATION = "eks.amazonaws.com/role-arn";

/**
 * Whether the stack must apply this ServiceAccount. Kubernetes creates `default` in every namespace, so that one is
 * applied only if it needs labels or annotations.
 */
export function shouldCreateServiceAccount(
  name: string,
  { create, identity, labels, annotations }: ServiceAccountSettings,
): boolean {
  return create && (name !== "default" || identity === "irsa" || Boolean(labels ?? annotations));
}

/** The labels and annotations that the config gives a ServiceAccount. */
export function serviceAccountMetadata(
  { identity, labels, annotations }: ServiceAccountSettings,
  roleArn: () => unknown,
): object {
  const allAnnotations = { ...annotations, ...(identity === "irsa" && { [IRSA_ANNOTATION]: roleArn() }) };
  return { ...(labels && { labels }), ...(Object.keys(allAnnotations).length && { annotations: allAnnotations }) };
}

/**
 * The manifests, with a ServiceAccount for each one that the config gives a role. One that the user wrote is kept,
 * and gains the labels and annotations of the config.
 */
export function withServiceAccounts(
  project: Project,
  roleArnOf: (key: string, account: ServiceAccountSettings) => unknown,
): Manifest[] {
  const manifests = [...project.manifests];
  for (const [key, account] of Object.entries(project.config.serviceAccounts)) {
    const [namespace = "", name = ""] = key.split("/");
    const index = manifests.findIndex(
      (m) => isKind(m, "ServiceAccount") && m.namespace === namespace && m.name === name,
    );
    if (index < 0 && !shouldCreateServiceAccount(name, account)) continue;

    const object = { apiVersion: "v1", kind: "ServiceAccount", metadata: { name, namespace } };
    const locationOf = (): ReturnType<Project["locationOf"]> => project.locationOf(["serviceAccounts", key]);
    const manifest: Manifest = manifests[index] ?? {
      ...object,
      group: "",
      name,
      namespace,
      object,
      objectAsWritten: object,
      locationOf,
    };
    const metadata = serviceAccountMetadata(account, () => roleArnOf(key, account));
    manifests[index < 0 ? manifests.length : index] = {
      ...manifest,
      objectAsWritten: toMerged(manifest.objectAsWritten, { metadata }),
    };
  }
  return manifests;
}
