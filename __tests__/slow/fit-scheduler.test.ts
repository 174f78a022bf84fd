// `fit` against the real kube-scheduler. The test makes the nodes, with the labels that the lab's own launch code gives
// them, and Auto Mode stays off: whether a pod is bound is the scheduler's decision alone.
import { Agent, request } from "undici";
import type { DaemonSet, Pod } from "../../lab/kube/control/objects";
import { nodeRequirementSets } from "../../lab/kube/launch/constraints";
import { type Offering, offeringsAt, launchSitesOf } from "../../lab/kube/launch/offerings";
import { parseQuantities, isWithinLimits } from "../../lab/kube/launch/resources";
import { buildNodeObject } from "../../lab/kube/nodes/node-object";
import type { Taint } from "../../src/eks/kubernetes/requirements";
import type { Verdict } from "../../src/fit/fit";
import { createCluster } from "../support/auto-mode-cluster";
import { daemonSet, fitPair, type Pair, REGION, seededPairs } from "../support/fit-pairs";
import { type Lab, startLab, until } from "../support/lab";

const NODES = "/api/v1/nodes";
const PODS = "/api/v1/namespaces/default/pods";
const DAEMON_SETS = "/apis/apps/v1/namespaces/default/daemonsets";

/** No kubelet reports for these nodes, so every pod overlooks that. */
const UNREADY = ["not-ready", "unreachable"].map((state) => ({
  key: `node.kubernetes.io/${state}`,
  operator: "Exists",
}));
const patient = <T extends { tolerations?: object[] }>(spec: T) => ({
  ...spec,
  tolerations: [...(spec.tolerations ?? []), ...UNREADY],
});

let lab: Lab;
let dispatcher: Agent;
let api: <T>(method: string, path: string, body?: object) => Promise<T>;

beforeAll(async () => {
  lab = await startLab();
  const { kubectl } = await createCluster(lab);
  // An EKS token would cost a call to the lab's STS for each of the many requests, and expires in 15 minutes.
  const admin = ["--clusterrole=cluster-admin", "--serviceaccount=default:default"];
  const [{ stdout: token }, described] = await Promise.all([
    kubectl(["create", "token", "default", "--duration=2h"]),
    lab.run("aws", ["eks", "describe-cluster", "--name", "sim", "--region", REGION, "--output=json"]),
    kubectl(["create", "clusterrolebinding", "test", ...admin]),
  ]);
  const { cluster } = JSON.parse(described.stdout);
  dispatcher = new Agent({ connections: 8, connect: { ca: Buffer.from(cluster.certificateAuthority.data, "base64") } });
  api = async (method, path, body) => {
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
    const options = { method: method as "GET", headers, body: body && JSON.stringify(body), dispatcher };
    const response = await request(cluster.endpoint + path, options);
    const text = await response.body.text();
    if (response.statusCode >= 300) throw new Error(`${method} ${path}: ${text}`);
    return JSON.parse(text);
  };
});
afterAll(async () => {
  await dispatcher?.close();
  await lab?.stop();
});

const list = async <T>(path: string) => (await api<{ items: T[] }>("GET", path)).items;

interface Claim extends Pick<Verdict, "verdict" | "instanceType"> {
  pair: Pair;
}

/** The type that was named, or else the largest of each family, in every zone and capacity type of the pool. */
function offered({ pair, verdict, instanceType }: Claim): Offering[] {
  const all = new Map<string, Offering>();
  // Where the pod caps the size, the pool's largest would prove nothing: the largest under the cap is offered too.
  for (const wanted of [[], ...nodeRequirementSets(pair.pod.spec)]) {
    for (const site of launchSitesOf(pair, REGION, wanted, () => 0)) {
      const possible = offeringsAt(site, wanted)
        .filter(({ capacity }) => isWithinLimits(capacity, parseQuantities(pair.pool.spec.limits)))
        .filter(({ type }) => verdict !== "fits" || type.name === instanceType);
      const largest = new Map(possible.map((each) => [each.type.name.split(".")[0], each]));
      for (const each of largest.values()) all.set(JSON.stringify(each.labels), each);
    }
  }
  return [...all.values()];
}

function addNode(name: string, offering: Omit<Offering, "type">, taints: readonly Taint[] = []) {
  const machine = { providerId: name, subnetId: "", securityGroupIds: [], kubeletVersion: "v1.36.0", osImage: "none" };
  return api("POST", NODES, buildNodeObject({ ...machine, ...offering, name, taints }, "10.0.0.1"));
}

function addDaemonSet({ metadata, spec }: DaemonSet) {
  return api("POST", DAEMON_SETS, daemonSet(metadata.name, patient({ ...spec.template.spec })));
}

/** Returns once the scheduler and the DaemonSet controller, which hear of nodes in order, have heard of all. */
async function nodesSeen(name: string) {
  const room = { pods: 1 };
  await addNode(name, { labels: { pair: name }, capacity: room, allocatable: room });
  const spec = { nodeSelector: { pair: name }, containers: [{ name: "last", image: "app" }] };
  await addDaemonSet(daemonSet(name, spec));
  await until(
    "a pod on the last node",
    async () => (await list(`${PODS}?fieldSelector=spec.nodeName=${name}`)).length,
    600,
  );
}

async function daemonsRun() {
  type Status = { observedGeneration?: number; desiredNumberScheduled: number };
  const sets = await list<{ status: Status }>(DAEMON_SETS);
  if (!sets.every(({ status }) => status.observedGeneration)) return false;
  const bound = await list(`${PODS}?labelSelector=daemon&fieldSelector=spec.nodeName!=`);
  return bound.length === sets.reduce((sum, { status }) => sum + status.desiredNumberScheduled, 0);
}

async function decidedPods() {
  const pods = await list<Pod>(`${PODS}?labelSelector=!daemon`);
  const isRefused = ({ status }: Pod) => status?.conditions?.some(({ reason }) => reason === "Unschedulable");
  return pods.every((pod) => pod.spec.nodeName || isRefused(pod)) ? pods : undefined;
}

/** The claims that the scheduler contradicts. */
async function contradicted(claims: Claim[]): Promise<Claim[]> {
  const pairs = claims.map(({ pair }) => pair);
  for (const claim of claims) {
    const { name, pool } = claim.pair;
    await Promise.all(
      offered(claim).map((each, index) => addNode(`${name}-${index}`, each, pool.spec.template.spec.taints)),
    );
  }
  await nodesSeen(`after-${pairs[0]?.name}`);
  await Promise.all(pairs.flatMap(({ daemonSets }) => daemonSets.map(addDaemonSet)));
  await until("the DaemonSets' pods", daemonsRun, 600);
  await Promise.all(pairs.map(({ pod }) => api("POST", PODS, { ...pod, spec: patient(pod.spec) })));

  const pods = await until("the scheduler's decisions", decidedPods, 600);
  const bound = new Set(pods.filter(({ spec }) => spec.nodeName).map(({ metadata }) => metadata.name));
  return claims.filter(({ pair, verdict }) => bound.has(pair.name) !== (verdict === "fits"));
}

const isJudged = ({ verdict }: Claim) => verdict !== "unknown";

test("the scheduler binds each pod that fits to the type named, and no pending pod to the largest types", async () => {
  const pairs = seededPairs(260, 4);
  const claims = pairs.map((pair) => ({ pair, ...fitPair(pair) })).filter(isJudged);
  const count = (verdict: string) => claims.filter((claim) => claim.verdict === verdict).length;
  const tried = claims.filter((claim) => claim.verdict === "pending" && offered(claim).length > 0).length;
  process.stderr.write(
    `${pairs.length} pairs: ${count("fits")} fit, ${count("pending")} pending (${tried} with nodes on offer)\n`,
  );
  expect(claims.length).toBeGreaterThanOrEqual(240);
  expect(Math.min(count("fits"), tried)).toBeGreaterThanOrEqual(80);

  expect((await contradicted(claims)).map((claim) => JSON.stringify(claim))).toEqual([]);
});

test("it would notice a fit that overlooked init containers, tolerations or DaemonSets", async () => {
  const without = (field: string) => (pair: Pair) => ({
    ...pair,
    pod: { ...pair.pod, spec: { ...pair.pod.spec, [field]: undefined } },
  });
  const oversights = [without("initContainers"), without("tolerations"), (pair: Pair) => ({ ...pair, daemonSets: [] })];
  const claims = oversights.flatMap((overlook, index) =>
    seededPairs(400, 5, `wrong-${index}`)
      .map((pair) => ({ pair, ...fitPair(overlook(pair)) }))
      .filter(
        (claim) => isJudged(claim) && fitPair(claim.pair).verdict === (claim.verdict === "fits" ? "pending" : "fits"),
      )
      .slice(0, 3),
  );
  expect(claims.map(({ verdict }) => verdict).join()).toBe("fits,fits,fits,pending,pending,pending,fits,fits,fits");
  expect(await contradicted(claims)).toEqual(claims);
});
