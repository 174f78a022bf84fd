import { Aws } from "../../../clients/aws/aws";
import type { Stacks } from "../../../clients/terraform/app";
import type { ResourceChange } from "../../../clients/terraform/plan-json";
import { clusterTargetOf } from "../../../clients/terraform/target";
import { Failure } from "../../../diagnostics/failure";
import type { Plan } from "../combined-plan";
import { nodeRollOf } from "./node-rolls";
import { readRunningCluster } from "./running-cluster";
import { addUpgradeDetails } from "./upgrade";
import { findStrandedWorkloads } from "./stranded-workloads";

/**
 * Adds what Terraform cannot know to the plan: which nodes and pods are replaced, which workloads would have nowhere to
 * run, and what blocks an upgrade.
 */
export async function addLiveChecks(plan: Plan, resources: ResourceChange[], stacks: Stacks): Promise<Plan> {
  const aws = Aws.connect(clusterTargetOf(stacks.cluster));
  const { config } = stacks.cluster.sources;
  const running = await aws.then(readRunningCluster).catch((error: unknown) => {
    if (error instanceof Failure) return error;
    throw error;
  });
  if (running instanceof Failure) {
    const warnings = [...plan.warnings, `The running workloads could not be checked. ${running.message}`];
    return addUpgradeDetails({ ...plan, warnings }, { aws, resources, stacks });
  }
  const { stranded, warnings } = findStrandedWorkloads({ running, resources, changes: plan.changes, config });
  const changes = plan.changes.map((change) => ({ ...change, roll: nodeRollOf(change, resources, running) }));
  return addUpgradeDetails(
    { ...plan, changes, stranded, warnings: [...plan.warnings, ...warnings] },
    { aws, resources, stacks, running },
  );
}
