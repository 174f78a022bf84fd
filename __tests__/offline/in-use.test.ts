// What a plan removes while running workloads need it, judged on written plans and objects.
import type { LiveObject } from "../../src/clients/kubernetes/objects";
import type { ResourceChange } from "../../src/clients/terraform/plan-json";
import { findRemovals } from "../../src/commands/plan/live/in-use/removals";
import { findRemovalsInUse } from "../../src/commands/plan/live/in-use/users";
import { planMarkdown } from "../../src/commands/plan/markdown";
import { shouldPlanFail, planAsJson } from "../../src/commands/plan/combined-plan";
import { planText } from "../../src/commands/plan/report";
import { claim, namespace, nodeClass, nodePool, object, pod, role, workloadSpec } from "../support/builders";

const PROTECTED = { protect: true, allowLoss: [] as string[] };
const WEB = ["Deployment/default/web"];

function inUse(resources: ResourceChange[], live: object[], config = PROTECTED) {
  const found = findRemovalsInUse(findRemovals(resources, config), resources, live as LiveObject[]);
  return Object.fromEntries(found.map(({ name, users }) => [name, users]));
}

function resource(address: string, before: object | null, after: object | null, actions?: string[]): ResourceChange {
  const [type, name, index] = address.split(/[.[\]"]+/);
  const usual = before && after ? "update" : before ? "delete" : "create";
  return { address, mode: "managed", type, name, index, change: { actions: actions ?? [usual], before, after } };
}

let count = 0;
const body = (manifest: object | null) => manifest && { yaml_body: JSON.stringify(manifest) };
const edited = (before: object | null, after: object | null, actions?: string[]) =>
  resource(`kubectl_manifest.object_${count++}`, body(before), body(after), actions);
const deleted = (manifest: object) => edited(manifest, null);
const created = (manifest: object) => edited(null, manifest);

const deployment = (podSpec: object = {}, more: object = {}) =>
  object("apps/v1", "Deployment", "web", { spec: workloadSpec("web", podSpec, more) }, { namespace: "default" });
const ownedBy = (kind: string, name: string, owned: { metadata: object }) => ({
  ...owned,
  metadata: { ...owned.metadata, namespace: "default", ownerReferences: [{ kind, name, controller: true }] },
});
/** A Deployment with its ReplicaSet and two pods. */
const running = (podSpec: object = {}) => [
  deployment(podSpec),
  ownedBy("Deployment", "web", object("apps/v1", "ReplicaSet", "web-1", { spec: workloadSpec("web", podSpec) })),
  ...["a", "b"].map((name) => ownedBy("ReplicaSet", "web-1", pod(name, podSpec))),
];
const container = (fields: object) => ({ containers: [{ name: "main", ...fields }] });
const mounting = (name: string) => ({ volumes: [{ configMap: { name } }] });
const settings = object("v1", "ConfigMap", "x");
const secret = object("v1", "Secret", "x");

describe("what a pod refers to", () => {
  test.each<[string, object, object]>([
    ["ConfigMap/default/x", settings, mounting("x")],
    ["ConfigMap/default/x", settings, container({ envFrom: [{ configMapRef: { name: "x" } }] })],
    ["ConfigMap/default/x", settings, { volumes: [{ projected: { sources: [{ configMap: { name: "x" } }] } }] }],
    ["Secret/default/x", secret, { initContainers: [{ env: [{ valueFrom: { secretKeyRef: { name: "x" } } }] }] }],
    ["Secret/default/x", secret, { volumes: [{ secret: { secretName: "x" } }] }],
    ["Secret/default/x", secret, { imagePullSecrets: [{ name: "x" }] }],
    ["ServiceAccount/default/x", object("v1", "ServiceAccount", "x"), { serviceAccountName: "x" }],
    ["PriorityClass/x", object("scheduling.k8s.io/v1", "PriorityClass", "x"), { priorityClassName: "x" }],
    ["RuntimeClass/x", object("node.k8s.io/v1", "RuntimeClass", "x"), { runtimeClassName: "x" }],
  ])("%s is in use by its controller", (name, removed, podSpec) => {
    expect(inUse([deleted(removed)], running(podSpec))).toEqual({ [name]: WEB });
    expect(inUse([deleted(removed)], running())).toEqual({});
  });

  test("a Secret of the config is in use too, unless a controller takes over making it", () => {
    const gone = resource("kubernetes_secret_v1.secret_x", { metadata: [{ name: "x", namespace: "default" }] }, null);
    const live = running({ volumes: [{ secret: { secretName: "x" } }] });
    expect(inUse([gone], live)).toEqual({ "Secret/default/x": WEB });
    expect(inUse([gone, created(object("external-secrets.io/v1", "ExternalSecret", "x"))], live)).toEqual({});
  });

  test("a pod of its own, a Job's pod and a CronJob between runs are users", () => {
    const jobSpec = workloadSpec("job", mounting("x"));
    const live = [
      pod("alone", mounting("x")),
      ownedBy("Job", "once", pod("once-1", mounting("x"))),
      object("batch/v1", "CronJob", "nightly", { spec: { jobTemplate: { spec: jobSpec } } }),
    ];
    expect(inUse([deleted(settings)], live)).toEqual({
      "ConfigMap/default/x": ["CronJob/default/nightly", "Job/default/once", "Pod/default/alone"],
    });
  });

  test.each<[string, object[]]>([
    ["an optional reference", running({ volumes: [{ configMap: { name: "x", optional: true } }] })],
    ["another namespace", [object("v1", "Pod", "a", { spec: mounting("x") }, { namespace: "shop" })]],
    ["a finished pod", [{ ...pod("a", mounting("x")), status: { phase: "Succeeded" } }]],
    ["a workload that is scaled to zero", [deployment(mounting("x"), { replicas: 0 })]],
    ["the pods of an earlier revision", [deployment(), ...running(mounting("x")).slice(1)]],
  ])("%s is no use", (_, live) => {
    expect(inUse([deleted(settings)], live)).toEqual({});
  });
});

describe("the rest of the plan", () => {
  const web = deployment(mounting("x"));
  const live = running(mounting("x"));

  test.each<[string, ResourceChange]>([
    ["deletes the user", deleted(web)],
    ["deletes its namespace", deleted(namespace("default"))],
    ["points it at a renamed ConfigMap", edited(web, deployment(mounting("y")))],
    ["scales it to zero", edited(web, deployment(mounting("x"), { replicas: 0 }))],
    ["gives it a manifest that is not known yet", resource("kubectl_manifest.web", body(web), {})],
    ["applies the object at another address", created(settings)],
    [
      "deletes the user, which is a resource of the app",
      resource("kubernetes_deployment_v1.web", { metadata: [{ name: "web", namespace: "default" }] }, null),
    ],
  ])("%s, and nothing is in use", (_, other) => {
    expect(inUse([deleted(settings), other], live)).toEqual({});
    expect(inUse([other, deleted(settings)], live)).toEqual({});
  });

  test("edits the user, moves it or lets go of it, and it still counts", () => {
    for (const others of [
      [edited(web, deployment(mounting("x"), { replicas: 3 }))],
      [deleted(web), created(web)],
      [edited(web, null, ["forget"])],
    ])
      expect(inUse([deleted(settings), ...others], live)).toEqual({ "ConfigMap/default/x": WEB });
  });

  test("deletes or edits the custom object that owns the user", () => {
    const owner = (name: string) => object("example.com/v1", "App", "a", { spec: { name } }, { namespace: "default" });
    const owned = [ownedBy("App", "a", web)];
    expect(inUse([deleted(settings)], owned)).toEqual({ "ConfigMap/default/x": ["App/a"] });
    expect(inUse([deleted(settings), deleted(owner("x"))], owned)).toEqual({});
    expect(inUse([deleted(settings), edited(owner("x"), owner("y"))], owned)).toEqual({});
  });
});

test.each<[string, ResourceChange[], typeof PROTECTED?]>([
  ["an ordinary Deployment", [deleted(deployment())]],
  ["an object that is forgotten", [edited(settings, null, ["forget"])]],
  ["an object that is replaced", [edited(settings, settings, ["delete", "create"])]],
  [
    "an object of a chart that is forgotten",
    [resource("helm_release.a", {}, null, ["forget"]), { ...deleted(settings), address: "helm_release.a x" }],
  ],
  [
    "one of the cluster's own objects",
    [resource("kubectl_manifest.a", { ...body(object("v1", "ServiceAccount", "default")), apply_only: true }, null)],
  ],
  ["what allowLoss lists", [deleted(settings)], { protect: true, allowLoss: ["ConfigMap/default/x"] }],
  ["anything without protect", [deleted(settings)], { protect: false, allowLoss: [] }],
])("the cluster is not asked about %s", (_, resources, config = PROTECTED) => {
  expect(findRemovals(resources, config)).toEqual([]);
});

describe("classes", () => {
  test("an IngressClass and its parameters are in use by Ingresses, also where it was the default", () => {
    const parameters = object("eks.amazonaws.com/v1", "IngressClassParams", "alb");
    const spec = { parameters: { kind: "IngressClassParams", name: "alb" } };
    const alb = object("networking.k8s.io/v1", "IngressClass", "alb", { spec });
    const ingress = (spec: object) => object("networking.k8s.io/v1", "Ingress", "front", { spec });
    const live = [alb, ingress({ ingressClassName: "alb" })];
    const users = ["Ingress/default/front"];
    expect(inUse([deleted(parameters)], live)).toEqual({ "IngressClassParams/alb": users });
    expect(inUse([deleted(parameters)], [alb])).toEqual({});
    expect(inUse([deleted(alb), edited(ingress({}), ingress({ tls: [] }))], live)).toEqual({
      "IngressClass/alb": users,
    });
  });

  test("a StorageClass is in use by an unbound claim and a StatefulSet's template, not by a bound claim", () => {
    const spec = { storageClassName: "gp3" };
    const live = [
      claim("unbound", spec),
      claim("bound", { ...spec, volumeName: "pv" }),
      object("apps/v1", "StatefulSet", "db", { spec: workloadSpec("db", {}, { volumeClaimTemplates: [{ spec }] }) }),
    ];
    expect(inUse([deleted(object("storage.k8s.io/v1", "StorageClass", "gp3"))], live)).toEqual({
      "StorageClass/gp3": ["PersistentVolumeClaim/default/unbound", "StatefulSet/default/db"],
    });
  });

  test("a NodeClass is in use by a pool that stays with it, while Auto Mode stays on", () => {
    const gone = deleted(nodeClass());
    expect(inUse([gone], [nodePool()])).toEqual({ "NodeClass/general": ["NodePool/general"] });
    expect(inUse([gone, edited(nodePool(), nodePool("general", "next"))], [nodePool()])).toEqual({});
    expect(inUse([gone], [nodePool()], { protect: true, allowLoss: ["autoMode"] })).toEqual({});
  });
});

describe("the role of a service account", () => {
  const ASSOCIATION = "aws_eks_pod_identity_association.api";
  const binding = { namespace: "default", service_account: "api", role_arn: role("api") };
  const roleGone = resource("aws_iam_role.api", { name: "api", arn: role("api") }, null);
  const account = (annotations = {}) => object("v1", "ServiceAccount", "api", {}, { annotations });
  const irsa = (name: string) => account({ "eks.amazonaws.com/role-arn": role(name) });
  const live = running({ serviceAccountName: "api" });

  test("is in use through Pod Identity or IRSA", () => {
    expect(inUse([roleGone, resource(ASSOCIATION, binding, null)], live)).toEqual({
      "aws_iam_role.api": WEB,
      [ASSOCIATION]: WEB,
    });
    expect(inUse([roleGone], [...live, irsa("api")])).toEqual({ "aws_iam_role.api": WEB });
  });

  test("may give way to another role, or to the other kind of identity", () => {
    expect(inUse([roleGone, resource(ASSOCIATION, binding, { ...binding, role_arn: role("own") })], live)).toEqual({});
    const toIrsa = [roleGone, resource(ASSOCIATION, binding, null), edited(account(), irsa("own"))];
    expect(inUse(toIrsa, [...live, account()])).toEqual({});
  });

  test("keeps the Pod Identity agent on a group's nodes", () => {
    const resources = [addonGone("eks-pod-identity-agent"), resource(ASSOCIATION, binding, binding, ["no-op"])];
    const pods = running({ serviceAccountName: "api", nodeName: "n" });
    expect(inUse(resources, [...pods, node()])).toEqual({ "aws_eks_addon.eks-pod-identity-agent": WEB });
    expect(inUse(resources, [...pods, node(computeType("auto"))])).toEqual({});
  });
});

const addonGone = (name: string) => resource(`aws_eks_addon.${name}`, { addon_name: name }, null);
const node = (labels: object = { "ekstack/node-group": "web" }) => object("v1", "Node", "n", {}, { labels });
const computeType = (type: string) => ({ "eks.amazonaws.com/compute-type": type });

describe("add-ons", () => {
  const all = ["vpc-cni", "kube-proxy", "coredns"].map(addonGone);
  const pods = running({ nodeName: "n" });

  test.each([
    ["a group's", undefined, ["vpc-cni", "kube-proxy", "coredns"]],
    ["a hybrid", computeType("hybrid"), ["kube-proxy", "coredns"]],
    ["a Fargate", computeType("fargate"), ["coredns"]],
    ["an Auto Mode", computeType("auto"), []],
  ])("%s node keeps those that it needs", (_, labels, needed) => {
    const expected = Object.fromEntries(needed.map((name) => [`aws_eks_addon.${name}`, WEB]));
    expect(inUse(all, [...pods, node(labels)])).toEqual(expected);
  });

  test("go with the last group, or when a chart takes their place", () => {
    expect(inUse([...all, resource('aws_eks_node_group.group["web"]', {}, null)], [...pods, node()])).toEqual({});
    const own = created(object("apps/v1", "Deployment", "coredns", {}, { namespace: "kube-system" }));
    expect(inUse([addonGone("coredns"), own], [...pods, node()])).toEqual({});
  });
});

describe("a bound volume", () => {
  const matchExpressions = [{ key: "topology.ebs.csi.aws.com/zone", operator: "In", values: ["eu-west-1c"] }];
  const spec = {
    csi: { driver: "ebs.csi.aws.com" },
    nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions }] } },
  };
  const data = claim("data", { volumeName: "pv" });
  const live = [object("v1", "PersistentVolume", "pv", { spec }), data];
  const zoneGone = (zone: string) => resource(`aws_subnet.private["${zone}"]`, { availability_zone: zone }, null);

  test("keeps its own driver, unless its claim goes too", () => {
    const drivers = ["aws-ebs-csi-driver", "aws-efs-csi-driver"].map(addonGone);
    const pods = running({ volumes: [{ persistentVolumeClaim: { claimName: "data" } }] });
    expect(inUse(drivers, [...live, ...pods])).toEqual({ "aws_eks_addon.aws-ebs-csi-driver": WEB });
    expect(inUse([...drivers, deleted(data)], live)).toEqual({});
  });

  test("keeps its zone, as a node does", () => {
    const zones = ["eu-west-1a", "eu-west-1b", "eu-west-1c"].map(zoneGone);
    expect(inUse(zones, [...live, node({ "topology.kubernetes.io/zone": "eu-west-1b" })])).toEqual({
      "zone/eu-west-1b": ["Node/n"],
      "zone/eu-west-1c": ["PersistentVolumeClaim/default/data"],
    });
  });
});

test("the plan fails, and names the users in every format", () => {
  const plan = { changes: [], warnings: [], stranded: [], inUse: [{ name: "Secret/default/x", users: WEB }] };
  expect(shouldPlanFail(plan, [])).toBe(true);
  expect(planText(plan)).toContain("Secret/default/x would be removed, and is in use by:\n  Deployment/default/web");
  expect(planMarkdown(plan)).toMatch(/\*\*Secret\/default\/x would be removed.*\n- Deployment\/default\/web/);
  expect(planAsJson(plan)).toMatchObject({ inUse: plan.inUse });
});
