import fc from "fast-check";
import { isRecord, type KeyPath, formatKeyPath, valueAt } from "../../../src/data/values";
import { VALID } from "./valid";

const words = (text: string) => text.split(/\s+/);

const LABEL_KEYS = words(`kubernetes.io/hostname kubernetes.io/os kubernetes.io/role karpenter.sh/nodepool
  karpenter.sh/mine karpenter.k8s.aws/instance-cpu karpenter.k8s.aws/mine karpenter.k8s.aws/instance-tenancy
  eks.amazonaws.com/instance-cpus eks.amazonaws.com/compute-type eks.amazonaws.com/instance-numa-nodes k8s.io/mine
  kops.k8s.io/group node-restriction.kubernetes.io/team node.kubernetes.io/instance-type topology.k8s.aws/zone-id
  topology.kubernetes.io/zone example.com/a/b Example.com/a`);
const DURATIONS = words(
  "0s 30s 90m 1h30m 24h 168h 169h 480h 481h 492h 493h 504h 720h 21d 1.5h 8h0m0s Never never 5min",
);

/** Values at and around the bounds of the field with this name. */
const NEAR_BOUNDS: Record<string, unknown[]> = {
  key: LABEL_KEYS,
  operator: words("In NotIn Exists DoesNotExist Gt Lt Gte in Equal"),
  values: [[], ["4"], ["-1"], ["4", "8"], ["x"], [4], ["1.5"]],
  minValues: [0, 1, 3, 4, 50, 51],
  ...Object.fromEntries(
    words("expireAfter terminationGracePeriod consolidateAfter duration").map((key) => [key, DURATIONS]),
  ),
  consolidationPolicy: words("WhenEmptyOrUnderutilized WhenUnderutilized Balanced"),
  nodes: ["0%", "100%", "101%", "5", 5, "-1"],
  schedule: ["@daily", "@often", "* * * *", "* * * * * *"],
  effect: words("NoExecute PreferNoSchedule NO_SCHEDULE"),
  weight: [0, 1, 100, 101],
  cpu: [0.5, "500m", "1k", "1K", "1e3", "8 cores"],
  memory: ["1Ti", "1TB", "1.5Gi", "64gi"],
  size: words("1Gi 0Gi 59000Gi 59001Gi 64000G 64001G 19Ti 58Ti 59Ti 64T 65T 1.5Ti 80GB 81920Mi"),
  iops: [2999, 3000, 16000, 16001],
  throughput: [124, 125, 1000, 1001],
  port: [0, 1, 65535, 65536],
  id: words("subnet-1 sg-1 subnet-EXAMPLE sg-EXAMPLE"),
  kind: words("EC2NodeClass NodeClass nodeclass"),
  group: words("karpenter.k8s.aws eks.amazonaws.com/v1"),
  name: words("default system a.b Upper under_score"),
};

const ANY = [null, "", "text", "two words", "-dash", "10", "x".repeat(64), "x".repeat(65), "x".repeat(320)];
const ANY_OTHER = [0, 7, -1, 2.5, true, [], ["text"], {}, { key: "text" }];

/** Keys to add to a mapping, each with a value that would suit it. */
const ADDED: [string, unknown][] = [
  ["flavour", "mint"],
  ["", "empty key"],
  ["id", "sg-1"],
  ["name", "nodes"],
  ["tags", { a: "b" }],
  ["schedule", "@daily"],
  ["duration", "1h"],
  ["minValues", 2],
  ["weight", 5],
  ["namespace", "shop"],
  ["scope", "Namespace"],
  ["kubernetes.io/cluster/demo", "owned"],
  ["karpenter.sh/nodepool", "general"],
  ["eks.amazonaws.com/nodeclass", "general"],
  ["kubernetes.io/role", "worker"],
  ["advancedNetworking", { associatePublicIPAddress: false }],
  ["targetType", "ip"],
];

export function pathsIn(value: unknown, path: KeyPath = []): KeyPath[] {
  const entries = Array.isArray(value) ? [...value.entries()] : isRecord(value) ? Object.entries(value) : [];
  return entries.flatMap(([key, item]) => [[...path, key], ...pathsIn(item, [...path, key])]);
}

export interface Mutation {
  kind: string;
  title: string;
  object: object;
}

type Parent = Record<PropertyKey, unknown>;
type Edit = [title: string, apply: (parent: Parent) => void];

function editsAt(key: PropertyKey, value: unknown): Edit[][] {
  const set = (to: unknown): Edit => [`= ${JSON.stringify(to).slice(0, 70)}`, (parent) => (parent[key] = to)];
  const remove = (parent: Parent) =>
    Array.isArray(parent) ? parent.splice(Number(key), 1) : Reflect.deleteProperty(parent, key);
  const rename = (to: string): Edit => [`renamed ${to}`, (parent) => remove(Object.assign(parent, { [to]: value }))];
  const repeat = (count: number): Edit => [
    `× ${count}`,
    (parent) => (parent[key] = Array(count).fill(valueAt(value, [0]))),
  ];
  const widen = (count: number) => set(Object.fromEntries(Array.from({ length: count }, (_, i) => [`k${i}`, "v"])));
  const bounds = (NEAR_BOUNDS[String(key)] ?? []).map(set);
  const groups: (Edit[] | false)[] = [
    [["removed", remove]],
    ANY.map(set),
    ANY_OTHER.map(set),
    bounds,
    bounds,
    bounds,
    typeof key === "string" && [key.slice(0, -1), `${key}s`, key.toUpperCase()].map(rename),
    typeof value === "string" && [value.toLowerCase(), value.toUpperCase(), value.slice(0, -1), `${value} `].map(set),
    Array.isArray(value) && [2, 30, 31, 50, 51, 100, 101].map(repeat),
    isRecord(value) &&
      ADDED.map(([name, item]) => [`+ ${name}`, (parent) => (parent[key] = { ...value, [name]: item })]),
    (key === "tags" || key === "labels") && [20, 21, 100, 101].map(widen),
  ];
  return groups.filter((group): group is Edit[] => Boolean(group && group.length));
}

/** Distinct objects, each one edit away from a valid one. The API version and kind are left alone. */
export function mutations(count: number, seed: number): Mutation[] {
  const sites = VALID.flatMap((valid) => pathsIn(valid).map((path) => ({ valid, path }))).filter(
    ({ path }) => path[0] !== "apiVersion" && path[0] !== "kind",
  );
  const one = fc.constantFrom(...sites).chain(({ valid, path }) =>
    fc
      .constantFrom(...editsAt(path.at(-1) ?? "", valueAt(valid, path)))
      .chain((group) => fc.constantFrom(...group))
      .map(([title, apply]): Mutation => {
        const object = JSON.parse(JSON.stringify(valid));
        apply(valueAt(object, path.slice(0, -1)) as Parent);
        return {
          kind: valid.kind,
          title: `${valid.kind}/${valid.metadata.name} ${formatKeyPath(path)} ${title}`,
          object,
        };
      }),
  );
  const unchanged = new Set(VALID.map((valid) => JSON.stringify(valid)));
  const drawn = fc.sample(one, { seed, numRuns: count * 4, unbiased: true });
  const distinct = new Map(drawn.map((each) => [JSON.stringify(each.object), each]));
  return [...distinct].flatMap(([text, each]) => (unchanged.has(text) ? [] : each)).slice(0, count);
}
