import { Aws } from "../../../clients/aws/aws";
import type { Stacks } from "../../../clients/terraform/app";
import type { ResourceChange } from "../../../clients/terraform/plan-json";
import { clusterTargetOf } from "../../../clients/terraform/target";
import { isWaived } from "../../../config/waivers";
import { Failure } from "../../../diagnostics/failure";
import { type BlockedConnection, REACHABILITY_RULE } from "../../../eks/reachability";
import type { Plan } from "../combined-plan";
import { affectsReachability } from "./affects-scheduling";
import type { LivePlanInput } from "./capacity";
import { nodeRollOf } from "./node-rolls";
import { readRunningCluster } from "./running-cluster";
import { addUpgradeDetails } from "./upgrade";
import { findStrandedWorkloads } from "./stranded-workloads";

/**
 * Adds what Terraform cannot know to the plan: which nodes and pods are replaced, which workloads would have nowhere to
 * run, which connections would be blocked, and what blocks an upgrade.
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
  const input = { running, resources, changes: plan.changes, config };
  const { stranded, warnings } = findStrandedWorkloads(input);
  const blockedConnections = await checkReachability(input).catch((error: unknown) => {
    if (!(error instanceof Failure)) throw error;
    warnings.push(`It could not be checked that the nodes can reach each other. ${error.message}`);
    return [];
  });
  const changes = plan.changes.map((change) => ({ ...change, roll: nodeRollOf(change, resources, running) }));
  return addUpgradeDetails(
    { ...plan, changes, stranded, blockedConnections, warnings: [...plan.warnings, ...warnings] },
    { aws, resources, stacks, running },
  );
}

async function checkReachability(input: LivePlanInput): Promise<BlockedConnection[]> {
  const { running, resources, config } = input;
  if (!resources.some(affectsReachability) || isWaived(config.waivers, REACHABILITY_RULE)) return [];
  const { readNodeNetwork } = await import("../../../clients/aws/network");
  const { findConnectionsBlockedByPlan } = await import("./reachability");
  return findConnectionsBlockedByPlan(input, await readNodeNetwork(running.kube.aws, running.kube.cluster));
}
