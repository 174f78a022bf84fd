// Diagnoses network problems that leave all pods of a node without IP addresses, or unreachable.
import { ENI_CONFIGS, isAutoNode, type Node, type Stored } from "../../clients/kubernetes/objects";
import { valueAt } from "../../data/values";
import { listText } from "../../diagnostics/english";
import { LABEL } from "../../eks/kubernetes/labels";
import { contains } from "../../eks/ranges";
import { CUSTOM_NETWORKING } from "../../eks/vpc-cni";
import { listOf, textOf } from "../../fit/objects";
import { type Fault, faultOf } from "./fault";
import type { Snapshot } from "./snapshot";
import { routeTableOf } from "./vpc";

const isWindows = ({ metadata }: Node): boolean => metadata.labels?.[LABEL.os] === "windows";
const CNI = { kind: "add-on", name: "vpc-cni" };

export async function podNetworkFaults(snapshot: Snapshot): Promise<Fault[]> {
  return [...(await eniConfigFaults(snapshot)), ...(await windowsFaults(snapshot)), ...remoteRouteFaults(snapshot)];
}

async function eniConfigFaults({ kube, nodes }: Snapshot): Promise<Fault[]> {
  const served = nodes.filter(
    (node) => !isAutoNode(node) && !isWindows(node) && !node.metadata.labels?.[LABEL.computeType],
  );
  const daemon = served.length ? await kube.get("/apis/apps/v1/namespaces/kube-system/daemonsets/aws-node") : undefined;
  const env = listOf(daemon, "spec", "template", "spec", "containers", 0, "env");
  const isSet = ([name, value]: string[]): boolean =>
    env.some((each) => textOf(each, "name") === name && textOf(each, "value") === value);
  if (!Object.entries(CUSTOM_NETWORKING.env).every(isSet)) return [];
  const names = (await kube.list<Stored>(ENI_CONFIGS)).map(({ metadata }) => metadata.name);
  const zones = [...new Set(served.flatMap(({ metadata }) => metadata.labels?.[LABEL.zone] ?? []))];
  const lacking = zones.filter((zone) => !names.includes(zone)).sort();
  if (lacking.length === 0) return [];
  const message = `The VPC CNI has custom networking on, and there is no ENIConfig for ${listText(lacking, "or")}. New nodes there get no addresses for pods.`;
  const fix = "restore it, or have EKS apply the add-on again: `aws eks update-addon --resolve-conflicts OVERWRITE`.";
  return [{ rule: "eni-config-missing", about: CNI, message, fix }];
}

async function windowsFaults({ kube, nodes, roles, cluster }: Snapshot): Promise<Fault[]> {
  if (!nodes.some(isWindows)) return [];
  const lead = "Pods on Windows nodes get no address";
  const settings = await kube.get("/api/v1/namespaces/kube-system/configmaps/amazon-vpc-cni");
  if (valueAt(settings, ["data", "enable-windows-ipam"]) !== "true") {
    const why = "ConfigMap kube-system/amazon-vpc-cni does not turn enable-windows-ipam on";
    return [faultOf({ rule: "windows-no-addresses", why, fix: 'set that key to "true".' }, lead, { about: CNI })];
  }
  const role = await roles.find(cluster.roleArn ?? "");
  const link = role && (await roles.link(role, "eks.amazonaws.com", [], ["AmazonEKSVPCResourceController"]));
  return link ? [faultOf(link, lead)] : [];
}

function remoteRouteFaults({ cluster, vpc }: Snapshot): Fault[] {
  const { remoteNodeNetworks = [], remotePodNetworks = [] } = cluster.remoteNetworkConfig ?? {};
  const tables = (cluster.resourcesVpcConfig?.subnetIds ?? []).map((id) => routeTableOf(vpc, id));
  return [...remoteNodeNetworks, ...remotePodNetworks]
    .flatMap(({ cidrs = [] }) => cidrs)
    .flatMap((range): Fault[] => {
      const lacking = tables.filter(
        (table) =>
          !table?.Routes?.some(
            ({ DestinationCidrBlock: to, State, NatGatewayId, GatewayId = "" }) =>
              to && contains(to, range) && State !== "blackhole" && !NatGatewayId && !GatewayId.startsWith("igw-"),
          ),
      );
      if (lacking.length === 0) return [];
      const ids = listText([...new Set(lacking.map((table) => String(table?.RouteTableId)))], "and");
      const message = `The control plane has no route to the remote network ${range} in ${ids}, so logs, exec and webhooks time out there.`;
      const fix = "set hybridNodes.gatewayId and deploy, or have the VPC's owner add the route.";
      return [{ rule: "remote-network-no-route", message, fix }];
    });
}
