import type { ManagedNetworkSettings } from "../../../config/network";
import type { YamlMapping } from "../output-draft";
import { EKSCTL_NAT_MODES } from "../eksctl/network";
import { omitUndefined } from "../omit-empty";
import { type EksctlExportContext, reportUnsupported } from "./context";
import type { DeployedIds } from "./deployed-ids";

export function exportNetwork(context: EksctlExportContext): YamlMapping {
  const { config, inputRoot, deployed } = context;
  const { network, endpoint } = config;
  if (config.existingCluster) {
    // eksctl cannot look up the VPC, subnets and security group of a cluster that it did not create.
    if (deployed) return { vpc: { ...exportExistingVpc(deployed), securityGroup: deployed.securityGroup } };
    context.warnings.add(
      "Unless eksctl created the cluster, add vpc.id, vpc.subnets and vpc.securityGroup. An export after a deploy has them.",
    );
    return {};
  }
  inputRoot.markMappedAt(["network", "endpoint.public", "endpoint.private"]);
  inputRoot
    .at("endpoint", "securityGroups")
    .markUnsupportedIfUsed("Add these to the file as vpc.controlPlaneSecurityGroupIDs.");
  inputRoot
    .at("network", "controlPlaneSubnets")
    .markUnsupportedIfUsed("Add these to the file as vpc.controlPlaneSubnetIDs.");
  inputRoot
    .at("endpoint", "privateCidrs")
    .markUnsupportedIfUsed("eksctl adds no rule to the cluster's security group.");
  for (const key of ["podCidr", "podSubnets"])
    inputRoot.at("network", key).markUnsupportedIfUsed("eksctl sets up no subnets for pods.");
  inputRoot.at("network", "flowLogs").markUnsupportedIfUsed("eksctl creates no flow logs.");
  const endpointAccess = {
    clusterEndpoints: { publicAccess: endpoint.public !== false, privateAccess: endpoint.private },
    publicAccessCIDRs: Array.isArray(endpoint.public) ? endpoint.public : undefined,
  };
  if ("vpcId" in network) {
    const deployedSubnets = deployed ? [...deployed.subnets.private, ...deployed.subnets.public] : [];
    const findSubnet = (id: string): (typeof deployedSubnets)[number] =>
      deployedSubnets.find((subnet) => subnet.id === id) ?? { id };
    const subnets = { private: network.privateSubnets.map(findSubnet), public: network.publicSubnets.map(findSubnet) };
    return { vpc: { ...exportExistingVpc({ vpcId: network.vpcId, subnets }), ...endpointAccess } };
  }
  if (!deployed) return exportNewVpc(network, endpointAccess, context);
  inputRoot.at("network").markChanged("The VPC is deployed, so the file names it and its subnets by id.");
  return { vpc: { ...exportExistingVpc(deployed), ...endpointAccess } };
}

const isCidrRange = (subnet: string): boolean => /^[\d.]+\/\d+$/.test(subnet);

/** Returns the name by which a node group refers to a subnet: its id, or its key if it is given by CIDR range. */
export function subnetAlias(subnet: string): string {
  return isCidrRange(subnet) ? `range-${subnet.replace(/\D/g, "-")}` : subnet;
}

/**
 * Builds eksctl's `vpc` section for an existing VPC. A subnet's key is its zone, or else an arbitrary name, in which
 * case eksctl looks the zone up.
 */
function exportExistingVpc({ vpcId, subnets }: Pick<DeployedIds, "vpcId" | "subnets">): YamlMapping {
  const subnetsByAlias = (tier: "private" | "public"): YamlMapping | undefined => {
    const entries = subnets[tier].map(({ id, zone }, index, all) => {
      const isOnlySubnetInZone = zone && all.filter((other) => other.zone === zone).length === 1;
      if (isCidrRange(id)) return [subnetAlias(id), { cidr: id }];
      return isOnlySubnetInZone ? [zone, { id }] : [`${tier}-${index + 1}`, { id, az: zone }];
    });
    return omitUndefined(Object.fromEntries(entries) as YamlMapping);
  };
  return { id: vpcId, subnets: { private: subnetsByAlias("private"), public: subnetsByAlias("public") } };
}

function exportNewVpc(
  { cidr, zones, nat, endpoints, ipv6, hostnameType }: ManagedNetworkSettings,
  endpointAccess: YamlMapping,
  context: EksctlExportContext,
): YamlMapping {
  const vpc = { cidr, autoAllocateIPv6: ipv6, hostnameType };
  const { config, inputRoot } = context;
  const eksctlZoneCount = config.region === "us-east-1" ? 2 : 3;
  if (typeof zones === "number" && zones !== eksctlZoneCount) {
    reportUnsupported(
      inputRoot.at("network", "zones"),
      `eksctl picks ${eksctlZoneCount} zones here. For ${zones}, name them under availabilityZones.`,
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
    reportUnsupported(inputRoot.at("network", endpoints ? "endpoints" : "nat"), note, context);
  }
  const isIpv6 = config.ipFamily === "ipv6";
  if (isIpv6 && nat !== "single")
    inputRoot.at("network", "nat").markUnsupported("eksctl takes no NAT setting with IPv6.");
  return {
    availabilityZones,
    vpc: { ...vpc, nat: isIpv6 ? undefined : { gateway: EKSCTL_NAT_MODES[nat] }, ...endpointAccess },
  };
}
