// The same clusters, as arguments of terraform-aws-eks 21 and as ekstack's config.
import { omit } from "es-toolkit/object/omit";

const SIZE = { min_size: 0, desired_size: 0, max_size: 1 };
const size = { min: 0, desired: 0, max: 1 };
const ADDONS = { "vpc-cni": { before_compute: true }, "kube-proxy": { before_compute: true }, coredns: {} };
const MANAGED = { ...SIZE, instance_types: ["m6i.large"] };
const SELF_MANAGED = { ...SIZE, instance_type: "m6i.large" };
const managed = { size, instanceTypes: ["m6i.large"] };
const selfManaged = { ...managed, type: "selfManaged" };

export const EQUIVALENT_SETTINGS = {
  "Auto Mode, node groups, Fargate and EFA": {
    vpc: {},
    module: {
      compute_config: { enabled: true, node_pools: ["general-purpose"] },
      addons: ADDONS,
      eks_managed_node_groups: {
        linux: MANAGED,
        rocket: { ...MANAGED, ami_type: "BOTTLEROCKET_x86_64" },
        fabric: {
          ...SIZE,
          ami_type: "AL2023_x86_64_NVIDIA",
          instance_types: ["p5.48xlarge"],
          enable_efa_support: true,
          subnet_ids: ["${module.vpc.private_subnets[0]}"],
        },
      },
      self_managed_node_groups: {
        ownlinux: SELF_MANAGED,
        ownrocket: { ...SELF_MANAGED, ami_type: "BOTTLEROCKET_x86_64" },
      },
      fargate_profiles: { jobs: { selectors: [{ namespace: "jobs" }] } },
    },
    config: {
      autoMode: { builtInPools: ["general-purpose"] },
      nodeGroups: {
        linux: managed,
        rocket: { ...managed, os: "bottlerocket" },
        fabric: { size, instanceTypes: ["p5.48xlarge"], efa: true, placementGroup: true, zones: ["ap-northeast-1a"] },
        ownlinux: selfManaged,
        ownrocket: { ...selfManaged, os: "bottlerocket" },
      },
      fargateProfiles: { jobs: { selectors: [{ namespace: "jobs" }] } },
    },
  },
  IPv6: {
    vpc: {
      enable_ipv6: true,
      public_subnet_ipv6_prefixes: [0, 1, 2],
      private_subnet_ipv6_prefixes: [3, 4, 5],
      public_subnet_assign_ipv6_address_on_creation: true,
      private_subnet_assign_ipv6_address_on_creation: true,
    },
    module: {
      ip_family: "ipv6",
      create_cni_ipv6_iam_policy: true,
      // CoreDNS would wait for a node.
      addons: omit(ADDONS, ["coredns"]),
      eks_managed_node_groups: { linux: MANAGED },
      self_managed_node_groups: {
        ownlinux: SELF_MANAGED,
        ownrocket: { ...SELF_MANAGED, ami_type: "BOTTLEROCKET_x86_64" },
      },
    },
    config: {
      ipFamily: "ipv6",
      autoMode: false,
      addons: { coredns: false },
      nodeGroups: { linux: managed, ownlinux: selfManaged, ownrocket: { ...selfManaged, os: "bottlerocket" } },
    },
  },
};

/** What a resource belongs to, by the name that either tool gives it. */
export const SUBJECTS = {
  ...Object.fromEntries(["ownlinux", "ownrocket", "linux", "rocket"].map((key) => [key, new RegExp(key)])),
  fabric: /fabric|efa/,
  fargate: /jobs|fargate/,
  "built-in pools": /eks-auto|builtin|built-in/,
  "custom pools": /-nodes/,
  cluster: /-cluster/,
  ...Object.fromEntries(["vpc-cni", "kube-proxy", "coredns"].map((key) => [key, new RegExp(key)])),
};
