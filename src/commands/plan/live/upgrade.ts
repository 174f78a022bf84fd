import type { Aws } from "../../../clients/aws/aws";
import { isAutoNode } from "../../../clients/kubernetes/objects";
import { objectsIn, type Stacks } from "../../../clients/terraform/app";
import type { ResourceChange } from "../../../clients/terraform/plan-json";
import { upgradeCheckOf } from "../../../config/upgrade-check";
import { valueAt } from "../../../data/values";
import { counted } from "../../../diagnostics/english";
import { Failure } from "../../../diagnostics/failure";
import { ADDRESS, UPGRADE_CHECKED } from "../../../eks/addresses";
import { blockersOf } from "../../drain/budgets";
import { UNKNOWN } from "../fields";
import type { LabelledChange } from "../label";
import type { Plan, Upgrade } from "../outcome";
import { removedApis } from "./removed-apis";
import type { Running } from "./running";
import { defaultAmong, type Obstacle, obstaclesOf, versionsOf } from "./upgrade-checks";

interface Subject {
  aws: Promise<Aws>;
  resources: readonly ResourceChange[];
  stacks: Stacks;
  /** Absent if the API server could not be queried. */
  running?: Running;
}

/**
 * Adds to the plan what its Kubernetes upgrade also updates, and what blocks it. A plan without an upgrade is returned
 * unchanged.
 */
export async function withUpgrade(plan: Plan, { aws, resources, stacks, running }: Subject): Promise<Plan> {
  const cluster = resources.find(({ address }) => address === ADDRESS.cluster)?.change;
  const [from, version] = [cluster?.before, cluster?.after].map((side) => valueAt(side, ["version"]));
  if (typeof from !== "string" || typeof version !== "string" || from === version) return plan;
  const { config, objects: places } = stacks.cluster.sources;

  const unanswered =
    (what: string, stops = false) =>
    (error: unknown): Obstacle[] => {
      if (!(error instanceof Failure)) throw error;
      return [{ text: `${what} could not be checked. ${error.message}`, stops }];
    };
  // If the stack cannot query EKS itself, it relies on this check, so a failed query has to stop the deploy.
  const isOnlyCheck = valueAt(stacks.cluster.json, ["variable", UPGRADE_CHECKED]) !== undefined;
  const ofEks = await aws
    .then((account) => obstaclesOf(account, upgradeCheckOf(config)))
    .catch(unanswered("EKS's insights and add-ons", isOnlyCheck));
  const written = Object.values(objectsIn(stacks.kube.json));
  const ofApis = await removedApis({ from, version, written, places, kube: running?.kube }).catch(
    unanswered("The APIs in use"),
  );
  const holds = running ? blockersOf(running.allNodes, { ...running, pools: running.objects }) : [];
  const obstacles: Obstacle[] = [
    ...ofEks,
    ...holds.map(({ reason, fix }) => ({ text: `${reason} Nodes cannot be replaced until you ${fix}` })),
    ...ofApis,
  ];

  const changes = (await Promise.all(plan.changes.map((change) => withDefaultVersion(change, aws, version)))).flat();
  const autoNodes = running?.allNodes.filter(isAutoNode).length;
  const follows = (key: PropertyKey = ""): boolean => {
    const group = config.nodeGroups[String(key)];
    return group !== undefined && !group.version && !group.ami;
  };
  const moves = changes.flatMap(({ name, effect, fields }): Upgrade["moves"] => {
    const moved = fields.find(
      ({ path, before, after }) => path.length === 3 && path[2] === "version" && before && after,
    );
    if (moved)
      return [{ name, before: String(moved.before), after: moved.after === UNKNOWN ? version : String(moved.after) }];
    const isRolled =
      effect === "rolls-nodes" && fields.some(({ path }) => path[0] === "nodeGroups" && follows(path[1]));
    return isRolled ? [{ name, before: from, after: version }] : [];
  });
  if (autoNodes) moves.push({ name: `Auto Mode's ${counted(autoNodes, "node")}`, before: from, after: version });
  const upgrade = {
    version,
    moves,
    obstacles: obstacles.map(({ text }) => text),
    isStopped: obstacles.some(({ stops }) => stops),
  };
  return { ...plan, changes, upgrade };
}

/**
 * Fills in an add-on's default version, which Terraform learns only after the control plane is upgraded. If the version
 * stays the same, it is dropped from the change.
 */
async function withDefaultVersion(
  change: LabelledChange,
  aws: Promise<Aws>,
  version: string,
): Promise<LabelledChange | []> {
  const field = change.fields.find(
    ({ path, after }) => path[0] === "addons" && path[2] === "version" && after === UNKNOWN,
  );
  if (!field) return change;
  const versions = await aws
    .then((account) => versionsOf(account, String(field.path[1]), version))
    .catch((error: unknown) => {
      if (error instanceof Failure) return [];
      throw error;
    });
  const after = defaultAmong(versions) ?? `EKS's default for ${version}`;
  const fields = change.fields.flatMap((each) =>
    each !== field ? each : after === field.before ? [] : { ...field, after },
  );
  return fields.length ? { ...change, fields } : [];
}
