import { addressesPerZone, cidrContains, cidrsOverlap, PRIVATE_CIDRS } from "../../eks/cidr";
import { configRule, type Rule } from "../rule";

export const networkRules: Rule[] = [
  configRule({
    id: "zone-outside-region",
    severity: "error",
    about: "Listed zones must belong to the region.",
    reads: ["region"],
    *check({ network, region }) {
      if ("vpcId" in network || !Array.isArray(network.zones)) return;
      for (const [index, zone] of network.zones.entries()) {
        if (zone.slice(0, -1) === region) continue;
        const fix = `list zones of ${region}, or give a count.`;
        yield { path: ["network", "zones", index], message: `${zone} is not a zone of ${region}.`, fix };
      }
    },
  }),
  configRule({
    id: "network-small",
    severity: "warning",
    about: "Every pod takes an address of the VPC, so a range smaller than /20 soon runs out.",
    *check({ network }) {
      if ("vpcId" in network || network.podCidr) return;
      const prefixLength = Number(network.cidr.split("/")[1]);
      if (prefixLength <= 20) return;
      const message = `A /${prefixLength} leaves ${addressesPerZone(network.cidr)} addresses per zone for nodes and pods, and cannot be changed later.`;
      yield { path: ["network", "cidr"], message, fix: "use a /20 or a larger range." };
    },
  }),
  configRule({
    id: "network-isolated",
    severity: "warning",
    about: "Without NAT, nodes need VPC endpoints to join and to pull images.",
    *check({ network }) {
      if ("vpcId" in network || network.nat !== "none" || network.endpoints !== false) return;
      yield {
        path: ["network", "endpoints"],
        message: "The private subnets have neither NAT nor VPC endpoints. Nodes could not join or pull images.",
        fix: "remove `endpoints: false`, or waive this if you route these subnets yourself.",
      };
    },
  }),
  configRule({
    id: "service-cidr-invalid",
    severity: "error",
    about: "The service range must be private, outside the VPC, and is for IPv4 clusters only.",
    reads: ["network", "ipFamily"],
    *check({ serviceCidr, network, ipFamily }) {
      if (!serviceCidr) return;
      const path = ["serviceCidr"];
      if (ipFamily === "ipv6") {
        yield { path, message: "EKS chooses the service range of an IPv6 cluster.", fix: "remove serviceCidr." };
      } else if (!PRIVATE_CIDRS.some((range) => cidrContains(range, serviceCidr))) {
        yield {
          path,
          message: `${serviceCidr} is not a private range.`,
          fix: `choose one in ${PRIVATE_CIDRS.join(", ")}.`,
        };
      } else if ("cidr" in network && cidrsOverlap(network.cidr, serviceCidr)) {
        yield { path, message: `${serviceCidr} overlaps the VPC, ${network.cidr}.`, fix: "choose a range outside it." };
      }
    },
  }),
  configRule({
    id: "endpoint-cidr-private",
    severity: "error",
    about: "The public endpoint never sees a private address, and EKS refuses to list one.",
    *check({ endpoint }) {
      for (const [index, cidr] of Array.isArray(endpoint.public) ? endpoint.public.entries() : []) {
        if (!PRIVATE_CIDRS.some((range) => cidrContains(range, cidr))) continue;
        const fix = "move it to endpoint.privateCidrs, or list the public address that it leaves from.";
        yield { path: ["endpoint", "public", index], message: `${cidr} is a private range.`, fix };
      }
    },
  }),
  configRule({
    id: "endpoint-unreachable",
    severity: "warning",
    about: "With no public endpoint, whoever deploys `kube` must be let in to the private one.",
    *check({ endpoint }) {
      if (endpoint.public !== false || endpoint.privateCidrs.length) return;
      yield {
        path: ["endpoint", "public"],
        message: "Only the nodes can reach the API, so the kube stack could not be deployed.",
        fix: "list the range of your VPN, runner or Terraform Cloud agent under endpoint.privateCidrs.",
      };
    },
  }),
];
