import { Aws } from "../../../clients/aws/aws";
import type { Stacks } from "../../../clients/terraform/app";
import type { ResourceChange } from "../../../clients/terraform/plan-json";
import { targetOf } from "../../../clients/terraform/target";
import { Failure } from "../../../diagnostics/failure";
import type { Plan } from "../outcome";
import { rollOf } from "./rolls";
import { readRunning } from "./running";
import { withUpgrade } from "./upgrade";
import { workloadsUnder } from "./workloads";

/**
 * Adds what Terraform cannot know to the plan: which nodes and pods are replaced, which workloads would have nowhere to
 * run, and what blocks an upgrade.
 */
export async function withLiveOutcome(plan: Plan, resources: ResourceChange[], stacks: Stacks): Promise<Plan> {
  const aws = Aws.connect(targetOf(stacks.cluster));
  const { config } = stacks.cluster.sources;
  const running = await aws.then(readRunning).catch((error: unknown) => {
    if (error instanceof Failure) return error;
    throw error;
  });
  if (running instanceof Failure) {
    const warnings = [...plan.warnings, `The running workloads could not be checked. ${running.message}`];
    return withUpgrade({ ...plan, warnings }, { aws, resources, stacks });
  }
  const { stranded, warnings } = workloadsUnder({ running, resources, changes: plan.changes, config });
  const changes = plan.changes.map((change) => ({ ...change, roll: rollOf(change, resources, running) }));
  return withUpgrade(
    { ...plan, changes, stranded, warnings: [...plan.warnings, ...warnings] },
    { aws, resources, stacks, running },
  );
}
