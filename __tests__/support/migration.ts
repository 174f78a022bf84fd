import { readFileSync } from "node:fs";
import { join } from "node:path";
import execa from "execa";
import { object } from "./builders";
import { type Checkout, ok } from "./checkout";
import { EKSTACK, until } from "./lab";

export const deployment = (name: string, spec: object = {}, container: object = {}, replicas = 1) =>
  object("apps/v1", "Deployment", name, {
    spec: {
      replicas,
      selector: { matchLabels: { app: name } },
      template: {
        metadata: { labels: { app: name } },
        spec: { containers: [{ name: "app", image: "app", ...container }], ...spec },
      },
    },
  });

export const budget = (name: string, spec: object) =>
  object("policy/v1", "PodDisruptionBudget", name, { spec: { selector: { matchLabels: { app: name } }, ...spec } });

/** A claim that is bound to a volume of the EBS add-on's driver. `more` adds to the volume's spec and the claim's metadata. */
export function oldVolume(name: string, more: { id?: string; spec?: object; claim?: object } = {}) {
  const shared = { accessModes: ["ReadWriteOnce"], storageClassName: "" };
  const csi = { driver: "ebs.csi.aws.com", volumeHandle: more.id ?? "vol-0123456789abcdef0", fsType: "xfs" };
  const volume = { ...shared, capacity: { storage: "8Gi" }, csi, ...more.spec };
  const claim = { ...shared, volumeName: `pv-${name}`, resources: { requests: { storage: "8Gi" } } };
  return [
    object("v1", "PersistentVolume", `pv-${name}`, { spec: volume }),
    object("v1", "PersistentVolumeClaim", name, { spec: claim }, more.claim),
  ];
}

export const configText = ({ lab }: Checkout) => readFileSync(join(lab.dir, "eks.yaml"), "utf8");

/** The exit code of `migrate --json`, and what it printed. */
export async function migrate(checkout: Checkout, ...flags: string[]) {
  const result = await checkout.ekstack(["migrate", "--json", ...flags]);
  if (!result.stdout) ok(result);
  const answer = JSON.parse(result.stdout);
  const statuses = answer.phases?.map(({ status }: { status: string }) => status);
  return { ...answer, statuses, exitCode: result.exitCode, log: result.stderr };
}

/** Starts `migrate --yes`, and kills it and its Terraform outright once it has printed this. */
export async function killMigrateAt({ lab }: Checkout, line: RegExp) {
  const options = { cwd: lab.dir, env: lab.env, extendEnv: false, reject: false, all: true, detached: true };
  const child = execa(process.execPath, [EKSTACK, "migrate", "--yes"], options);
  let output = "";
  const watch = (chunk: Buffer) => {
    if (!line.test((output += String(chunk)))) return;
    child.all?.off("data", watch);
    process.kill(-Number(child.pid), "SIGKILL");
  };
  child.all?.on("data", watch);
  if ((await child).signal !== "SIGKILL") throw new Error(`migrate ended without printing ${line}:\n${output}`);
  return output;
}

interface SeenNode {
  metadata: { name: string; labels: Record<string, string> };
  spec: { unschedulable?: boolean };
}

export async function nodesOf(checkout: Checkout) {
  const { items }: { items: SeenNode[] } = await checkout.get("nodes");
  const names = (pick: (node: SeenNode) => unknown) => items.filter(pick).map(({ metadata }) => metadata.name);
  const isAuto = ({ metadata }: SeenNode) => metadata.labels["eks.amazonaws.com/compute-type"] === "auto";
  return {
    auto: names(isAuto),
    old: names((node) => !isAuto(node)),
    cordoned: names(({ spec }) => spec.unschedulable),
  };
}

/** What every migration has to end in. `before` is EKS's description of the cluster at the start. */
export async function expectMigrated(
  checkout: Checkout,
  before: { name: string; createdAt?: string; endpoint?: string },
) {
  const { cluster } = await checkout.aws("eks", "describe-cluster", "--name", before.name);
  const { createdAt, endpoint } = before;
  expect(cluster).toMatchObject({ createdAt, endpoint, computeConfig: { enabled: true } });
  expect(await nodesOf(checkout)).toEqual({
    auto: expect.arrayContaining([expect.any(String)]),
    old: [],
    cordoned: [],
  });
  expect((await checkout.aws("eks", "list-addons", "--cluster-name", before.name)).addons).toEqual([]);

  const kinds = "all,pdb,configmaps,serviceaccounts,clusterroles,clusterrolebindings,crds";
  await until("the old add-ons' pods to end", async () => {
    const names = ok(await checkout.run("kubectl", ["get", kinds, "--all-namespaces", "--output=name"])).stdout;
    const old = /\/(aws-node|amazon-vpc-cni|eniconfigs|kube-proxy|(system:)?coredns|kube-dns|eks-pod-identity|ekstack)/;
    expect(names.split("\n").filter((name) => old.test(name))).toEqual([]);
    return names.includes("deployment.apps/nginx");
  });
  expect(JSON.parse(ok(await checkout.ekstack(["plan", "--json"])).stdout).changes).toEqual([]);
}
