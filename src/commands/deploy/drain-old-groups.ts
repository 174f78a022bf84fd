// If the stack cannot drain nodes itself, a deploy takes three steps: create the new node groups, drain the old ones,
// and delete them.
import { Aws, type ClusterTarget } from "../../clients/aws/aws";
import { listLiveNodeGroups } from "../../clients/aws/live-node-groups";
import { Kubernetes } from "../../clients/kubernetes/kubernetes";
import type { ProgressStep } from "../../diagnostics/progress";
import { DEFAULTS } from "../../eks/defaults";
import { waitForNodes } from "../drain/deploy-step";
import type { DrainContext } from "../drain/drain";
import { drainAndTag } from "../drain/drained-tag";

/** Fails at once if AWS or the cluster is unreachable. Resolves to a function that drains the named node groups. */
export async function prepareDrain(
  target: ClusterTarget,
  groupNames: string[],
  step: ProgressStep,
): Promise<() => Promise<void>> {
  const aws = await Aws.connect(target);
  const kube = await Kubernetes.connect(aws);
  await kube.get("/version");
  return () =>
    step(`Draining ${groupNames.join(", ")}`, async ({ log }) => {
      const drainContext: DrainContext = {
        aws,
        kube,
        log,
        cordonOwner: "command",
        // The plan has just checked this, with the config's waivers.
        skipReachabilityCheck: true,
        timeoutSeconds: DEFAULTS.drainSeconds,
      };
      const liveGroups = await listLiveNodeGroups(aws);
      const ownerTag = liveGroups.find(({ name }) => groupNames.includes(name))?.owner;
      const remainingGroups = liveGroups.filter(
        (group) => group.owner === ownerTag && !groupNames.includes(group.name),
      );
      await waitForNodes(
        drainContext,
        remainingGroups.map(({ name }) => name),
      );
      await drainAndTag(drainContext, groupNames);
    });
}
