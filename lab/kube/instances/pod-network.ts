// Works out where the pods on an EC2 instance get their IP addresses.
import type { Subnet } from "@aws-sdk/client-ec2";
import type { V1ConfigMap, V1DaemonSet } from "@kubernetes/client-node";
import type { InstanceType } from "../../../src/eks/instance-types";
import { roleAllows } from "../../aws/node-role";
import type { ClusterView } from "../../cluster-view";
import { ignoreStatuses, type KubeApi } from "../control/api";
import type { PodNetwork } from "../nodes/pod-runner";
import type { AwsLookups } from "./aws-lookups";

const KUBE_SYSTEM_PATH = "namespaces/kube-system";

export interface InstancePlacement {
  type: InstanceType;
  subnet?: Subnet;
}

/** Returns the pod network that aws-node sets up when it first starts on the node, or the reason why it cannot. */
export async function linuxPodNetwork(
  api: KubeApi,
  lookups: AwsLookups,
  { type, subnet }: InstancePlacement,
): Promise<PodNetwork | string> {
  const daemonSet = await api
    .get<V1DaemonSet>(`/apis/apps/v1/${KUBE_SYSTEM_PATH}/daemonsets/aws-node`)
    .catch(ignoreStatuses(404));
  const env = Object.fromEntries(
    (daemonSet?.spec?.template.spec?.containers[0]?.env ?? []).map(({ name, value }) => [name, value]),
  );
  if (env.AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG !== "true") return { range: subnet?.CidrBlock };

  const name = env.ENI_CONFIG_LABEL_DEF === "topology.kubernetes.io/zone" ? subnet?.AvailabilityZone : "default";
  const path = `/apis/crd.k8s.amazonaws.com/v1alpha1/eniconfigs/${name}`;
  const eniConfig = await api.get<{ spec: { subnet?: string } }>(path).catch(ignoreStatuses(404));
  const podSubnet = (await lookups.networkPaths()).subnets.find(({ SubnetId }) => SubnetId === eniConfig?.spec.subnet);
  if (!podSubnet || podSubnet.AvailabilityZone !== subnet?.AvailabilityZone)
    return `cni plugin not initialized: there is no ENIConfig ${name} with a subnet in its zone`;
  // The first interface is in the node's own subnet, and holds no pod.
  const slots = (type.interfaces - 1) * (type.addressesPerInterface - 1);
  return { range: podSubnet.CidrBlock, addresses: env.ENABLE_PREFIX_DELEGATION === "true" ? slots * 16 : slots };
}

/**
 * On Windows the control plane assigns pods the addresses of one network interface, if Windows IPAM is enabled and the
 * cluster role has the permission.
 */
export async function windowsPodNetwork(
  clusterView: ClusterView,
  api: KubeApi,
  lookups: AwsLookups,
  { type, subnet }: InstancePlacement,
): Promise<PodNetwork> {
  const configMap = await api
    .get<V1ConfigMap>(`/api/v1/${KUBE_SYSTEM_PATH}/configmaps/amazon-vpc-cni`)
    .catch(ignoreStatuses(404));
  const role = await lookups.role(clusterView.describe().roleArn);
  const canAssignAddresses =
    configMap?.data?.["enable-windows-ipam"] === "true" && role && roleAllows(role, "ec2:AssignPrivateIpAddresses");
  return {
    range: subnet?.CidrBlock,
    addresses: canAssignAddresses ? type.addressesPerInterface - 1 : 0,
    isWindows: true,
  };
}
