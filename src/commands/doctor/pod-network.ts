// Diagnoses network problems that leave all pods of a node without IP addresses, or unreachable.
import { ENI_CONFIGS, isAutoModeNode, type Node, type ApiObject } from "../../clients/kubernetes/objects";
import { valueAt } from "../../data/values";
import { formatList } from "../../diagnostics/wording";
import { NODE_LABEL } from "../../eks/kubernetes/labels";
import { cidrContains } from "../../eks/cidr";
import { CUSTOM_NETWORKING_VALUES } from "../../eks/vpc-cni";
import { arrayField, stringField } from "../../fit/objects";
import { type Diagnosis, toDiagnosis } from "./diagnosis";
import type { DoctorSnapshot } from "./snapshot";
import { routeTableOf } from "../../eks/vpc";

const isWindows = ({ metadata }: Node): boolean => metadata.labels?.[NODE_LABEL.os] === "windows";
const VPC_CNI_ADDON = { kind: "add-on", name: "vpc-cni" };

export async function diagnosePodNetwork(snapshot: DoctorSnapshot): Promise<Diagnosis[]> {
  return [
    ...(await diagnoseEniConfigs(snapshot)),
    ...(await diagnoseWindowsIpam(snapshot)),
    ...diagnoseRemoteRoutes(snapshot),
  ];
}

async function diagnoseEniConfigs({ kube, nodes }: DoctorSnapshot): Promise<Diagnosis[]> {
  const vpcCniNodes = nodes.filter(
    (node) => !isAutoModeNode(node) && !isWindows(node) && !node.metadata.labels?.[NODE_LABEL.computeType],
  );
  const cniDaemonSet = vpcCniNodes.length
    ? await kube.get("/apis/apps/v1/namespaces/kube-system/daemonsets/aws-node")
    : undefined;
  const env = arrayField(cniDaemonSet, "spec", "template", "spec", "containers", 0, "env");
  const isSet = ([name, value]: string[]): boolean =>
    env.some((each) => stringField(each, "name") === name && stringField(each, "value") === value);
  if (!Object.entries(CUSTOM_NETWORKING_VALUES.env).every(isSet)) return [];
  const names = (await kube.list<ApiObject>(ENI_CONFIGS)).map(({ metadata }) => metadata.name);
  const zones = [...new Set(vpcCniNodes.flatMap(({ metadata }) => metadata.labels?.[NODE_LABEL.zone] ?? []))];
  const zonesWithoutEniConfig = zones.filter((zone) => !names.includes(zone)).sort();
  if (zonesWithoutEniConfig.length === 0) return [];
  const message = `The VPC CNI has custom networking on, and there is no ENIConfig for ${formatList(zonesWithoutEniConfig, "or")}. New nodes there get no addresses for pods.`;
  const fix = "restore it, or have EKS apply the add-on again: `aws eks update-addon --resolve-conflicts OVERWRITE`.";
  return [{ rule: "eni-config-missing", about: VPC_CNI_ADDON, message, fix }];
}

async function diagnoseWindowsIpam({ kube, nodes, roles, cluster }: DoctorSnapshot): Promise<Diagnosis[]> {
  if (!nodes.some(isWindows)) return [];
  const messagePrefix = "Pods on Windows nodes get no address";
  const cniConfigMap = await kube.get("/api/v1/namespaces/kube-system/configmaps/amazon-vpc-cni");
  if (valueAt(cniConfigMap, ["data", "enable-windows-ipam"]) !== "true") {
    const why = "ConfigMap kube-system/amazon-vpc-cni does not turn enable-windows-ipam on";
    return [
      toDiagnosis({ rule: "windows-no-addresses", why, fix: 'set that key to "true".' }, messagePrefix, {
        about: VPC_CNI_ADDON,
      }),
    ];
  }
  const role = await roles.find(cluster.roleArn ?? "");
  const cause = role && (await roles.checkRole(role, "eks.amazonaws.com", [], ["AmazonEKSVPCResourceController"]));
  return cause ? [toDiagnosis(cause, messagePrefix)] : [];
}

function diagnoseRemoteRoutes({ cluster, vpc }: DoctorSnapshot): Diagnosis[] {
  const { remoteNodeNetworks = [], remotePodNetworks = [] } = cluster.remoteNetworkConfig ?? {};
  const tables = (cluster.resourcesVpcConfig?.subnetIds ?? []).map((id) => routeTableOf(vpc, id));
  return [...remoteNodeNetworks, ...remotePodNetworks]
    .flatMap(({ cidrs = [] }) => cidrs)
    .flatMap((range): Diagnosis[] => {
      const tablesWithoutRoute = tables.filter(
        (table) =>
          !table?.Routes?.some(
            ({ DestinationCidrBlock: destination, State, NatGatewayId, GatewayId = "" }) =>
              destination &&
              cidrContains(destination, range) &&
              State !== "blackhole" &&
              !NatGatewayId &&
              !GatewayId.startsWith("igw-"),
          ),
      );
      if (tablesWithoutRoute.length === 0) return [];
      const ids = formatList([...new Set(tablesWithoutRoute.map((table) => String(table?.RouteTableId)))], "and");
      const message = `The control plane has no route to the remote network ${range} in ${ids}, so logs, exec and webhooks time out there.`;
      const fix = "set hybridNodes.gatewayId and deploy, or have the VPC's owner add the route.";
      return [{ rule: "remote-network-no-route", message, fix }];
    });
}
