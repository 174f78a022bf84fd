// Generated files for the comparisons. Each object differs from its neighbours, as in a real repository.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { stringify } from "yaml";
import { nodeClass, nodePool, object } from "../__tests__/support/builders";

const times = <T>(count: number, make: (index: number) => T): T[] => Array.from({ length: count }, (_, i) => make(i));
const pick = <T>(index: number, ...choices: T[]): T => choices[index % choices.length] as T;
const requirement = (key: string, operator: string, ...values: string[]): object => ({ key, operator, values });

/** Writes the objects as one YAML file, and returns its path. */
export function writeObjects(dir: string, name: string, objects: object[]): string {
  const file = join(dir, name);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, objects.map((each) => stringify(each, { aliasDuplicateObjects: false })).join("---\n"));
  return file;
}

export function generateNodePool(i: number, className: string): object {
  const requirements = [
    requirement("karpenter.sh/capacity-type", "In", ...pick(i, ["on-demand"], ["spot", "on-demand"])),
    requirement("kubernetes.io/arch", "In", pick(i, "amd64", "amd64", "arm64")),
    requirement(
      "eks.amazonaws.com/instance-category",
      "In",
      ...pick(i, ["c"], ["m"], ["r"], ["c", "m"], ["c", "m", "r"]),
    ),
    requirement("eks.amazonaws.com/instance-generation", "Gt", pick(i, "4", "5")),
    requirement("eks.amazonaws.com/instance-cpu", "Lt", String(17 + (i % 97))),
  ];
  const taints = i % 4 === 3 ? [{ key: "dedicated", value: `pool-${i}`, effect: "NoSchedule" }] : undefined;
  const disruption = { consolidateAfter: `${1 + (i % 30)}m`, budgets: [{ nodes: "10%" }] };
  const spec = { disruption, limits: { cpu: 1000 + i }, weight: 1 + (i % 100) };
  return nodePool(`pool-${i}`, className, { requirements, taints, expireAfter: `${100 + (i % 300)}h` }, spec);
}

function generateNodeClass(i: number): object {
  return nodeClass(`class-${i}`, {
    role: `nodes-${i}`,
    subnetSelectorTerms: [{ tags: { "karpenter.sh/discovery": `cluster-${i}` } }],
    securityGroupSelectorTerms: [{ tags: { "aws:eks:cluster-name": `cluster-${i}` } }],
    ephemeralStorage: { size: `${80 + (i % 400)}Gi`, iops: 3000, throughput: 125 },
    tags: { team: `team-${i}` },
  });
}

/** Generates valid objects of the five Auto Mode kinds. Of every ten, five are NodePools and two NodeClasses. */
export function generateAutoModeObjects(count: number): object[] {
  return times(count / 10, (i) => [
    ...times(2, (n) => generateNodeClass(2 * i + n)),
    ...times(5, (n) => generateNodePool(5 * i + n, `class-${2 * i + (n % 2)}`)),
    object("storage.k8s.io/v1", "StorageClass", `disk-${i}`, {
      provisioner: "ebs.csi.eks.amazonaws.com",
      volumeBindingMode: "WaitForFirstConsumer",
      parameters: { type: "gp3", encrypted: "true", iops: String(3000 + i) },
    }),
    object("eks.amazonaws.com/v1", "IngressClassParams", `alb-${i}`, {
      spec: { scheme: pick(i, "internal", "internet-facing"), group: { name: `group-${i}` } },
    }),
    object("networking.k8s.io/v1", "IngressClass", `alb-${i}`, {
      spec: {
        controller: "eks.amazonaws.com/alb",
        parameters: { apiGroup: "eks.amazonaws.com", kind: "IngressClassParams", name: `alb-${i}` },
      },
    }),
  ]).flat();
}

/** Generates Deployments, StatefulSets and Jobs, no two with the same requests. One in twenty fits no pool. */
export function generateWorkloads(count: number, pools: number): object[] {
  return times(count, (i) => {
    const labels = { app: `app-${i}` };
    const requests = { cpu: i % 20 === 19 ? "900" : `${100 + (i % 3001)}m`, memory: `${128 + i}Mi` };
    const chosen = `pool-${i % pools}`;
    const generation = requirement("eks.amazonaws.com/instance-generation", "Gt", "5");
    const placement = pick<object>(
      Math.floor(i / pools),
      {},
      { nodeSelector: { workload: chosen }, tolerations: [{ key: "dedicated", value: chosen, effect: "NoSchedule" }] },
      { nodeSelector: { "kubernetes.io/arch": "arm64" } },
      {
        affinity: {
          nodeAffinity: {
            requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchExpressions: [generation] }] },
          },
        },
      },
    );
    const spec = { containers: [{ name: "app", image: `app:${i}`, resources: { requests } }], ...placement };
    const kind = pick(i, "Deployment", "Deployment", "StatefulSet", "Job");
    return kind === "Job"
      ? object("batch/v1", kind, labels.app, { spec: { template: { spec: { ...spec, restartPolicy: "Never" } } } })
      : object("apps/v1", kind, labels.app, {
          spec: { replicas: 1 + (i % 3), selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
        });
  });
}

/** Writes a project with this many NodePools, and no built-in ones. Returns the path of its config. */
export function writeProject(dir: string, pools: number): string {
  writeObjects(dir, "manifests/pools.yaml", [
    nodeClass("general"),
    ...times(pools, (i) => generateNodePool(i, "general")),
  ]);
  const config = { name: "bench", region: "ap-northeast-1", version: "1.36", autoMode: { builtInPools: [] } };
  return writeObjects(dir, "eks.yaml", [config]);
}
