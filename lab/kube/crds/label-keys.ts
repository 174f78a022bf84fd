// The label keys that a pool may set or require, from the published schema and the user guide's table of labels.

const splitWords = (text: string): string[] => text.split(/\s+/);

const INSTANCE_TRAITS = splitWords(`category family generation size hypervisor cpu cpu-manufacturer memory ebs-bandwidth
  cpu-sustained-clock-speed-mhz capability-flex network-bandwidth local-nvme encryption-in-transit-supported gpu-name
  gpu-manufacturer gpu-count gpu-memory accelerator-name accelerator-manufacturer accelerator-count`);
const NUMA_TRAITS = splitWords("numa-nodes min-cpus-per-numa min-memory-per-numa");

const labelKeysUnder = (domain: string, names: string[], traits: string[] = []): string[] =>
  [...names, ...traits.map((trait) => `instance-${trait}`)].map((name) => `${domain}/${name}`);

/** A label key under one of these domains must be in `listed`, or be under one of the `open` subdomains. */
const RESTRICTED_DOMAINS: Record<string, { listed?: string[]; open?: string[] }> = {
  "kubernetes.io": {
    listed: [
      ...labelKeysUnder("kubernetes.io", ["arch", "os"]),
      ...labelKeysUnder("beta.kubernetes.io", ["arch", "os", "instance-type"]),
      ...labelKeysUnder("topology.kubernetes.io", ["region", "zone"]),
      ...labelKeysUnder("failure-domain.beta.kubernetes.io", ["region", "zone"]),
    ],
    open: ["node.kubernetes.io", "node-restriction.kubernetes.io"],
  },
  "k8s.io": { open: ["kops.k8s.io"] },
  "karpenter.sh": { listed: ["karpenter.sh/capacity-type"] },
  "karpenter.k8s.aws": {
    listed: labelKeysUnder(
      "karpenter.k8s.aws",
      ["ec2nodeclass", "capacity-reservation-interruptible"],
      [...INSTANCE_TRAITS, "tenancy"],
    ),
  },
  "eks.amazonaws.com": {
    listed: labelKeysUnder(
      "eks.amazonaws.com",
      ["nodeclass", "compute-type", "capacity-reservation-interruptible"],
      [...INSTANCE_TRAITS, ...NUMA_TRAITS],
    ),
  },
};

/** Returns the CEL rules for a field that is a label key (`self`), or for a map whose keys are label keys (`each`). */
export function labelKeyRules(target: "self" | "each"): { rule: string; message: string }[] {
  const key = target === "self" ? "self" : "key";
  const isUnderDomainCel = (domain: string): string => `${key}.matches('^[^/]*${domain.replaceAll(".", "[.]")}(/|$)')`;
  return Object.entries(RESTRICTED_DOMAINS).map(([domain, { listed, open = [] }]) => {
    const alternatives = [
      `!${isUnderDomainCel(domain)}`,
      ...open.map(isUnderDomainCel),
      ...(listed ? [`${key} in ${JSON.stringify(listed)}`] : []),
    ];
    const expression = alternatives.join(" || ");
    return {
      rule: target === "self" ? expression : `self.all(key, ${expression})`,
      message: `label domain "${domain}" is restricted`,
    };
  });
}
