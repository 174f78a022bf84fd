import { zoneName } from "../../../config/fields";
import { valueAt } from "../../../data/values";
import { formatChoices } from "../../../diagnostics/wording";
import type { InputValue } from "../input-value";
import { omitUndefined, undefinedIfEmpty } from "../omit-empty";
import { type EksctlImportContext, setEksctlDefault, type EksctlSubnet } from "./context";

export const EKSCTL_NAT_MODES = { single: "Single", perZone: "HighlyAvailable", none: "Disable" } as const;

export function readEksctlSubnets(root: InputValue): EksctlSubnet[] {
  const hasVpc = Boolean(root.at("vpc", "id").text());
  return (["private", "public"] as const).flatMap((tier) =>
    root
      .at("vpc", "subnets", tier)
      .entries()
      .map((input) => {
        const zone = input.at("az").text() ?? zoneName.safeParse(input.key).data;
        return {
          tier,
          alias: input.key,
          id: input.at("id").text() ?? (hasVpc ? input.at("cidr").text() : undefined),
          zone,
          input,
        };
      }),
  );
}

export function importNetwork(context: EksctlImportContext): void {
  const { inputRoot, subnets } = context;
  if (context.existingCluster) return;
  if (inputRoot.at("vpc", "id").text() || subnets.some(({ id }) => id)) importExistingVpc(context);
  else importManagedVpc(context);
  importEndpoint(context);

  const services = inputRoot.at("privateCluster", "additionalEndpointServices");
  if (!Array.isArray(valueAt(context.config.data, ["network", "endpoints"])))
    services.markUnsupportedIfUsed("No such VPC endpoints are created.");
  const vpc = inputRoot.at("vpc");
  const sharedGroupNote = "The control plane and the nodes share the security group that EKS creates.";
  for (const key of ["securityGroup", "controlPlaneSecurityGroupIDs"]) {
    vpc.at(key).markUnsupportedIfUsed(`${sharedGroupNote} List further groups under endpoint.securityGroups.`);
  }
  vpc
    .at("sharedNodeSecurityGroup")
    .markUnsupportedIfUsed(`${sharedGroupNote} List further groups under each node group's securityGroups.`);
  vpc.at("manageSharedNodeSecurityGroupRules").markChanged(sharedGroupNote);
  vpc
    .at("controlPlaneSubnetIDs")
    .markUnsupportedIfUsed(
      "The control plane uses the private subnets. List others under network.controlPlaneSubnets.",
    );
  const onPrivateSubnets = vpc.at("controlPlaneOnPrivateSubnets");
  if (onPrivateSubnets.flag() === false)
    onPrivateSubnets.markChanged("The control plane uses the private subnets, if there are any.");
}

function importExistingVpc({ inputRoot, config, subnets, region, warnings }: EksctlImportContext): void {
  const subnetIdsOf = (tier: string): string[] | undefined =>
    undefinedIfEmpty(subnets.flatMap((subnet) => (subnet.tier === tier && subnet.id) || []));
  // Not validated here: if a wrong id were left out, a deploy would create a new VPC.
  const vpcId = inputRoot.at("vpc", "id").markMapped().text() ?? "";
  config.set(
    "network",
    omitUndefined({ vpcId, privateSubnets: subnetIdsOf("private"), publicSubnets: subnetIdsOf("public") }),
  );
  const lookupNote = "The VPC exists, so this is looked up.";
  for (const { id, input } of subnets) {
    if (!id) input.markUnsupported("ekstack finds a subnet by its id or its range. Add one under network.");
    else for (const key of ["cidr", "az"]) input.at(key).markChanged(lookupNote);
    if (id) input.at(input.at("id").text() ? "id" : "cidr").markMapped();
  }
  for (const input of [inputRoot.at("vpc", "cidr"), inputRoot.at("vpc", "nat"), inputRoot.at("availabilityZones")]) {
    input.markChanged(lookupNote);
  }
  if (
    inputRoot.at("privateCluster", "enabled").flag() &&
    !inputRoot.at("privateCluster", "skipEndpointCreation").flag()
  ) {
    const note = "The API is private, but ekstack adds no VPC endpoints to a VPC that it did not create.";
    inputRoot.at("privateCluster").markUnsupported(note);
  }
  const regionInFile = inputRoot.at("metadata", "region").text();
  if (regionInFile && regionInFile !== region)
    warnings.add(`The VPC's ids were written for ${regionInFile}. Check that they exist in ${region}.`);
}

function importManagedVpc(context: EksctlImportContext): void {
  const { inputRoot, config, subnets, region } = context;
  const cidr = inputRoot.at("vpc", "cidr");
  if (!config.setIfValid("network.cidr", cidr.text(), cidr)) setEksctlDefault(config, "network.cidr", "192.168.0.0/16");

  if (inputRoot.at("vpc", "autoAllocateIPv6").flag()) config.set("network.ipv6", true);
  config.setIfValid(
    "network.hostnameType",
    inputRoot.at("vpc", "hostnameType").text(),
    inputRoot.at("vpc", "hostnameType"),
  );

  const zonesInput = inputRoot.at("availabilityZones");
  const zones = readZonesInRegion(zonesInput, context);
  const zoneCount = zonesInput.texts().length;
  if (zones) config.setIfValid("network.zones", zones, zonesInput);
  else if (zoneCount >= 2 && zoneCount <= 6) config.set("network.zones", zoneCount);
  else if (region === "us-east-1") setEksctlDefault(config, "network.zones", 2);
  if (subnets.length) inputRoot.at("vpc", "subnets").markUnsupported("ekstack divides the VPC's range by itself.");

  const gateway = inputRoot.at("vpc", "nat", "gateway");
  const nat = Object.entries(EKSCTL_NAT_MODES).find(([, name]) => name === gateway.value)?.[0];
  if (nat) config.setIfValid("network.nat", nat, gateway);
  else gateway.markUnsupportedIfUsed(`This should be ${formatChoices(Object.values(EKSCTL_NAT_MODES))}.`);
  if (nat === "none") setEksctlDefault(config, "network.endpoints", false);

  const privateCluster = inputRoot.at("privateCluster");
  const skipsEndpoints = privateCluster.at("skipEndpointCreation").flag();
  const services = privateCluster.at("additionalEndpointServices");
  if (!privateCluster.at("enabled").flag()) return;
  config.set("network", { ...(config.data.network as object), nat: "none", endpoints: !skipsEndpoints });
  if (!skipsEndpoints) config.setIfValid("network.endpoints", undefinedIfEmpty(services.texts()), services);
}

function importEndpoint({ inputRoot, config, warnings }: EksctlImportContext): void {
  const access = inputRoot.at("vpc", "clusterEndpoints");
  const isPublic =
    (access.at("publicAccess").flag() ?? true) && inputRoot.at("privateCluster", "enabled").value !== true;
  const publicCidrs = inputRoot.at("vpc", "publicAccessCIDRs");
  if (!isPublic) {
    config.set("endpoint.public", false);
    publicCidrs.markUnsupportedIfUsed("The public endpoint is off.");
  } else if (publicCidrs.isSet) {
    // Not validated here: if a wrong range were left out, the API endpoint would be open to everyone.
    config.set(
      "endpoint.public",
      Array.isArray(publicCidrs.value) ? undefinedIfEmpty(publicCidrs.value) : publicCidrs.value,
    );
    publicCidrs.markMapped();
  }
  const privateEndpointNote =
    "The private endpoint is turned on, so nodes reach the API inside the VPC; the config key is endpoint.private.";
  if (access.at("privateAccess").flag() === false) access.at("privateAccess").markChanged(privateEndpointNote);
  else if (isPublic && !access.at("privateAccess").isSet) warnings.add(`${privateEndpointNote} eksctl leaves it off.`);
}

/** Returns the listed zones, or undefined if any is in another region. Zones do not translate between regions. */
export function readZonesInRegion(zonesInput: InputValue, { region }: EksctlImportContext): string[] | undefined {
  const zones = [...new Set(zonesInput.texts())];
  if (zones.every((zone) => zone.slice(0, -1) === region)) return undefinedIfEmpty(zones);
  zonesInput.markChanged(`These are not zones of ${region}, so ekstack chooses the zones.`);
  return undefined;
}

/**
 * Adds the zones that node groups name to `network.zones`. Those groups need subnets there, which a count of zones does
 * not guarantee.
 */
export function addNodeGroupZones({ config, region, existingCluster }: EksctlImportContext): void {
  if (existingCluster || valueAt(config.data, ["network", "vpcId"]) !== undefined) return;
  const groups = Object.values(config.data.nodeGroups ?? {}) as { zones?: string[] }[];
  const configuredZones = config.list<string>("network.zones");
  const zones = new Set([...configuredZones, ...groups.flatMap((group) => group.zones ?? []).sort()]);
  if (zones.size === configuredZones.length) return;
  // Newer accounts have no ap-northeast-1b.
  for (const letter of region === "ap-northeast-1" ? "ac" : "ab") if (zones.size < 2) zones.add(region + letter);
  config.set("network.zones", [...zones], "with the zones that node groups name; EKS needs two");
}
