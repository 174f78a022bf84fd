import type { Config } from "../../config/resolve";
import { HYBRID_CNI } from "../../eks/hybrid-nodes";
import { cidrContains, cidrsOverlap, PRIVATE_CIDRS, CARRIER_GRADE_NAT_CIDR } from "../../eks/cidr";
import { configRule, type Rule } from "../rule";

/** Returns the CIDR ranges that the cluster uses, each with the name that messages give it. */
function cidrRangesInUse({ network, serviceCidr }: Config): [title: string, range: string | undefined][] {
  if ("vpcId" in network) return [["serviceCidr", serviceCidr]];
  const defaultServiceCidr = cidrContains("10.0.0.0/8", network.cidr) ? "172.20.0.0/16" : "10.100.0.0/16";
  return [
    ["the VPC", network.cidr],
    ["network.podCidr", network.podCidr],
    ["the range of Services", serviceCidr ?? defaultServiceCidr],
  ];
}

export const hybridNodeRules: Rule[] = [
  configRule({
    id: "remote-network-invalid",
    severity: "error",
    about: "Remote networks must be private IPv4 ranges that overlap neither each other, the VPC nor the Services.",
    reads: ["network", "ipFamily", "serviceCidr"],
    *check(config) {
      const { hybridNodes, ipFamily } = config;
      if (!hybridNodes) return;
      if (ipFamily === "ipv6")
        yield { path: ["hybridNodes"], message: "EKS has no hybrid nodes in an IPv6 cluster.", fix: "use IPv4." };
      const usedRanges = cidrRangesInUse(config);
      const allowedRanges = [...PRIVATE_CIDRS, CARRIER_GRADE_NAT_CIDR];
      for (const key of ["remoteNodeNetworks", "remotePodNetworks"] as const) {
        for (const [index, range] of hybridNodes[key].entries()) {
          const path = ["hybridNodes", key, index];
          const [title, overlappingRange] = usedRanges.find(([, each]) => each && cidrsOverlap(each, range)) ?? [];
          if (!allowedRanges.some((each) => cidrContains(each, range)))
            yield {
              path,
              message: `${range} is not a private range.`,
              fix: `list ranges in ${allowedRanges.join(", ")}.`,
            };
          else if (overlappingRange)
            yield { path, message: `${range} overlaps ${title}, ${overlappingRange}.`, fix: "move one of them." };
          usedRanges.push([key, range]);
        }
      }
    },
  }),
  configRule({
    id: "remote-route-missing",
    severity: "warning",
    about: "The control plane reaches hybrid nodes only through a gateway of the VPC.",
    reads: ["network"],
    *check({ hybridNodes, network }) {
      if (!hybridNodes) return;
      const path = ["hybridNodes", "gatewayId"];
      if ("vpcId" in network && hybridNodes.gatewayId) {
        const fix = "remove it, and have the VPC's owner route the remote networks.";
        yield { path, severity: "error", message: "A VPC that is managed elsewhere gets no routes.", fix };
      } else if (!("vpcId" in network) && !hybridNodes.gatewayId) {
        const message = "The VPC has no route to the remote networks, so logs, exec and webhooks would time out.";
        yield { path, message, fix: "set gatewayId to your transit gateway or virtual private gateway." };
      }
    },
  }),
  configRule({
    id: "hybrid-endpoint-ambiguous",
    severity: "warning",
    about: "With both endpoints on, hybrid nodes find the public one.",
    reads: ["endpoint"],
    *check({ hybridNodes, endpoint }) {
      if (!hybridNodes || endpoint.public === false || !endpoint.private) return;
      yield {
        path: ["endpoint"],
        message:
          "With both endpoints on, your machines resolve the public one, and AWS advises against it: they may fail to join.",
        fix: "turn one off. If the machines reach the internet from an address that endpoint.public admits, waive this.",
      };
    },
  }),
  configRule({
    id: "hybrid-cni-missing",
    severity: "warning",
    about: "The VPC CNI does not run on hybrid nodes, and a node without a CNI is never Ready.",
    reads: ["charts", "manifests", "adopted"],
    *check({ hybridNodes, charts, adopted }, { manifests }) {
      const names = [
        ...Object.values(charts).map(({ chart }) => chart),
        ...manifests.filter(({ kind }) => kind === "DaemonSet").map(({ name }) => name),
      ];
      if (!hybridNodes || adopted || names.some((name) => HYBRID_CNI.test(name))) return;
      yield {
        path: ["hybridNodes"],
        message: "Nothing installs a CNI for hybrid nodes, so they would stay NotReady.",
        fix: "add Cilium under charts, with chart: oci://public.ecr.aws/eks/cilium/cilium and an affinity for eks.amazonaws.com/compute-type=hybrid.",
      };
    },
  }),
];
