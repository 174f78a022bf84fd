import { Aws } from "../../../clients/aws/aws";
import { Kubernetes } from "../../../clients/kubernetes/kubernetes";
import type { Stacks } from "../../../clients/terraform/app";
import { clusterTargetOf } from "../../../clients/terraform/target";
import { isWaived } from "../../../config/waivers";
import { Failure } from "../../../diagnostics/failure";
import { toLabelledChange } from "../changes";
import type { Plan } from "../combined-plan";
import { isFirstDeploy } from "../plan";
import { planStack } from "../stack-plan";
import { findFieldsAddedByKubectl } from "./added-fields";
import { findUnmanagedResources } from "./unmanaged";

/**
 * Returns everything that was changed outside the config and manifests, each from its deployed value to its live one.
 */
export async function planDrift(stacks: Stacks): Promise<Plan> {
  const target = clusterTargetOf(stacks.cluster);
  const options = { isSpeculative: true, needsJson: true, target };
  const [clusterResult, kubeResult] = await Promise.allSettled([
    planStack(stacks.cluster, options),
    planStack(stacks.kube, options),
  ]);
  if (clusterResult.status === "rejected") throw clusterResult.reason;
  if (isFirstDeploy(clusterResult.value))
    throw new Failure(
      `The state of cluster "${target.name}" is empty, so there is nothing to compare.`,
      "deploy first, or check `state` in the config.",
    );
  if (kubeResult.status === "rejected") throw kubeResult.reason;
  const clusterPlan = clusterResult.value;
  const kubePlan = kubeResult.value;

  const aws = await Aws.connect(target);
  const { waivers } = stacks.cluster.sources.config;
  const [unmanagedResources, kubectlChanges] = await Promise.all([
    findUnmanagedResources(aws, [...clusterPlan.resources, ...kubePlan.resources]),
    findFieldsAddedByKubectl(await Kubernetes.connect(aws), stacks.kube.id, {
      ...stacks.kube,
      changes: kubePlan.resources,
    }),
  ]);
  const unmanagedChanges = unmanagedResources
    .filter((each) => !isWaived(waivers, "drift-unmanaged", each))
    .map(({ kind, name, title, fields }) =>
      toLabelledChange(
        stacks.cluster.id,
        `${kind}/${name}`,
        ["harmless", `${kind}/${name} is not in the config; a deploy leaves it`],
        { name: title, fields },
      ),
    );
  const changes = [...clusterPlan.drift, ...unmanagedChanges, ...kubePlan.drift, ...kubectlChanges].map((change) => ({
    ...change,
    drift: true as const,
  }));
  return { changes, warnings: kubePlan.comparison.warnings, stranded: [], inUse: [] };
}
