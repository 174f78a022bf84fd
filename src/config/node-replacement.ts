// The settings with which EKS replaces the nodes of a managed group, in an update and in a repair.
import * as z from "zod";

const percentage = z.int().min(1).max(100);

export const update = z
  .strictObject({
    maxUnavailable: z.int().min(1).max(100).optional().describe("How many nodes EKS replaces at once. Defaults to 1."),
    maxUnavailablePercentage: percentage
      .optional()
      .describe("The percentage of the group's nodes that EKS replaces at once."),
    updateStrategy: z
      .enum(["DEFAULT", "MINIMAL"])
      .optional()
      .describe(
        "`DEFAULT` launches new nodes before it terminates old ones, and `MINIMAL` terminates first. Without this key, the current strategy is kept.",
      ),
    force: z.boolean().default(false).describe("Lets EKS continue a rolling update that a PodDisruptionBudget blocks."),
  })
  .refine(
    (given) => !(given.maxUnavailable && given.maxUnavailablePercentage),
    "either maxUnavailable or maxUnavailablePercentage",
  );

const repairOverride = z.strictObject({
  nodeMonitoringCondition: z
    .string()
    .min(1)
    .describe("The node condition, as the node monitoring agent reports it, that this override applies to."),
  nodeUnhealthyReason: z.string().min(1).describe("The reason of that condition that this override applies to."),
  minRepairWaitTimeMins: z.int().min(1).describe("How many minutes EKS waits before it repairs the node."),
  repairAction: z.enum(["Replace", "Reboot", "NoAction"]).describe("The action that EKS takes to repair the node."),
});

export const nodeRepair = z
  .strictObject({
    maxUnhealthyNodeThresholdCount: z
      .int()
      .min(1)
      .optional()
      .describe("EKS stops repairs when more than this number of nodes is unhealthy."),
    maxUnhealthyNodeThresholdPercentage: percentage
      .optional()
      .describe("EKS stops repairs when more than this percentage of the group's nodes is unhealthy."),
    maxParallelNodesRepairedCount: z.int().min(1).optional().describe("How many nodes EKS repairs at once."),
    maxParallelNodesRepairedPercentage: percentage
      .optional()
      .describe("The percentage of the unhealthy nodes that EKS repairs at once."),
    nodeRepairConfigOverrides: z
      .array(repairOverride)
      .optional()
      .describe("Overrides of EKS's repair action for specific node conditions."),
  })
  .refine(
    (given) =>
      !(given.maxUnhealthyNodeThresholdCount && given.maxUnhealthyNodeThresholdPercentage) &&
      !(given.maxParallelNodesRepairedCount && given.maxParallelNodesRepairedPercentage),
    "each limit as either a count or a percentage",
  );
