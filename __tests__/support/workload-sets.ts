// Workloads of different shapes for the starter's class, each with the requirements of its pool.
import { nodePool, object, workloadSpec } from "./builders";
import { ARCH, HOSTNAME, is, trait, ZONE } from "./fit";

const app = (name: string, replicas: number, cpu: string, memory: string, spec: object = {}, kind = "Deployment") =>
  object("apps/v1", kind, name, {
    spec: workloadSpec(
      name,
      { containers: [{ name, image: name, resources: { requests: { cpu, memory } } }], ...spec },
      kind === "Deployment" ? { replicas } : {},
    ),
  });
const own = (name: string) => ({ matchLabels: { app: name } });
const apart = (name: string) => ({
  affinity: {
    podAntiAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: HOSTNAME, labelSelector: own(name) }],
    },
  },
});
const spread = (name: string) => ({
  topologySpreadConstraints: [
    { maxSkew: 1, topologyKey: ZONE, whenUnsatisfiable: "DoNotSchedule", labelSelector: own(name) },
  ],
});
const bought = (...types: string[]) => is("karpenter.sh/capacity-type", ...types);
const CURRENT = [is(trait("category"), "c", "m", "r"), { key: trait("generation"), operator: "Gt", values: ["4"] }];
const X86 = [...CURRENT, bought("on-demand"), is(ARCH, "amd64")];

const SETS: Record<string, [requirements: object[], ...workloads: object[]]> = {
  "one small pod": [X86, app("a", 1, "250m", "256Mi")],
  "ten alike": [X86, app("a", 10, "500m", "512Mi")],
  "hungry for memory": [X86, app("a", 4, "250m", "6Gi")],
  "three sizes": [X86, app("a", 2, "2", "4Gi"), app("b", 6, "500m", "1Gi"), app("c", 12, "50m", "64Mi")],
  "one to a node": [X86, app("a", 3, "500m", "1Gi", apart("a")), app("b", 2, "100m", "128Mi")],
  "spread over the zones": [X86, app("a", 6, "1", "1Gi", spread("a"))],
  "beside a DaemonSet": [X86, app("agent", 1, "500m", "512Mi", {}, "DaemonSet"), app("a", 3, "500m", "512Mi")],
  "on small nodes": [[...X86, is(trait("cpu"), "2", "4")], app("a", 14, "1", "1Gi")],
  "both architectures": [
    [...CURRENT, bought("on-demand")],
    app("a", 4, "1", "2Gi"),
    app("b", 2, "2", "1Gi", { nodeSelector: { [ARCH]: "amd64" } }),
  ],
  "spot and on demand": [
    [...CURRENT, bought("spot", "on-demand")],
    // Unpinned, these could take the other's node if that came up first. The lab would not consolidate afterwards.
    app("a", 5, "1", "2Gi", { nodeSelector: { "karpenter.sh/capacity-type": "spot" } }),
    app("b", 2, "500m", "2Gi", { nodeSelector: { "karpenter.sh/capacity-type": "on-demand" } }),
  ],
};

export const WORKLOAD_SETS = Object.entries(SETS).map(([title, [requirements, ...workloads]]) => ({
  title,
  pool: nodePool("own", "general", { requirements }),
  workloads,
}));
