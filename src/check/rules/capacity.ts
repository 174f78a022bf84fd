import { memoize } from "es-toolkit/function/memoize";
import { nodeGroupsOf } from "../../config/node-groups";
import { builtInPools, type Config } from "../../config/resolve";
import { type KeyPath, valueAt } from "../../data/values";
import { NODE_LABEL } from "../../eks/kubernetes/labels";
import { objectTitleOf } from "../../eks/kubernetes/object";
import { requirementAllows } from "../../eks/kubernetes/requirements";
import { hasNodeFor, podWorkloadWith } from "../../fit/any-node";
import { type PoolTypeMatch, matchPoolTypes, withCurrentLabelKey } from "../../fit/pool-types";
import { listAt, type Manifest, mapAt, manifestsOfKind, textAt } from "../../manifests/manifest";
import {
  autoModePools,
  NODE_LABELS_PATH,
  NODE_SPEC_PATH,
  type RequirementWithPath,
  requirementsOf,
  requirementValuesError,
} from "../pools";
import { configRule, objectRule, type Rule } from "../rule";

const OPERATORS = ["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"];

/** Returns the pool's valid requirements, and its template labels, which constrain a node in the same way. */
const constraintsOf = memoize((pool: Manifest): RequirementWithPath[] => {
  const labels = Object.entries(mapAt(pool, NODE_LABELS_PATH)).flatMap(([key, value]) =>
    typeof value === "string" ? { key, operator: "In", values: [value], path: [...NODE_LABELS_PATH, key] } : [],
  );
  return [...requirementsOf(pool), ...labels]
    .filter((each) => OPERATORS.includes(each.operator) && !requirementValuesError(each))
    .filter(({ values }) => !values.some((value) => value.includes("$")))
    .map(withCurrentLabelKey);
});

export const instanceTypesOfPool = memoize((pool: Manifest): { types: PoolTypeMatch; path: KeyPath } => {
  const constraints = constraintsOf(pool);
  const types = matchPoolTypes(constraints);
  return { types, path: ("index" in types && constraints[types.index]?.path) || NODE_SPEC_PATH };
});

/** Returns the zones that the config lists by name, if the config creates the network. */
function listedZones({ existingCluster, network }: Config): string[] | undefined {
  return !existingCluster && "zones" in network && Array.isArray(network.zones) ? network.zones : undefined;
}

export const capacityRules: Rule[] = [
  objectRule(autoModePools, {
    id: "nodepool-no-instance-type",
    severity: "error",
    about: "A pool's requirements must leave an instance type that Auto Mode launches.",
    *check(pool) {
      const { types, path } = instanceTypesOfPool(pool);
      if (types.matches !== "none") return;
      const message = `${objectTitleOf(pool)} matches no instance type: ${types.why}.\nIt would never launch a node.`;
      yield { path, message, fix: types.fix };
    },
  }),
  objectRule(autoModePools, {
    id: "instance-type-unknown",
    severity: "warning",
    about: "A pool matches nothing in the instance catalog, but may match a type that is newer.",
    *check(pool) {
      const { types, path } = instanceTypesOfPool(pool);
      if (types.matches !== "unknown") return;
      const message = `Whether ${objectTitleOf(pool)} matches an instance type is unknown: ${types.why}.`;
      yield { path, message, fix: "check the spelling, and that Auto Mode offers it in your region." };
    },
  }),
  objectRule(autoModePools, {
    id: "reservation-missing",
    severity: "warning",
    about: "A pool that allows only `reserved` capacity needs a class that selects capacity reservations.",
    *check(pool, { manifests }) {
      const capacityTypeRequirements = constraintsOf(pool).filter(({ key }) => key === NODE_LABEL.capacityType);
      const allows = (type: string): boolean => capacityTypeRequirements.every((each) => requirementAllows(each, type));
      if (!capacityTypeRequirements[0] || !allows("reserved") || allows("on-demand") || allows("spot")) return;
      const name = textAt(pool, [...NODE_SPEC_PATH, "nodeClassRef", "name"]);
      const nodeClass = manifestsOfKind(manifests, "NodeClass").find((each) => each.name === name);
      if (nodeClass ? listAt(nodeClass, ["spec", "capacityReservationSelectorTerms"]).length : name !== "default")
        return;
      yield {
        path: capacityTypeRequirements[0].path,
        message: `${objectTitleOf(pool)} allows only reserved capacity, and NodeClass "${name}" selects no reservation.\nIt would never launch a node.`,
        fix: "add capacityReservationSelectorTerms to the class, or allow on-demand.",
      };
    },
  }),
  objectRule(autoModePools, {
    id: "nodepool-no-zone",
    severity: "error",
    about: "A pool that names zones must name one of the cluster's.",
    reads: ["region", "network", "existingCluster"],
    *check(pool, { config }) {
      if (!config) return;
      const zones = listedZones(config);
      for (const requirement of constraintsOf(pool).filter(({ key }) => key === NODE_LABEL.zone)) {
        const { operator, values, path } = requirement;
        const zonesInRegion = operator === "In" ? values.filter((zone) => zone.startsWith(config.region)) : [];
        const isMet = zones
          ? zones.some((zone) => requirementAllows(requirement, zone))
          : operator !== "In" || zonesInRegion.length;
        if (isMet) continue;
        // A Local Zone, such as us-east-1-bos-1a, can only have a subnet that the user adds.
        const isLocalZone = zonesInRegion.some((zone) => zone.startsWith(`${config.region}-`));
        yield {
          path,
          severity: config.existingCluster || isLocalZone ? "warning" : "error",
          message: `${objectTitleOf(pool)} allows none of the cluster's zones, which ${zones ? `are ${zones.join(", ")}` : `lie in ${config.region}`}.\nIt would never launch a node.`,
          fix: "name one of them, or drop the requirement.",
        };
      }
    },
  }),
  configRule({
    id: "no-capacity",
    severity: "warning",
    about: "The cluster needs a pool or a node group for ordinary pods.",
    reads: ["autoMode", "manifests", "nodeGroups", "existingCluster"],
    *check(config, { manifests }) {
      const groups = nodeGroupsOf(config);
      // A user of Fargate or hybrid nodes has chosen which pods run, so do not warn.
      if (Object.keys(config.fargateProfiles).length || config.hybridNodes) return;
      // An autoscaler may scale up a group that starts empty.
      if (groups.some(({ size }) => size.initial === 0)) return;
      // A user who gives CoreDNS tolerations has tainted every node on purpose.
      if (groups.length && valueAt(config.addons, ["coredns", "configuration", "tolerations"])) return;
      if (
        hasNodeFor(
          podWorkloadWith({}),
          config,
          manifests.map(({ object }) => object),
        )
      )
        return;
      const hasPools =
        builtInPools(config).length > 0 || (config.autoMode && manifestsOfKind(manifests, "NodePool").length > 0);
      yield {
        path: ["autoMode"],
        message:
          hasPools || groups.length
            ? `Every pool${groups.length ? " and node group" : ""} has a taint, or limits that leave no node, so a pod without a toleration would stay Pending.`
            : "The cluster has no pool and no node group, so every pod would stay Pending.",
        fix: config.autoMode
          ? "add general-purpose to autoMode.builtInPools, or add a NodePool or a node group."
          : "turn autoMode on, or add a node group.",
      };
    },
  }),
];
