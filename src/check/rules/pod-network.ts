// Rules about where pods get their IP addresses, and whether there are enough.
import { sumBy } from "es-toolkit/math/sumBy";
import { addonsOf, requiredCniValuesOf } from "../../config/addons";
import { hasPodSubnets, zoneCount } from "../../config/network";
import { nodeGroupsOf } from "../../config/node-groups";
import { builtInPools } from "../../config/resolve";
import { mapScalars, formatKeyPath, valueAt } from "../../data/values";
import { formatList } from "../../diagnostics/wording";
import { type InstanceType, findInstanceType } from "../../eks/instance-types";
import { estimateNodeResources } from "../../eks/node-resources";
import { addressesPerZone, cidrContains, cidrsOverlap, PRIVATE_CIDRS, CARRIER_GRADE_NAT_CIDR } from "../../eks/cidr";
import type { NodeGroup } from "../../eks/resolve-node-group";
import { podAddressingOf, nodeGroupMaxPods } from "../../eks/vpc-cni";
import { parseQuantities } from "../../fit/requests";
import { typesIn } from "../../fit/instance-type-set";
import { type Manifest, mapAt } from "../../manifests/manifest";
import { autoModePools } from "../pools";
import { configRule, type Violation, type Rule } from "../rule";
import { instanceTypesOfPool } from "./capacity";

/** Why EC2 would refuse `secondaryCidr` as a range of this VPC. From the VPC user guide's table of restrictions. */
function cidrAssociationError(vpcCidr: string, secondaryCidr: string): string | undefined {
  if (cidrsOverlap(vpcCidr, secondaryCidr)) return `overlaps the VPC's range, ${vpcCidr}`;
  const privateRange = PRIVATE_CIDRS.find((range) => cidrsOverlap(range, secondaryCidr));
  const isRestricted =
    (privateRange && !cidrContains(privateRange, vpcCidr)) ||
    cidrsOverlap("198.19.0.0/16", secondaryCidr) ||
    cidrsOverlap("172.31.0.0/16", secondaryCidr) ||
    (cidrContains("10.0.0.0/15", vpcCidr) && cidrsOverlap("10.0.0.0/16", secondaryCidr));
  return isRestricted ? `is a range that AWS does not add to a VPC of ${vpcCidr}` : undefined;
}

const maxPodsOf = (type: InstanceType): number => estimateNodeResources(type).capacity.pods ?? 0;
/** No instance type holds more pods per vCPU than this. */
const MAX_PODS_PER_CPU = 55;

/**
 * Returns how many pods a pool holds at its limits, on the instance type that holds the most. A pool without limits has
 * no bound, and counts as zero.
 */
function podsAtLimits(pool: Manifest): number {
  const { types } = instanceTypesOfPool(pool);
  const limits = Object.entries(parseQuantities(mapAt(pool, ["spec", "limits"])));
  if (types.matches !== "some") return 0;
  const podCounts = typesIn(types.types).map((type) => {
    const nodeCapacity: Record<string, number> = { cpu: type.cpus, memory: type.memoryMiB * 2 ** 20, nodes: 1 };
    const nodes = Math.min(
      ...limits.map(([resource, limit]) => (nodeCapacity[resource] ? limit / nodeCapacity[resource] : Infinity)),
    );
    return nodes < Infinity ? Math.floor(nodes) * maxPodsOf(type) : 0;
  });
  return Math.max(...podCounts);
}

export const podNetworkRules: Rule[] = [
  configRule({
    id: "pod-cidr-invalid",
    severity: "error",
    about: "The pods' range must be one that AWS adds to the VPC, and is for IPv4 clusters only.",
    reads: ["network", "ipFamily"],
    *check({ network, ipFamily, serviceCidr }) {
      if (!hasPodSubnets({ network })) return;
      const path = ["network", "vpcId" in network ? "podSubnets" : "podCidr"];
      if (ipFamily === "ipv6")
        return yield { path, message: "The pods of an IPv6 cluster take no IPv4 address.", fix: "remove it." };
      if ("vpcId" in network || !network.podCidr) return;
      const { cidr, podCidr } = network;
      const problem =
        serviceCidr && cidrsOverlap(serviceCidr, podCidr)
          ? "overlaps serviceCidr"
          : cidrAssociationError(cidr, podCidr);
      if (problem)
        yield { path, message: `${podCidr} ${problem}.`, fix: `choose a free /16 in ${CARRIER_GRADE_NAT_CIDR}.` };
    },
  }),
  configRule({
    id: "pod-subnets-unused",
    severity: "warning",
    about: "The built-in pools, and groups without ekstack's launch template, do not move to the pods' subnets.",
    reads: ["network", "autoMode"],
    *check(config) {
      if (!hasPodSubnets(config)) return;
      if (builtInPools(config).includes("general-purpose"))
        yield {
          path: ["autoMode"],
          message:
            "The NodeClass of the built-in pools cannot be changed, so pods on general-purpose stay in the nodes' subnets.",
          fix: "add a NodeClass and a NodePool of your own, and write `autoMode: { builtInPools: [system] }`.",
        };
      for (const { key } of nodeGroupsOf(config).filter(({ launchTemplate }) => launchTemplate !== true))
        yield {
          path: ["nodeGroups", key, "launchTemplate"],
          message: `The nodes of group "${key}" keep their pods' addresses until they are replaced, and then take more pods than they have addresses for.`,
          fix: "remove launchTemplate. In a template of your own, lower the kubelet's maxPods and waive this.",
        };
    },
  }),
  configRule({
    id: "cni-value-conflict",
    severity: "error",
    about: "The VPC CNI's values must not undo what pod subnets and Windows groups need of it.",
    reads: ["network", "nodeGroups", "addons"],
    check(config) {
      const violations = [] as Violation[];
      const cniConfiguration = valueAt(config.addons, ["vpc-cni", "configuration"]);
      const reportConflict = (key: Violation["path"], why: string): unknown =>
        violations.push({
          path: ["addons", "vpc-cni", "configuration", ...key],
          message: `${formatKeyPath(key)} ${why}.`,
          fix: "remove it.",
        });
      mapScalars(requiredCniValuesOf(config), (requiredValue, key) => {
        const value = valueAt(cniConfiguration, key) as string | boolean | undefined;
        if (value !== undefined && String(value) !== requiredValue)
          reportConflict(
            key,
            `has to be "${String(requiredValue)}" for ${key[0] === "env" ? "pod subnets" : "Windows groups"}`,
          );
      });
      if (hasPodSubnets(config) && valueAt(cniConfiguration, ["eniConfig"]))
        reportConflict(["eniConfig"], "follows from the network");
      return violations;
    },
  }),
  configRule({
    id: "addresses-outgrown",
    severity: "warning",
    about:
      "The pools at their limits, and the groups at their largest, must not hold more pods than there are addresses.",
    reads: ["network", "ipFamily", "existingCluster", "nodeGroups"],
    *check(config, { manifests }) {
      const { network, ipFamily, existingCluster } = config;
      if (existingCluster || ipFamily === "ipv6" || "vpcId" in network) return;
      const addressCount = zoneCount(config) * addressesPerZone(network.podCidr ?? network.cidr);
      const addressing = podAddressingOf(
        addonsOf(config).find(({ name }) => name === "vpc-cni")?.configuration,
        ipFamily,
      );
      const podsOf = ({ size, maxPods, instanceTypes }: NodeGroup): number =>
        size.max * (maxPods ?? nodeGroupMaxPods(instanceTypes.filter(findInstanceType), addressing) ?? 0);
      const groups = nodeGroupsOf(config).map((group) => ({ title: `node group "${group.key}"`, pods: podsOf(group) }));
      const poolsWithLimits = autoModePools(manifests).filter((pool) => valueAt(pool.object, ["spec", "limits"]));
      // Try a rough upper bound first: going through the catalog takes time, and most projects are far from the limit.
      const podUpperBoundOf = (pool: Manifest): number =>
        (parseQuantities(mapAt(pool, ["spec", "limits"])).cpu ?? Infinity) * MAX_PODS_PER_CPU;
      if (sumBy(groups, ({ pods }) => pods) + sumBy(poolsWithLimits, podUpperBoundOf) <= addressCount) return;

      const pools = poolsWithLimits.map((pool) => ({ title: `NodePool "${pool.name}"`, pods: podsAtLimits(pool) }));
      const nodeSources = [...groups, ...pools].filter(({ pods }) => pods).sort((a, b) => b.pods - a.pods);
      const maxPodCount = sumBy(nodeSources, ({ pods }) => pods);
      if (maxPodCount <= addressCount) return;
      const podCountTexts = nodeSources.map(({ title, pods }) => `${pods} on ${title}`);
      yield {
        path: ["network", network.podCidr ? "podCidr" : "cidr"],
        message: `The subnets have ${addressCount} addresses for pods, and the nodes could hold ${maxPodCount}: ${formatList(podCountTexts, "and", 3)}.\nPods beyond that would never start.`,
        fix: `lower those limits or sizes, or ${network.podCidr ? "add a zone" : "add `podCidr: 100.64.0.0/16` under network"}.`,
      };
    },
  }),
];
