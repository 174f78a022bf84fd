import type { Kubernetes } from "../../clients/kubernetes/kubernetes";
import { namespacedName, type NodePool, objectPathIn, type Pod, PODS } from "../../clients/kubernetes/objects";
import { NODE_LABEL } from "../../eks/kubernetes/labels";
import { shortHash } from "../../eks/names";

const PROBE_LABEL = "ekstack/migrate-probe";

export function isProbePod({ metadata }: Pod): boolean {
  return metadata.labels?.[PROBE_LABEL] !== undefined;
}

/** Starts a pause pod that only this pool can run, which makes the pool launch a node. */
export async function startProbePod(kube: Kubernetes, pool: NodePool): Promise<void> {
  const name = namespacedName(pool);
  await kube.create("/api/v1/namespaces/kube-system/pods", {
    metadata: {
      generateName: `ekstack-probe-${shortHash(name)}-`,
      labels: { [PROBE_LABEL]: "true" },
      // This keeps the node until phase 3. A later run sees from that node that phase 2 is done.
      annotations: { "karpenter.sh/do-not-disrupt": "true" },
    },
    spec: {
      nodeSelector: { [NODE_LABEL.nodePool]: name },
      tolerations: pool.spec.template.spec.taints?.map(({ key, effect }) => ({ key, effect, operator: "Exists" })),
      automountServiceAccountToken: false,
      terminationGracePeriodSeconds: 0,
      securityContext: { runAsNonRoot: true, runAsUser: 65535, seccompProfile: { type: "RuntimeDefault" } },
      containers: [
        {
          name: "pause",
          image: "public.ecr.aws/eks-distro/kubernetes/pause:3.7",
          resources: { requests: { cpu: "10m", memory: "16Mi" }, limits: { memory: "16Mi" } },
          securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } },
        },
      ],
    },
  });
}

export async function deleteProbePods(kube: Kubernetes): Promise<void> {
  for (const pod of await kube.list<Pod>(PODS, { labelSelector: PROBE_LABEL }))
    await kube.delete(objectPathIn(PODS, pod));
}
