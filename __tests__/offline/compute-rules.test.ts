// The rules of pod ranges, accelerators, Fargate, Windows and hybrid nodes.
import { nodeClass, nodePool, object, role, workloadSpec } from "../support/builders";
import { findings, verdicts } from "../support/findings";

const OWN_POOLS = { autoMode: { builtInPools: [] } };
const PODS = { network: { podCidr: "100.64.0.0/16" } };
const TAINTS = [{ key: "os", value: "windows", effect: "NoSchedule" }];
const SELECTED = { selectors: [{ namespace: "default" }] };

const group = (settings: object, more: object = {}) => ({
  autoMode: false,
  nodeGroups: { base: {}, it: settings },
  ...more,
});
const windows = (settings: object, more?: object) => group({ os: "windows", taints: TAINTS, ...settings }, more);
const hybrid = (settings: object, more: object = {}) => ({
  hybridNodes: { remoteNodeNetworks: ["10.80.0.0/16"], gatewayId: "tgw-0000000a", ...settings },
  endpoint: { private: false },
  ...more,
});
const daemonSet = (name: string, spec: object = {}) =>
  object("apps/v1", "DaemonSet", name, { spec: workloadSpec(name, spec) });
const limited = (cpu: number) => [nodeClass(), nodePool("general", "general", {}, { limits: { cpu } })];
const asking = (device: string) =>
  object("v1", "Pod", "web", {
    spec: { containers: [{ name: "web", image: "web", resources: { limits: { [device]: 1 } } }] },
  });
const CILIUM = daemonSet("cilium");
const EFA_PLUGIN = daemonSet("efa-plugin");
const EFA = { instanceTypes: ["c5n.9xlarge"], efa: true };

test.each<[string, object, object[]?]>([
  ["a pod range", group({}, PODS)],
  ["a pool within the subnets", OWN_POOLS, limited(100)],
  ["a large pool in IPv6", { ...OWN_POOLS, ipFamily: "ipv6" }, limited(5000)],
  ["EFA with its plugin", group(EFA), [EFA_PLUGIN]],
  ["EFA on Auto Mode", {}, [asking("vpc.amazonaws.com/efa")]],
  ["a GPU on Bottlerocket", group({ instanceTypes: ["g6.xlarge"], os: "bottlerocket" })],
  ["Fargate alone", { autoMode: false, fargateProfiles: { a: SELECTED } }],
  ["Windows", windows({})],
  ["hybrid nodes", hybrid({}), [CILIUM]],
])("%s passes", (_, settings, manifests = []) => expect(verdicts(settings, manifests)).toEqual([]));

test.each<[string, string, object, object[]?]>([
  ["error pod-cidr-invalid", "overlaps the VPC", group({}, { network: { podCidr: "10.0.0.0/16" } })],
  ["error pod-cidr-invalid", "does not add to a VPC", group({}, { network: { podCidr: "192.168.0.0/16" } })],
  ["error pod-cidr-invalid", "IPv6", group({}, { ...PODS, ipFamily: "ipv6" })],
  ["warning pod-subnets-unused", "built-in pools", PODS],
  [
    "error cni-value-conflict",
    'has to be "true"',
    group(
      {},
      { ...PODS, addons: { "vpc-cni": { configuration: { env: { AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG: false } } } } },
    ),
  ],
  ["warning addresses-outgrown", "24561 addresses", OWN_POOLS, limited(5000)],
  ["error group-hardware-unfit", "has no EFA", group({ efa: true, instanceTypes: ["m5.large"] }), [EFA_PLUGIN]],
  ["error group-hardware-unfit", "no NVMe", group({ localNvme: true })],
  [
    "error group-hardware-unfit",
    "one zone",
    group({ ...EFA, zones: ["ap-northeast-1a", "ap-northeast-1c"] }),
    [EFA_PLUGIN],
  ],
  ["error group-hardware-unfit", "lies in one zone", group({ capacityReservation: "cr-0000000a" })],
  [
    "error group-hardware-unfit",
    "not named",
    group({ capacityType: "capacityBlock", instanceTypes: ["p5.48xlarge"], os: "bottlerocket" }),
  ],
  ["warning device-plugin-missing", "nothing installs the EFA device plugin", group(EFA)],
  ["warning device-plugin-missing", "nothing installs the NVIDIA", group({ instanceTypes: ["g6.xlarge"] })],
  ["warning device-plugin-missing", "nothing installs the AMD", {}, [asking("amd.com/gpu")]],
  ["warning device-plugin-missing", "Taint os keeps the EFA", group({ ...EFA, taints: TAINTS }), [EFA_PLUGIN]],
  [
    "warning device-plugin-missing",
    "Taint os keeps the EFA",
    group(
      { ...EFA, taints: TAINTS },
      { charts: { a: { chart: "aws-efa-k8s-device-plugin", repository: "http://127.0.0.1", version: "1.0.0" } } },
    ),
  ],
  [
    "error fargate-subnets-invalid",
    "this config creates the VPC",
    { fargateProfiles: { a: { ...SELECTED, subnets: ["subnet-0000000a"] } } },
  ],
  [
    "error fargate-pod-identity",
    "Pod Identity does not work",
    { fargateProfiles: { a: SELECTED }, serviceAccounts: { "default/api": { roleArn: role("api") } } },
  ],
  ["error windows-unfit", "no Windows on m7g.large", windows({ instanceTypes: ["m7g.large"] })],
  ["error windows-unfit", "IPv6", windows({}, { ipFamily: "ipv6" })],
  ["error windows-unfit", "kubelet is not supported", windows({ kubelet: { a: 1 } })],
  ["warning windows-untainted", "never starts", windows({ taints: [] })],
  ["warning windows-support-unknown", "not managed here", windows({}, { iam: { clusterRoleArn: role("a") } })],
  ["error remote-network-invalid", "overlaps the VPC", hybrid({ remoteNodeNetworks: ["10.0.4.0/24"] }), [CILIUM]],
  ["error remote-network-invalid", "Services", hybrid({ remotePodNetworks: ["172.20.0.0/16"] }), [CILIUM]],
  ["error remote-network-invalid", "not a private", hybrid({ remotePodNetworks: ["203.0.113.0/24"] }), [CILIUM]],
  ["warning remote-route-missing", "no route", hybrid({ gatewayId: undefined }), [CILIUM]],
  ["warning hybrid-endpoint-ambiguous", "both endpoints", hybrid({}, { endpoint: {} }), [CILIUM]],
  ["warning hybrid-cni-missing", "NotReady", hybrid({})],
])("%s: %s", (verdict, says, settings, manifests = []) => {
  const found = findings(settings, manifests).map(({ severity, rule, message }) => [`${severity} ${rule}`, message]);
  expect(found).toEqual([[verdict, expect.stringContaining(says)]]);
});
