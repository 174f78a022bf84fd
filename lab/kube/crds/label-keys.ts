// The label keys that a pool may set or require, from the published schema and the user guide's table of labels.

const words = (text: string): string[] => text.split(/\s+/);

const OF_INSTANCES = words(`category family generation size hypervisor cpu cpu-manufacturer memory ebs-bandwidth
  cpu-sustained-clock-speed-mhz capability-flex network-bandwidth local-nvme encryption-in-transit-supported gpu-name
  gpu-manufacturer gpu-count gpu-memory accelerator-name accelerator-manufacturer accelerator-count`);
const OF_NUMA = words("numa-nodes min-cpus-per-numa min-memory-per-numa");

const under = (domain: string, names: string[], traits: string[] = []): string[] =>
  [...names, ...traits.map((trait) => `instance-${trait}`)].map((name) => `${domain}/${name}`);

/** A label key under one of these domains must be in `listed`, or be under one of the `open` subdomains. */
const RESTRICTED: Record<string, { listed?: string[]; open?: string[] }> = {
  "kubernetes.io": {
    listed: [
      ...under("kubernetes.io", ["arch", "os"]),
      ...under("beta.kubernetes.io", ["arch", "os", "instance-type"]),
      ...under("topology.kubernetes.io", ["region", "zone"]),
      ...under("failure-domain.beta.kubernetes.io", ["region", "zone"]),
    ],
    open: ["node.kubernetes.io", "node-restriction.kubernetes.io"],
  },
  "k8s.io": { open: ["kops.k8s.io"] },
  "karpenter.sh": { listed: ["karpenter.sh/capacity-type"] },
  "karpenter.k8s.aws": {
    listed: under(
      "karpenter.k8s.aws",
      ["ec2nodeclass", "capacity-reservation-interruptible"],
      [...OF_INSTANCES, "tenancy"],
    ),
  },
  "eks.amazonaws.com": {
    listed: under(
      "eks.amazonaws.com",
      ["nodeclass", "compute-type", "capacity-reservation-interruptible"],
      [...OF_INSTANCES, ...OF_NUMA],
    ),
  },
};

/** Returns the CEL rules for a field that is a label key (`self`), or for a map whose keys are label keys (`each`). */
export function labelKeyRules(of: "self" | "each"): { rule: string; message: string }[] {
  const key = of === "self" ? "self" : "key";
  const isUnder = (domain: string): string => `${key}.matches('^[^/]*${domain.replaceAll(".", "[.]")}(/|$)')`;
  return Object.entries(RESTRICTED).map(([domain, { listed, open = [] }]) => {
    const ways = [
      `!${isUnder(domain)}`,
      ...open.map(isUnder),
      ...(listed ? [`${key} in ${JSON.stringify(listed)}`] : []),
    ];
    const test = ways.join(" || ");
    return { rule: of === "self" ? test : `self.all(key, ${test})`, message: `label domain "${domain}" is restricted` };
  });
}
