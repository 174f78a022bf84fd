// One cluster, taken through Auto Mode's life. Each test goes on from where the last one ended.
import { type AutoModeCluster, createCluster } from "../support/auto-mode-cluster";
import { type Lab, startLab, until } from "../support/lab";

let lab: Lab;
let cluster: AutoModeCluster;

beforeAll(async () => {
  lab = await startLab();
  cluster = await createCluster(lab);
});
afterAll(() => lab?.stop());

const nodeClass = (spec = {}, name = "general") => ({
  apiVersion: "eks.amazonaws.com/v1",
  kind: "NodeClass",
  metadata: { name },
  spec: {
    role: "custom-nodes",
    subnetSelectorTerms: [{ tags: { tier: "nodes" } }],
    securityGroupSelectorTerms: [{ name: "eks-cluster-sg-*" }],
    ...spec,
  },
});

const nodePool = (node = {}, spec = {}, labels: object = { workload: "general" }) => ({
  apiVersion: "karpenter.sh/v1",
  kind: "NodePool",
  metadata: { name: "general" },
  spec: {
    template: {
      metadata: { labels },
      spec: {
        nodeClassRef: { group: "eks.amazonaws.com", kind: "NodeClass", name: "general" },
        requirements: [{ key: "eks.amazonaws.com/instance-family", operator: "In", values: ["m5"] }],
        ...node,
      },
    },
    ...spec,
  },
});

const app = { app: "web" };
const containers = [{ name: "app", image: "app", resources: { requests: { cpu: "500m" } } }];
const web = {
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name: "web" },
  spec: {
    replicas: 2,
    selector: { matchLabels: app },
    template: { metadata: { labels: app }, spec: { containers, nodeSelector: { workload: "general" } } },
  },
};

async function kubectl(command: string, input?: object) {
  const result = await cluster.kubectl(command.split(" "), input);
  if (result.failed) throw new Error(result.all);
  return result.stdout;
}
const apply = (object: object) => kubectl("apply -f -", object);
const get = async (what: string) => JSON.parse(await kubectl(`get ${what} -o json`));
const words = async (what: string, path: string) =>
  (await kubectl(`get ${what} -o jsonpath={.items[*]${path}}`)).split(" ").filter(Boolean);
const names = (what: string) => words(what, ".metadata.name");
const readyPods = async () => (await get("deployment web")).status.readyReplicas;

const condition = (object: string, type: string, reason: string) =>
  until(`${type} of ${object} to be ${reason}`, async () =>
    (await get(object)).status.conditions.find(
      (each: Record<string, string>) => each.type === type && each.reason === reason,
    ),
  );

test("the CRDs come with Auto Mode, and no class or pool without a built-in pool", async () => {
  expect(await names("crds")).toEqual([]);
  await cluster.setAutoMode(true);
  expect(await names("crds")).toHaveLength(4);
  expect(await names("nodepools,nodeclasses,nodeclaims,ingressclassparams")).toEqual([]);
});

const requiring = (key: string, operator = "Exists") => nodePool({ requirements: [{ key, operator }] });

test.each([
  ["exactly one of role, instanceProfile", nodeClass({ role: undefined })],
  ["a term needs id or tags", nodeClass({ subnetSelectorTerms: [{}] })],
  ["is restricted", nodeClass({ tags: { "karpenter.sh/nodepool": "mine" } })],
  ["unknown field", nodeClass({ amiFamily: "AL2023" })],
  ["may not exceed 21 days", nodePool({ expireAfter: "481h" })],
  ["may not exceed 21 days", nodePool({ expireAfter: "480h", terminationGracePeriod: "48h" })],
  ["may not be set to Never", nodePool({ expireAfter: "Never" })],
  ['"eks.amazonaws.com" is restricted', requiring("eks.amazonaws.com/instance-colour")],
  ['"kubernetes.io" is restricted', nodePool({}, {}, { "node-role.kubernetes.io/worker": "" })],
  ["needs a value", requiring("team", "In")],
  ["takes no weight", nodePool({}, { replicas: 1, weight: 1 })],
])("the API server refuses with: %s", async (message, object) => {
  await expect(kubectl("create --dry-run=server -f -", object)).rejects.toThrow(message);
});

test("a Service gets its load balancer once its subnets are fixed, and takes it along when it goes", async () => {
  const service = (subnets: string) => ({
    apiVersion: "v1",
    kind: "Service",
    metadata: { name: "web", annotations: { "service.beta.kubernetes.io/aws-load-balancer-subnets": subnets } },
    spec: { type: "LoadBalancer", ports: [{ port: 80 }] },
  });
  await apply(service("subnet-gone"));
  await until("the controller to take it up", async () => (await get("service web")).metadata.finalizers);
  await apply(service(cluster.subnetIds.join()));
  await until("an address", async () => (await get("service web")).status.loadBalancer.ingress);
  expect(await cluster.networkInterfaces()).toHaveLength(2);
  await kubectl("delete service web");
  expect(await cluster.networkInterfaces()).toEqual([]);
});

test("a pool without its class says so, and is respelt", async () => {
  await apply(nodePool({ expireAfter: "480h", terminationGracePeriod: "24h" }, { limits: { cpu: 1000, nodes: 100 } }));
  await apply(web);
  expect(await condition("nodepool general", "NodeClassReady", "NodeClassNotFound")).toMatchObject({
    status: "False",
    message: "NodeClass not found on cluster",
  });
  expect((await get("nodepool general")).spec).toMatchObject({
    limits: { cpu: "1k", nodes: 100 },
    template: { spec: { expireAfter: "480h", terminationGracePeriod: "24h0m0s" } },
  });
});

test("a class with no subnets and no access entry launches nothing", async () => {
  await apply(nodeClass());
  await condition("nodeclass general", "SubnetsReady", "SubnetsNotFound");
  await cluster.ec2.createTags({ Resources: cluster.subnetIds, Tags: [{ Key: "tier", Value: "nodes" }] });
  await condition("nodeclass general", "SubnetsReady", "SubnetsReady");
  await condition("nodeclass general", "InstanceProfileReady", "UnauthorizedNodeRole");
  await condition("nodepool general", "NodeClassReady", "UnhealthyDependents");
  expect(await words("pods", ".status.phase")).toEqual(["Pending", "Pending"]);
  expect(await names("nodes")).toEqual([]);
});

test("with the entry, both pods run on one node, which holds a network interface", async () => {
  await cluster.admitCustomRole();
  await until("two Ready pods", async () => (await readyPods()) === 2);
  const { items: nodes } = await get("nodes");
  expect(nodes).toHaveLength(1);
  expect(nodes[0].metadata.labels).toMatchObject({
    workload: "general",
    "karpenter.sh/nodepool": "general",
    "node.kubernetes.io/instance-type": "m5.large",
    "eks.amazonaws.com/compute-type": "auto",
  });
  const [held, ...others] = await cluster.networkInterfaces();
  expect(others).toEqual([]);
  expect(held?.Groups?.map(({ GroupName }) => GroupName)).toEqual([expect.stringMatching(/^eks-cluster-sg-/)]);
});

test("a changed class replaces the node, within the pods' disruption budget", async () => {
  const [old] = await names("nodes");
  await kubectl("create poddisruptionbudget web --selector=app=web --min-available=1");
  await apply(nodeClass({ ephemeralStorage: { size: "100Gi" } }));
  const seen: number[] = [];
  await until("the old node to go", async () => {
    seen.push((await readyPods()) ?? 0);
    return !(await names("nodes")).includes(old ?? "");
  });
  expect(Math.min(...seen)).toBeGreaterThanOrEqual(1);
  await until("two Ready pods", async () => (await readyPods()) === 2);
  expect(await words("nodes", ".status.capacity.ephemeral-storage")).toEqual(["100Gi"]);
});

test("a Job completes, and its node goes once it is empty", async () => {
  const [first] = await names("nodes");
  const spec = { restartPolicy: "Never", containers: [{ ...containers[0], resources: { requests: { cpu: "3" } } }] };
  await apply({ apiVersion: "batch/v1", kind: "Job", metadata: { name: "once" }, spec: { template: { spec } } });
  await until("the Job to succeed", async () => (await get("job once")).status.succeeded);
  await until("one node", async () => (await names("nodes")).length === 1);
  expect(await names("nodes")).toEqual([first]);
});

test("deleting the pool drains its node as the budget allows, and the class waits for that", async () => {
  await kubectl("delete nodepool/general nodeclass/general --wait=false");
  await until("one pod to be evicted", async () => (await readyPods()) === 1);
  expect(await words("nodes", ".spec.unschedulable")).toEqual(["true"]);
  expect(await names("nodeclasses")).toEqual(["general"]);

  await kubectl("delete poddisruptionbudget web");
  await until("the class to go", async () => (await names("nodeclasses")).length === 0);
  expect(await names("nodes,nodeclaims")).toEqual([]);
  expect(await cluster.networkInterfaces()).toEqual([]);
});

test("a built-in pool brings the default class, and goes with its node when Auto Mode is turned off", async () => {
  await cluster.setAutoMode(true, ["general-purpose"]);
  expect(await names("nodepools,nodeclasses")).toEqual(["general-purpose", "default"]);
  await kubectl("create deployment plain --image=app");
  await until("a Ready pod", async () => (await get("deployment plain")).status.readyReplicas);

  await cluster.setAutoMode(false);
  await until("all to go", async () => (await names("nodes,nodepools,nodeclasses")).length === 0);
  expect(await cluster.networkInterfaces()).toEqual([]);
});

test("deleting the cluster gives back its nodes' network interfaces", async () => {
  await cluster.setAutoMode(true, ["general-purpose"]);
  await until("a Ready pod", async () => (await get("deployment plain")).status.readyReplicas);
  expect(await cluster.networkInterfaces()).toHaveLength(1);
  await cluster.delete();
  expect(await cluster.networkInterfaces()).toEqual([]);
});
