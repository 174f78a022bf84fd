import type { MadeNetwork } from "../../../config/network";
import type { Data } from "../draft";
import { NAT_GATEWAYS } from "../eksctl/network";
import { compact } from "../omit-empty";
import { type Context, lost } from "./context";
import type { Deployed } from "./deployed";

export function exportNetwork(context: Context): Data {
  const { config, root, deployed } = context;
  const { network, endpoint } = config;
  if (config.existingCluster) {
    // eksctl cannot look up the VPC, subnets and security group of a cluster that it did not create.
    if (deployed) return { vpc: { ...byIds(deployed), securityGroup: deployed.securityGroup } };
    context.warnings.add(
      "Unless eksctl created the cluster, add vpc.id, vpc.subnets and vpc.securityGroup. An export after a deploy has them.",
    );
    return {};
  }
  root.mappedAt(["network", "endpoint.public", "endpoint.private"]);
  root.at("endpoint", "securityGroups").lacking("Add these to the file as vpc.controlPlaneSecurityGroupIDs.");
  root.at("network", "controlPlaneSubnets").lacking("Add these to the file as vpc.controlPlaneSubnetIDs.");
  root.at("endpoint", "privateCidrs").lacking("eksctl adds no rule to the cluster's security group.");
  for (const key of ["podCidr", "podSubnets"]) root.at("network", key).lacking("eksctl sets up no subnets for pods.");
  root.at("network", "flowLogs").lacking("eksctl creates no flow logs.");
  const access = {
    clusterEndpoints: { publicAccess: endpoint.public !== false, privateAccess: endpoint.private },
    publicAccessCIDRs: Array.isArray(endpoint.public) ? endpoint.public : undefined,
  };
  if ("vpcId" in network) {
    const known = deployed ? [...deployed.subnets.private, ...deployed.subnets.public] : [];
    const find = (id: string): (typeof known)[number] => known.find((subnet) => subnet.id === id) ?? { id };
    const subnets = { private: network.privateSubnets.map(find), public: network.publicSubnets.map(find) };
    return { vpc: { ...byIds({ vpcId: network.vpcId, subnets }), ...access } };
  }
  if (!deployed) return toBeMade(network, access, context);
  root.at("network").changed("The VPC is deployed, so the file names it and its subnets by id.");
  return { vpc: { ...byIds(deployed), ...access } };
}

const isRange = (subnet: string): boolean => /^[\d.]+\/\d+$/.test(subnet);

/** Returns the name by which a node group refers to a subnet: its id, or its key if it is given by CIDR range. */
export function subnetAlias(subnet: string): string {
  return isRange(subnet) ? `range-${subnet.replace(/\D/g, "-")}` : subnet;
}

/**
 * Builds eksctl's `vpc` section for an existing VPC. A subnet's key is its zone, or else an arbitrary name, in which
 * case eksctl looks the zone up.
 */
function byIds({ vpcId, subnets }: Pick<Deployed, "vpcId" | "subnets">): Data {
  const mapping = (tier: "private" | "public"): Data | undefined => {
    const entries = subnets[tier].map(({ id, zone }, index, all) => {
      const isAlone = zone && all.filter((other) => other.zone === zone).length === 1;
      if (isRange(id)) return [subnetAlias(id), { cidr: id }];
      return isAlone ? [zone, { id }] : [`${tier}-${index + 1}`, { id, az: zone }];
    });
    return compact(Object.fromEntries(entries) as Data);
  };
  return { id: vpcId, subnets: { private: mapping("private"), public: mapping("public") } };
}

function toBeMade(
  { cidr, zones, nat, endpoints, ipv6, hostnameType }: MadeNetwork,
  access: Data,
  context: Context,
): Data {
  const vpc = { cidr, autoAllocateIPv6: ipv6, hostnameType };
  const { config, root } = context;
  const theirCount = config.region === "us-east-1" ? 2 : 3;
  if (typeof zones === "number" && zones !== theirCount) {
    lost(
      root.at("network", "zones"),
      `eksctl picks ${theirCount} zones here. For ${zones}, name them under availabilityZones.`,
      context,
    );
  }
  const availabilityZones = Array.isArray(zones) ? zones : undefined;
  const hasEndpoints = Boolean(endpoints ?? nat === "none");
  if (hasEndpoints && nat === "none" && config.endpoint.public === false) {
    const additionalEndpointServices = Array.isArray(endpoints) ? endpoints : undefined;
    return { availabilityZones, vpc, privateCluster: { enabled: true, additionalEndpointServices } };
  }
  if (hasEndpoints) {
    const note = "eksctl creates VPC endpoints only for a cluster with neither NAT nor a public endpoint.";
    lost(root.at("network", endpoints ? "endpoints" : "nat"), note, context);
  }
  const isIpv6 = config.ipFamily === "ipv6";
  if (isIpv6 && nat !== "single") root.at("network", "nat").unsupported("eksctl takes no NAT setting with IPv6.");
  return { availabilityZones, vpc: { ...vpc, nat: isIpv6 ? undefined : { gateway: NAT_GATEWAYS[nat] }, ...access } };
}
