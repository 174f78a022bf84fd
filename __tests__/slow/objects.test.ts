// Kubernetes objects of every shape, applied, edited in the cluster and edited in their files, under plain Terraform.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { claim, config, nodeClass, nodePool, object, widgetCrd, workloadSpec } from "../support/builders";
import { builtInObjects } from "../support/built-in-objects";
import { Checkout, ok } from "../support/checkout";
import { startLab, until } from "../support/lab";

const ENFORCE = "pod-security.kubernetes.io/enforce";
const storageClass = (name: string, parameters: object) =>
  object("storage.k8s.io/v1", "StorageClass", name, {
    provisioner: "ebs.csi.eks.amazonaws.com",
    volumeBindingMode: "WaitForFirstConsumer",
    allowVolumeExpansion: true,
    parameters,
  });
const binding = (role: string) =>
  object("rbac.authorization.k8s.io/v1", "RoleBinding", "team", { roleRef: { kind: "ClusterRole", name: role } });
const deployment = (name: string, podSpec = {}, more = {}) =>
  object("apps/v1", "Deployment", name, { spec: workloadSpec(name, podSpec, { replicas: 1, ...more }) });
const autoscaler = (name: string) =>
  object("autoscaling/v2", "HorizontalPodAutoscaler", name, {
    spec: { scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name }, maxReplicas: 9 },
  });
const statefulSet = (template: object) =>
  object("apps/v1", "StatefulSet", "db", {
    spec: workloadSpec("db", {}, { replicas: 0, volumeClaimTemplates: [template] }),
  });
const widget = (version: string, colour = "red") =>
  object(`example.com/${version}`, "Widget", "w", { spec: { colour } });
const volumes = [{ name: "data", persistentVolumeClaim: { claimName: "data" } }];

const objects: Record<string, object | undefined> = {
  pool: [nodeClass(), nodePool()],
  crd: widgetCrd({ preserveUnknownFields: false }),
  shop: object("v1", "Namespace", "shop", { spec: { finalizers: [] } }, { labels: { [ENFORCE]: "restricted" } }),
  default: object("v1", "Namespace", "default", {}, { labels: { team: "all" } }),
  gp2: storageClass("gp2", { type: "gp2" }),
  gp3: storageClass("gp3", { type: "gp3" }),
  byHand: object("v1", "ConfigMap", "by-hand", { data: { from: "the file" } }),
  binding: binding("view"),
  data: claim("data", { storageClassName: "gp3" }),
  web: deployment("web", { volumes }),
  scaled: [deployment("scaled"), autoscaler("scaled")],
  later: deployment("later", {}, { replicas: 2 }),
  db: statefulSet(claim("data", { storageClassName: "gp3" })),
  widget: widget("v1beta1"),
};

let checkout: Checkout;
const write = (edits: typeof objects = {}, settings: object = {}) =>
  checkout.write({
    "eks.yaml": config({
      network: { zones: 2 },
      secretsEncryption: false,
      autoMode: { builtInPools: [] },
      ...settings,
    }),
    "manifests/all.yaml": Object.values({ ...objects, ...edits }).flatMap((each) => each ?? []),
  });
const keep = (edits: typeof objects, settings?: object) => write(Object.assign(objects, edits), settings);
const uidOf = async (name: string) => (await checkout.get(name)).metadata.uid;
const replicasOf = async (name: string) => (await checkout.get(`deployment/${name}`)).spec.replicas;
const scale = async (name: string) => ok(await checkout.kubectl(["scale", `deployment/${name}`, "--replicas=4"]));

beforeAll(async () => {
  checkout = new Checkout(await startLab());
  write();
  await checkout.deploy("cluster");
});
afterAll(() => checkout?.lab.stop());

test("objects that exist are taken over, and the next plan is empty", async () => {
  await checkout.apply(object("v1", "ConfigMap", "by-hand", { data: { from: "kubectl" } }));
  const before = [await uidOf("configmap/by-hand"), await uidOf("namespace/default")];
  await checkout.deploy("kube");
  expect([await uidOf("configmap/by-hand"), await uidOf("namespace/default")]).toEqual(before);
  expect((await checkout.get("configmap/by-hand")).data).toEqual({ from: "the file" });
  expect((await checkout.get("storageclass/gp2")).provisioner).toBe("ebs.csi.eks.amazonaws.com");
  await until("the claim's volume", async () => (await checkout.get("pvc/data")).status.phase === "Bound");
  expect(await checkout.plan("kube")).toEqual([]);
});

test("edits in the cluster are shown and put back, but an autoscaler is left alone", async () => {
  ok(await checkout.kubectl(["label", "--overwrite", "namespace/shop", `${ENFORCE}=privileged`]));
  for (const name of ["web", "scaled"]) await scale(name);
  const { changes } = JSON.parse((await checkout.ekstack(["plan", "--json"])).stdout);
  expect(changes).toMatchObject([
    {
      address: "kubectl_manifest.deployment_default_web",
      effect: "destroys",
      drift: true,
      fields: [{ path: "spec.replicas", before: 4, after: 1 }],
    },
    {
      address: "kubectl_manifest.namespace_shop",
      drift: true,
      fields: [{ before: "privileged", after: "restricted" }],
    },
  ]);

  // An autoscaler from elsewhere, which has not yet scaled its workload.
  await checkout.apply(autoscaler("later"));
  keep({ scaled: [deployment("scaled", { hostname: "edited" }), autoscaler("scaled")] });
  await checkout.deploy("kube");
  expect((await checkout.get("namespace/shop")).metadata.labels[ENFORCE]).toBe("restricted");
  expect([await replicasOf("web"), await replicasOf("scaled"), await replicasOf("later")]).toEqual([1, 4, 2]);
});

describe("an immutable field", () => {
  test("is refused at plan where replacing the object would lose something", async () => {
    write(
      {
        pool: [nodeClass("general", { role: "other" }), nodePool()],
        gp2: storageClass("gp2", { type: "gp3" }),
        data: claim("data", { storageClassName: "gp2", resources: { requests: { storage: "1Gi" } } }),
        web: deployment("web", {}, workloadSpec("renamed")),
        db: statefulSet(claim("data")),
      },
      { waivers: [{ rule: "role-without-entry", reason: "to meet the plan" }] },
    );
    const refusal = await checkout.refusal("kube");
    for (const said of [
      /NodeClass "general": spec.role cannot change in place.*new name/,
      /StorageClass "gp2": parameters cannot change in place.*never deletes the cluster's own/,
      /"default\/data": spec.storageClassName, spec.resources.requests.storage cannot .*allowLoss: \[PersistentVolumeClaim\/default\/data\]/,
      /Deployment "default\/web": spec.selector cannot change/,
      /StatefulSet "default\/db": spec.volumeClaimTemplates cannot change/,
    ]) {
      expect(refusal).toMatch(said);
    }
    expect(await checkout.planUnguarded("kube")).toContain(
      "kubectl_manifest.persistentvolumeclaim_default_data will be updated in-place",
    );
  });

  test("of someone's CRD is refused by the API server, before ekstack deploy changes anything", async () => {
    write({ widget: widget("v1beta1", "blue") });
    const { exitCode, stderr } = await checkout.ekstack(["deploy", "--yes"]);
    expect([exitCode, stderr]).toEqual([
      1,
      expect.stringMatching(/Nothing was changed.\n +Widget "w": spec.colour.*is immutable/),
    ]);
  });

  test("replaces the object where that loses nothing, or is allowed, and no other edit does", async () => {
    const kept = ["pvc/data", "widgets.v1.example.com/w"];
    const before = await Promise.all(kept.map(uidOf));
    await scale("later");
    keep(
      {
        gp3: storageClass("gp3", { type: "gp3", tagSpecification_1: "team=shop" }),
        binding: binding("edit"),
        db: statefulSet(claim("logs", { storageClassName: "gp3" })),
        data: claim("data", {
          storageClassName: "gp3",
          volumeMode: "Filesystem",
          resources: { requests: { storage: "8Gi" } },
        }),
        widget: widget("v1"),
      },
      { allowLoss: ["StatefulSet/default/db"] },
    );
    await checkout.deploy("kube");
    expect((await checkout.get("storageclass/gp3")).parameters.tagSpecification_1).toBe("team=shop");
    expect((await checkout.get("rolebinding/team")).roleRef.name).toBe("edit");
    expect((await checkout.get("statefulset/db")).spec.volumeClaimTemplates[0].metadata.name).toBe("logs");
    expect(await Promise.all(kept.map(uidOf))).toEqual(before);
    expect(await replicasOf("later")).toBe(4);
    expect(await checkout.plan("kube")).toEqual([]);
  });
});

test("what leaves the files is deleted, unless Kubernetes or EKS made it", async () => {
  keep({ gp2: undefined, default: undefined, byHand: undefined, widget: undefined }, { allowLoss: ["Widget/w"] });
  await checkout.deploy("kube");
  const names = ["storageclass/gp2", "namespace/default", "configmap/by-hand", "widget/w"];
  const { items } = await checkout.get("--ignore-not-found", ...names);
  expect(items.map(({ kind }: { kind: string }) => kind)).toEqual(["StorageClass", "Namespace"]);
});

test("a tainted Namespace is not deleted", async () => {
  ok(await checkout.terraform("kube", ["taint", "kubectl_manifest.namespace_shop"]));
  expect(await checkout.refusal("kube")).toContain("kubectl_manifest.namespace_shop has lifecycle.prevent_destroy");
  ok(await checkout.terraform("kube", ["untaint", "kubectl_manifest.namespace_shop"]));
});

test("generated objects, with empty and defaulted values, apply and plan empty, also on a lost state", async () => {
  const generated = builtInObjects(Number(process.env.EKSTACK_RUNS ?? 3), Number(process.env.EKSTACK_SEED ?? 1));
  checkout.write({ "manifests/generated.yaml": generated });
  await checkout.deploy("kube");
  await until("the generated pods", async () => (await checkout.get("pod/generated-0")).spec.nodeName);
  expect(await checkout.plan("kube")).toEqual([]);

  // Each is now compared with its live self, in which no immutable field may seem to differ.
  rmSync(join(String(checkout.lab.env.EKSTACK_STATE_DIR), "demo-ap-northeast-1/kube.tfstate"));
  expect((await checkout.plan("kube")).filter((line) => !line.endsWith("will be created"))).toEqual([]);
});
