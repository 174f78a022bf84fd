import { findLeftoverAddonObjects, REPLACED_ADDONS } from "../../src/commands/migrate/replaced-addons";
import { areWorkloadsMoved } from "../../src/commands/migrate/phases/move-workloads";
import { evaluatePreflight } from "../../src/commands/migrate/preflight/preflight";
import type { PreflightInput } from "../../src/commands/migrate/preflight/preflight-input";
import { refuseUnknownGroups, migrationScopeOf } from "../../src/commands/migrate/scope";
import type { MigrationSnapshot } from "../../src/commands/migrate/snapshot";
import { readConfig } from "../../src/config/read";
import { documentFromValue } from "../../src/yaml/parse";
import { config, object } from "../support/builders";
import { budget, deployment, oldVolume } from "../support/migration";
import { networkWith } from "../support/security-groups";

interface Scene {
  settings?: object;
  group?: object;
  wanted?: string[];
  objects?: object[];
  snapshot?: object;
  identities?: string[];
  network?: ReturnType<typeof networkWith>;
}

const GLOBAL = ["PersistentVolume", "StorageClass", "IngressClass", "CSIDriver"];
const liveGroup = (key: string) => ({
  key,
  name: `${key}-1`,
  owner: "ours",
  hasNode: ({ metadata }: { metadata: { name: string } }) => metadata.name === key,
});
const podOf = (nodeName: string | undefined, ready = "True") => ({
  metadata: {
    name: "web-abc-1",
    namespace: "default",
    labels: { app: "web", "pod-template-hash": "abc" },
    ownerReferences: [{ kind: "ReplicaSet", name: "web-abc", controller: true }],
  },
  spec: { nodeName },
  status: { phase: "Running", conditions: [{ type: "Ready", status: ready }] },
});

/** A cluster whose Deployment "web" has two pods on group "old". Each group has one node, of the group's name. */
function scene(spec: object = {}, container: object = {}, more: Scene = {}): PreflightInput {
  const written = config({ nodeGroups: { old: more.group ?? {} }, ...more.settings });
  const { value: source, findings } = readConfig(documentFromValue(written, "eks.yaml"));
  if (!source || findings.length) throw new Error(JSON.stringify(findings));
  const keys = Object.keys(source.config.nodeGroups);
  const snapshot = {
    ...source,
    manifests: [],
    cluster: {},
    addons: {},
    pools: [],
    classes: [],
    groups: keys.map(liveGroup),
    nodes: keys.map((name) => ({ metadata: { name } })),
    pods: [podOf("old"), podOf("old")],
    ...more.snapshot,
  } as unknown as MigrationSnapshot;
  const objects = ([deployment("web", spec, container, 2), ...(more.objects ?? [])] as ReturnType<typeof object>[]).map(
    (each) => ({
      ...each,
      metadata: {
        namespace: GLOBAL.includes(each.kind) ? undefined : "default",
        creationTimestamp: "",
        ...each.metadata,
      },
    }),
  );
  const zones = ["ap-northeast-1a", "ap-northeast-1c"];
  const inventory = {
    objects,
    zones,
    identities: more.identities ?? [],
    givenRoles: {},
    network: more.network ?? networkWith(),
  };
  return { snapshot, scope: migrationScopeOf(snapshot, more.wanted), target: source.config, inventory };
}

const found = (subject: PreflightInput) =>
  evaluatePreflight(subject).findings.map(({ severity, rule }) => `${severity} ${rule.slice(8)}`);
const having = (...objects: object[]) => scene({}, {}, { objects });
const mounting = (source: object, more?: Scene, readOnly = false) =>
  scene({ volumes: [{ name: "v", ...source }] }, { volumeMounts: [{ name: "v", mountPath: "/v", readOnly }] }, more);
const balancer = (spec: object = {}, metadata: object = {}) =>
  object("v1", "Service", "front", { spec: { type: "LoadBalancer", ...spec } }, metadata);
const ingress = (controller: string) => [
  object("networking.k8s.io/v1", "IngressClass", "alb", { spec: { controller } }),
  object("networking.k8s.io/v1", "Ingress", "front", { spec: { ingressClassName: "alb" } }),
];
const inSystem = (kind: string, name: string, more: object = {}) =>
  object("v1", kind, name, more, { namespace: "kube-system" });
const corefile = (Corefile: string) => having(inSystem("ConfigMap", "coredns", { data: { Corefile } }));
const S3 = { policies: ["arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"] };
const OPEN = { ...S3, metadataHopLimit: 2 };
const TWO = { settings: { nodeGroups: { old: {}, other: {} } }, wanted: ["old"] };
const CLAIM = { persistentVolumeClaim: { claimName: "data" } };
const WITH_VOLUME = { objects: [...oldVolume("data"), object("storage.k8s.io/v1", "CSIDriver", "ebs.csi.aws.com")] };
const RESOLVER = object("v1", "ConfigMap", "proxy", { data: { conf: "resolver kube-dns.kube-system.svc;" } });

test.each<[string, PreflightInput, ...string[]]>([
  ["a plain workload", scene()],
  ["a selector on the group", scene({ nodeSelector: { "ekstack/node-group": "old" } }), "error no-fit"],
  [
    "arm64, which only the tainted pool has",
    scene({ nodeSelector: { "kubernetes.io/arch": "arm64" } }),
    "error no-fit",
  ],
  ["Windows", scene({ nodeSelector: { "kubernetes.io/os": "windows" } }), "error no-fit"],
  ["too large", scene({}, { resources: { requests: { cpu: "2000" } } }), "error no-fit"],
  ["scaled to zero, and pinned", having(deployment("idle", { nodeSelector: { role: "old" } }, {}, 0)), "error no-fit"],
  ["an old volume", mounting(CLAIM, WITH_VOLUME), "error volume"],
  [
    "an old volume that can go to a group that stays",
    mounting(CLAIM, { ...WITH_VOLUME, ...TWO, snapshot: { pods: [podOf("old")] } }),
  ],
  ["a Service without a class", having(balancer()), "error load-balancer"],
  ["…that Auto Mode has claimed", having(balancer({}, { finalizers: ["service.eks.amazonaws.com/resources"] }))],
  ["…while a group stays", scene({}, {}, { ...TWO, objects: [balancer()] }), "warning load-balancer"],
  ["a Service of Auto Mode's class", having(balancer({ loadBalancerClass: "eks.amazonaws.com/nlb" }))],
  ["an Ingress of the old controller", having(...ingress("ingress.k8s.aws/alb")), "error load-balancer"],
  ["an Ingress of Auto Mode", having(...ingress("eks.amazonaws.com/alb"))],
  ["a node role in reach", scene({}, {}, { group: OPEN }), "error node-role", "warning metadata"],
  ["…of a pod with Pod Identity", scene({}, {}, { group: OPEN, identities: ["default/default"] }), "warning metadata"],
  ["a node role out of reach", scene({}, {}, { group: S3 })],
  ["…except from the host's network", scene({ hostNetwork: true }, {}, { group: S3 }), "error node-role"],
  ["the metadata address", scene({}, { args: ["169.254.169.254"] }), "error metadata"],
  ["a name of kube-dns", having(inSystem("Service", "kube-dns"), RESOLVER), "warning kube-dns"],
  ["a stock Corefile", corefile(".:53 {\n  errors\n  forward . /etc/resolv.conf\n  cache 30\n}\n")],
  ["a Corefile that forwards elsewhere", corefile(".:53 {\n  forward . 10.0.0.2\n}\n"), "error dns-settings"],
  ["a budget of one in two", having(budget("web", { minAvailable: 1 }))],
  ["a budget of two in two", having(budget("web", { minAvailable: 2 })), "error budget"],
  ["a budget that rounds up to all", having(budget("web", { minAvailable: "60%" })), "error budget"],
  ["a budget of no disruption", having(budget("web", { maxUnavailable: "0%" })), "error budget"],
  ["two budgets", having(budget("web", { minAvailable: 1 }), budget("all", { selector: {} })), "error budget"],
  ["a host path", mounting({ hostPath: { path: "/data" } }), "error local-data"],
  ["…that is only read", mounting({ hostPath: { path: "/data" } }, {}, true)],
  ["an emptyDir", mounting({ emptyDir: {} }), "warning local-data"],
  ["no Ready pod", scene({}, {}, { snapshot: { pods: [podOf("old", "False")] } }), "warning not-ready"],
  ["vpc-cni 1.9", scene({}, {}, { snapshot: { addons: { "vpc-cni": "v1.9.3-eksbuild.1" } } }), "error addon-version"],
  ["vpc-cni 1.19", scene({}, {}, { snapshot: { addons: { "vpc-cni": "v1.19.0-eksbuild.1" } } })],
  ["an autoscaler that is stopped", having(deployment("ca", {}, { image: "k8s/cluster-autoscaler:v1" }, 0))],
])("%s", (_, subject, ...expected) => {
  expect(found(subject)).toEqual(expected);
});

test("the fix names Pod Identity and the service account", () => {
  const [{ fix }] = evaluatePreflight(scene({ serviceAccountName: "api" }, {}, { group: OPEN })).findings;
  expect(fix).toMatch(/Pod Identity.*"default\/api"/);
});

test("the steps for a volume name it, and retain it before the workload stops", () => {
  const [{ fix }] = evaluatePreflight(mounting(CLAIM, WITH_VOLUME)).findings;
  expect(fix).toMatch(
    /patch pv pv-data.*Retain.*web --replicas=0.*wait volume-available.*create-snapshot.*delete pvc data.*web --replicas=2/s,
  );
  expect(fix).toContain('"driver":"ebs.csi.eks.amazonaws.com","volumeHandle":"vol-0123456789abcdef0","fsType":"xfs"');
});

test.each([
  [undefined, "waived"],
  ["Deployment/web", "waived"],
  ["Deployment/default/web", "waived"],
  ["Deployment/shop/web", "blocked"],
])("a waiver for %s leaves it %s", (name, verdict) => {
  const waivers = [{ rule: "migrate-local-data", reason: "a cache", ...(name && { object: name }) }];
  const { workloads, findings } = evaluatePreflight(
    mounting({ hostPath: { path: "/data" } }, { settings: { waivers } }),
  );
  expect([workloads[0].verdict, findings.length]).toEqual([verdict, verdict === "blocked" ? 1 : 0]);
});

test("add-ons that Auto Mode does not replace are said to stay", () => {
  const addons = { coredns: "v1.12.0", "aws-efs-csi-driver": "v2.1.0" };
  expect(evaluatePreflight(scene({}, {}, { snapshot: { addons } })).keptAddons).toEqual(["aws-efs-csi-driver"]);
});

describe("where it stands", () => {
  const annotations = { "ekstack/moved-workloads": "Deployment/default/web" };
  const drained = { metadata: { name: "old", annotations }, spec: { unschedulable: true } };

  test("phase 3 is done only when the successors are Ready", () => {
    const after = (pod: object) => areWorkloadsMoved(scene({}, {}, { snapshot: { nodes: [drained], pods: [pod] } }));
    const pods = [podOf("auto"), podOf("auto", "False"), podOf(undefined, "False"), podOf("old")];
    expect(pods.map(after)).toEqual([true, false, false, false]);
  });

  test("a group that is not in the config is ours only if phase 3 has been at it", () => {
    const scopeWith = (node: object) =>
      scene({}, {}, { settings: { nodeGroups: {} }, snapshot: { groups: [liveGroup("old")], nodes: [node] } }).scope;
    expect(scopeWith(drained)).toMatchObject({ keys: ["old"], foreign: [] });
    expect(scopeWith({ metadata: { name: "old" } })).toMatchObject({ keys: [], foreign: ["group old-1"] });
  });

  test("a misspelt --group is refused", () => {
    expect(() => refuseUnknownGroups(scene().snapshot, ["odl"])).toThrow('no node group "odl"');
  });
});

test("leftovers are found by name, except what is still in use", async () => {
  const objects: Record<string, object> = {
    "daemonsets/aws-node": {},
    "services/kube-dns": {},
    "daemonsets/efs-csi-node": {},
    "configmaps/amazon-vpc-cni": { data: { "enable-network-policy-controller": "true" } },
    "customresourcedefinitions/eniconfigs.crd.k8s.amazonaws.com": {},
  };
  const kube = {
    get(path: string) {
      const [kind, name] = path.split("/").slice(-2);
      const body = objects[`${kind}/${name}`];
      return Promise.resolve(body && { metadata: { name }, ...body });
    },
    list: () => Promise.resolve(["an ENIConfig"]),
  };
  const leftovers = await findLeftoverAddonObjects(kube as never, REPLACED_ADDONS, []);
  expect(leftovers.map(({ title }) => title)).toEqual(["DaemonSet aws-node", "Service kube-dns"]);
});
