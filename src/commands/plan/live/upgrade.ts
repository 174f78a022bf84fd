import type { Aws } from "../../../clients/aws/aws";
import { isAutoModeNode } from "../../../clients/kubernetes/objects";
import { kubeObjectsInStack, type Stacks } from "../../../clients/terraform/app";
import type { ResourceChange } from "../../../clients/terraform/plan-json";
import { upgradeCheckInputOf } from "../../../config/upgrade-check";
import { valueAt } from "../../../data/values";
import { formatCount } from "../../../diagnostics/wording";
import { Failure } from "../../../diagnostics/failure";
import { TERRAFORM_ADDRESS, UPGRADE_CHECKED_VARIABLE } from "../../../eks/terraform-addresses";
import { findEvictionBlockers } from "../../drain/eviction-blockers";
import { UNKNOWN_VALUE } from "../fields";
import type { LabelledChange } from "../label";
import type { Plan, PlannedUpgrade } from "../combined-plan";
import { findRemovedApiUses } from "./removed-apis";
import type { RunningCluster } from "./running-cluster";
import { defaultAddonVersionOf, type UpgradeObstacle, findUpgradeObstacles, listAddonVersions } from "./upgrade-checks";

interface UpgradeContext {
  aws: Promise<Aws>;
  resources: readonly ResourceChange[];
  stacks: Stacks;
  /** Absent if the API server could not be queried. */
  running?: RunningCluster;
}

/**
 * Adds to the plan what its Kubernetes upgrade also updates, and what blocks it. A plan without an upgrade is returned
 * unchanged.
 */
export async function addUpgradeDetails(
  plan: Plan,
  { aws, resources, stacks, running }: UpgradeContext,
): Promise<Plan> {
  const cluster = resources.find(({ address }) => address === TERRAFORM_ADDRESS.cluster)?.change;
  const [from, version] = [cluster?.before, cluster?.after].map((attributes) => valueAt(attributes, ["version"]));
  if (typeof from !== "string" || typeof version !== "string" || from === version) return plan;
  const { config, manifestLocations } = stacks.cluster.sources;

  const reportFailedCheck =
    (checkName: string, blocksDeploy = false) =>
    (error: unknown): UpgradeObstacle[] => {
      if (!(error instanceof Failure)) throw error;
      return [{ text: `${checkName} could not be checked. ${error.message}`, blocksDeploy }];
    };
  // If the stack cannot query EKS itself, it relies on this check, so a failed query has to stop the deploy.
  const isOnlyCheck = valueAt(stacks.cluster.json, ["variable", UPGRADE_CHECKED_VARIABLE]) !== undefined;
  const eksObstacles = await aws
    .then((client) => findUpgradeObstacles(client, upgradeCheckInputOf(config)))
    .catch(reportFailedCheck("EKS's insights and add-ons", isOnlyCheck));
  const manifests = Object.values(kubeObjectsInStack(stacks.kube.json));
  const apiObstacles = await findRemovedApiUses({
    from,
    version,
    manifestObjects: manifests,
    manifestLocations,
    kube: running?.kube,
  }).catch(reportFailedCheck("The APIs in use"));
  const evictionBlockers = running
    ? findEvictionBlockers(running.allNodes, { ...running, pools: running.objects })
    : [];
  const obstacles: UpgradeObstacle[] = [
    ...eksObstacles,
    ...evictionBlockers.map(({ reason, fix }) => ({ text: `${reason} Nodes cannot be replaced until you ${fix}` })),
    ...apiObstacles,
  ];

  const changes = (
    await Promise.all(plan.changes.map((change) => withDefaultAddonVersion(change, aws, version)))
  ).flat();
  const autoModeNodeCount = running?.allNodes.filter(isAutoModeNode).length;
  const followsClusterVersion = (key: PropertyKey = ""): boolean => {
    const group = config.nodeGroups[String(key)];
    return group !== undefined && !group.version && !group.ami;
  };
  const moves = changes.flatMap(({ name, effect, fields }): PlannedUpgrade["moves"] => {
    const versionField = fields.find(
      ({ path, before, after }) => path.length === 3 && path[2] === "version" && before && after,
    );
    if (versionField)
      return [
        {
          name,
          before: String(versionField.before),
          after: versionField.after === UNKNOWN_VALUE ? version : String(versionField.after),
        },
      ];
    const isRolled =
      effect === "rolls-nodes" && fields.some(({ path }) => path[0] === "nodeGroups" && followsClusterVersion(path[1]));
    return isRolled ? [{ name, before: from, after: version }] : [];
  });
  if (autoModeNodeCount)
    moves.push({ name: `Auto Mode's ${formatCount(autoModeNodeCount, "node")}`, before: from, after: version });
  const upgrade = {
    stack: stacks.cluster.id,
    version,
    moves,
    obstacles: obstacles.map(({ text }) => text),
    isStopped: obstacles.some(({ blocksDeploy }) => blocksDeploy),
  };
  return { ...plan, changes, upgrades: [upgrade] };
}

/**
 * Fills in an add-on's default version, which Terraform learns only after the control plane is upgraded. If the version
 * stays the same, it is dropped from the change.
 */
async function withDefaultAddonVersion(
  change: LabelledChange,
  aws: Promise<Aws>,
  version: string,
): Promise<LabelledChange | []> {
  const field = change.fields.find(
    ({ path, after }) => path[0] === "addons" && path[2] === "version" && after === UNKNOWN_VALUE,
  );
  if (!field) return change;
  const versions = await aws
    .then((client) => listAddonVersions(client, String(field.path[1]), version))
    .catch((error: unknown) => {
      if (error instanceof Failure) return [];
      throw error;
    });
  const after = defaultAddonVersionOf(versions) ?? `EKS's default for ${version}`;
  const fields = change.fields.flatMap((each) =>
    each !== field ? each : after === field.before ? [] : { ...field, after },
  );
  return fields.length ? { ...change, fields } : [];
}
