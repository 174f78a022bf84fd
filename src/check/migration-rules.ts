import type { Rule } from "./rule";

/**
 * The rules of the preflight of `ekstack migrate`. They check the live cluster, so their code is in
 * src/commands/migrate/preflight. They are listed here because the config's waivers may name them.
 */
export const MIGRATION_RULES = [
  ["migrate-no-fit", "error", "A workload would stay Pending without its node group."],
  ["migrate-fit-unknown", "warning", "It is not certain that a workload can run without its node group."],
  ["migrate-daemon-set", "warning", "A DaemonSet of the old nodes would not run on Auto Mode nodes."],
  ["migrate-volume", "error", "A volume of the EBS add-on's driver never attaches to an Auto Mode node."],
  ["migrate-storage-class", "warning", "A StorageClass of the EBS add-on's driver provisions no volume for Auto Mode."],
  ["migrate-load-balancer", "error", "Auto Mode does not take over a load balancer that another controller created."],
  ["migrate-node-role", "error", "A pod can use permissions of its node's role, which Auto Mode nodes do not have."],
  ["migrate-metadata", "error", "A pod calls instance metadata, which Auto Mode blocks for pods."],
  [
    "migrate-kube-dns",
    "warning",
    "Something refers to the `kube-dns` Service or its pods, which are deleted with CoreDNS.",
  ],
  ["migrate-dns-settings", "error", "Auto Mode nodes have their own DNS, which does not read your Corefile."],
  ["migrate-cni-settings", "warning", "Network policy and custom networking are configured differently in Auto Mode."],
  ["migrate-budget", "error", "A disruption budget allows no eviction, even when all its pods are healthy."],
  ["migrate-bare-pod", "error", "A pod without a controller is not recreated after its eviction."],
  ["migrate-local-data", "error", "Data on a node's own disk is deleted with the node. `emptyDir` only warns."],
  ["migrate-not-ready", "warning", "A workload that is not Ready now will stop the move."],
  ["migrate-addon-version", "error", "An add-on is older than Auto Mode allows."],
  ["migrate-authentication-mode", "error", "Auto Mode needs access entries."],
  ["migrate-karpenter", "error", "A Karpenter of your own would launch nodes for the evicted pods."],
  ["migrate-cluster-autoscaler", "error", "Cluster Autoscaler would grow the old groups for the evicted pods."],
  ["migrate-other-nodes", "warning", "Nodes that the config does not create still need the old add-ons."],
] as const satisfies readonly [id: string, severity: Rule["severity"], about: string][];

export type MigrationRule = (typeof MIGRATION_RULES)[number][0];
