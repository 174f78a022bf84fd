// Reads what `ekstack import cluster` needs from the Kubernetes API.
import { load } from "js-yaml";
import * as z from "zod";
import type { Kubernetes } from "../../../clients/kubernetes/kubernetes";
import { type ApiObject, namespacedName, NODE_CLASSES, type NodeClass } from "../../../clients/kubernetes/objects";
import { valueAt } from "../../../data/values";
import { arrayField, stringField } from "../../../fit/objects";
import type { AwsAuthMapping, KubernetesSnapshot } from "./cluster-resources";

const IRSA_ANNOTATION = "eks.amazonaws.com/role-arn";

export async function takeKubernetesSnapshot(kube: Kubernetes): Promise<KubernetesSnapshot> {
  const awsAuth = await kube.get("/api/v1/namespaces/kube-system/configmaps/aws-auth");
  const [accounts, releaseSecrets, [karpenter], nodeClasses] = await Promise.all([
    kube.list<ApiObject>("/api/v1/serviceaccounts"),
    kube.list<ApiObject>("/api/v1/secrets", { labelSelector: "owner=helm,status=deployed" }),
    kube.list<ApiObject>("/apis/apps/v1/deployments", { labelSelector: "app.kubernetes.io/name=karpenter" }),
    kube.list<NodeClass>(NODE_CLASSES),
  ]);
  const karpenterEnv = arrayField(karpenter, "spec", "template", "spec", "containers", 0, "env");
  const queueVariable = karpenterEnv.find((each) => stringField(each, "name") === "INTERRUPTION_QUEUE");
  return {
    awsAuth: ["mapRoles", "mapUsers"].flatMap((key) => parseAwsAuthMappings(valueAt(awsAuth, ["data", key]))),
    irsaRoles: Object.fromEntries(
      accounts.flatMap((account) => {
        const roleArn = account.metadata.annotations?.[IRSA_ANNOTATION];
        return roleArn ? [[namespacedName(account), roleArn]] : [];
      }),
    ),
    releases: [...new Set(releaseSecrets.map(({ metadata }) => `${metadata.namespace}/${metadata.labels?.name}`))],
    karpenter: karpenter && { name: namespacedName(karpenter), queue: stringField(queueVariable, "value") },
    nodeClasses,
  };
}

const awsAuthMappings = z.array(
  z.object({
    rolearn: z.string().optional(),
    userarn: z.string().optional(),
    username: z.string().nullish(),
    groups: z.array(z.string()).nullish(),
  }),
);

/** EKS ignores a list that it cannot parse, so such a list grants nothing. */
function parseAwsAuthMappings(text: unknown): AwsAuthMapping[] {
  try {
    return awsAuthMappings.parse(load(String(text))).map(({ rolearn, userarn, username, groups }) => ({
      principal: rolearn ?? userarn ?? "",
      username: username ?? undefined,
      groups: groups ?? [],
    }));
  } catch {
    return [];
  }
}
