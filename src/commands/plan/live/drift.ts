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
  const [first, second] = await Promise.allSettled([
    planStack(stacks.cluster, options),
    planStack(stacks.kube, options),
  ]);
  if (first.status === "rejected") throw first.reason;
  if (isFirstDeploy(first.value))
    throw new Failure(
      `The state of cluster "${target.name}" is empty, so there is nothing to compare.`,
      "deploy first, or check `state` in the config.",
    );
  if (second.status === "rejected") throw second.reason;
  const cluster = first.value;
  const kube = second.value;

  const aws = await Aws.connect(target);
  const { waivers } = stacks.cluster.sources.config;
  const [unmanaged, added] = await Promise.all([
    findUnmanagedResources(aws, [...cluster.resources, ...kube.resources]),
    findFieldsAddedByKubectl(await Kubernetes.connect(aws), stacks.kube.id, {
      ...stacks.kube,
      changes: kube.resources,
    }),
  ]);
  const others = unmanaged
    .filter((each) => !isWaived(waivers, "drift-unmanaged", each))
    .map(({ kind, name, title, fields }) =>
      toLabelledChange(
        stacks.cluster.id,
        `${kind}/${name}`,
        ["harmless", `${kind}/${name} is not in the config; a deploy leaves it`],
        { name: title, fields },
      ),
    );
  const changes = [...cluster.drift, ...others, ...kube.drift, ...added].map((change) => ({
    ...change,
    drift: true as const,
  }));
  return { changes, warnings: kube.comparison.warnings, stranded: [], inUse: [] };
}
