import { labelChanges } from "../../src/commands/plan/changes";
import { findRemovedApiUses } from "../../src/commands/plan/live/removed-apis";
import { createSensitiveFieldHider } from "../../src/commands/plan/sensitive";
import { nodeClass, nodePool, object, workloadSpec } from "../support/builders";

type Side = object | null;
const resource = (type: string, name: string, before: Side, after: Side, more = {}) => ({
  address: `${type}.${name}`,
  mode: "managed" as const,
  type,
  name,
  change: { actions: [before ? (after ? "update" : "delete") : "create"], before, after, ...more },
});
const changesOf = (...changes: ReturnType<typeof resource>[]) => labelChanges("kube", { changes });
const risksOf = (...changes: ReturnType<typeof resource>[]) =>
  changesOf(...changes)
    .flatMap(({ risks }) => risks)
    .join();
const manifest = (before: Side, after: Side) =>
  resource(
    "kubectl_manifest",
    "x",
    before && { yaml_body: JSON.stringify(before) },
    after && { yaml_body: JSON.stringify(after) },
  );

describe("an IAM policy", () => {
  const allow = (Action: unknown, more = {}) => ({ Effect: "Allow", Action, Resource: "*", ...more });
  const deny = (Action: unknown) => allow(Action, { Effect: "Deny" });
  const from = (...ips: string[]) => ({ Condition: { IpAddress: { "aws:SourceIp": ips } } });
  const policy = (Statement: object[]) => ({ policy: JSON.stringify({ Statement }) });
  test.each([
    ["a wildcard", "access", [allow("s3:GetObject")], [allow("s3:Get*")]],
    ["a narrower action, in another case", "", [allow("s3:*")], [allow("S3:GetObject")]],
    ["statements that are joined", "", [allow("a:A"), allow("a:B")], [allow(["a:A", "a:B"])]],
    ["a wider resource", "access", [allow("a:A", { Resource: "arn:x/a" })], [allow("a:A", { Resource: "arn:x/*" })]],
    ["a condition dropped", "access", [allow("a:A", from("1"))], [allow("a:A")]],
    ["a condition added", "", [allow("a:A")], [allow("a:A", from("1"))]],
    ["a value added to a condition", "access", [allow("a:A", from("1"))], [allow("a:A", from("1", "2"))]],
    ["a Deny dropped", "access", [allow("*"), deny("a:A")], [allow("*")]],
    ["a wider Deny", "", [allow("*"), deny("a:A")], [allow("*"), deny("a:*")]],
    ["NotAction", "access", [allow("a:A")], [{ Effect: "Allow", NotAction: "a:B", Resource: "*" }]],
  ])("%s: %j", (_name, risks, before, after) => {
    expect(risksOf(resource("aws_iam_role_policy", "mine", policy(before), policy(after)))).toBe(risks);
  });

  test("of trust is wider with another principal, and a boundary may not go", () => {
    const trusting = (...AWS: string[]) => ({
      assume_role_policy: policy([{ Effect: "Allow", Action: "sts:AssumeRole", Principal: { AWS } }]).policy,
    });
    expect(risksOf(resource("aws_iam_role", "nodes", trusting("a"), trusting("a", "b")))).toBe("access");
    expect(risksOf(resource("aws_iam_role", "nodes", trusting("a", "b"), trusting("a")))).toBe("");
    expect(
      risksOf(resource("aws_iam_role", "nodes", { permissions_boundary: "a" }, { permissions_boundary: "" })),
    ).toBe("access");
    expect(
      risksOf(resource("aws_iam_role", "nodes", { permissions_boundary: "" }, { permissions_boundary: "a" })),
    ).toBe("");
  });

  test("that is not known yet may be wider", () => {
    const unknown = { after_unknown: { policy: true } };
    expect(risksOf(resource("aws_iam_role_policy", "mine", policy([allow("*")]), {}, unknown))).toBe("access");
  });
});

test.each([
  ["10.0.0.0/8", "10.1.0.0/16", "lockout"],
  ["10.1.0.0/16", "10.0.0.0/8", "exposure"],
  ["10.0.0.0/8", "::/0", "lockout,exposure"],
])("a rule for %s that gives way to one for %s: %j", (old, next, risks) => {
  const rule = (cidr_ipv4: string) => ({
    security_group_id: "sg-1",
    ip_protocol: "tcp",
    from_port: 443,
    to_port: 443,
    cidr_ipv4,
  });
  const type = "aws_vpc_security_group_ingress_rule";
  expect(risksOf(resource(type, "api", rule(old), null), resource(type, "api", null, rule(next)))).toBe(risks);
});

test("an attribute that nobody has considered is not harmless, even on a resource of ours", () => {
  expect(risksOf(resource("aws_vpc", "this", { enable_dns_support: true }, { enable_dns_support: false }))).toBe(
    "unknown",
  );
});

describe("an object", () => {
  const RBAC = "rbac.authorization.k8s.io/v1";
  const role = (...verbs: string[]) =>
    object(RBAC, "ClusterRole", "a", { rules: [{ apiGroups: [""], resources: ["pods"], verbs }] });
  const binding = (name: string, ...users: string[]) =>
    object(RBAC, "RoleBinding", "a", {
      roleRef: { kind: "ClusterRole", name },
      subjects: users.map((name) => ({ kind: "User", name })),
    });
  const service = (spec: object, annotations = {}) =>
    object("v1", "Service", "a", { spec: { ports: [{ port: 80 }], ...spec } }, { annotations });
  const balanced = (more = {}, annotations = {}) => service({ type: "LoadBalancer", ...more }, annotations);
  const scheme = (value: string) => ({ "service.beta.kubernetes.io/aws-load-balancer-scheme": value });
  const ingress = (...hosts: string[]) =>
    object("networking.k8s.io/v1", "Ingress", "a", {
      spec: { rules: hosts.map((host) => ({ host, http: { paths: [{ path: "/" }] } })) },
    });
  const budget = (spec: object) => object("policy/v1", "PodDisruptionBudget", "a", { spec });
  const level = (value: string) =>
    object("v1", "Namespace", "a", {}, { labels: { "pod-security.kubernetes.io/enforce": value } });
  const web = (pod = {}, more = {}) => object("apps/v1", "Deployment", "a", { spec: workloadSpec("a", pod, more) });
  const pool = (spec: object) => nodePool("a", "a", {}, spec);
  const widget = (size: number) => object("example.com/v1", "Widget", "a", { spec: { size } });

  const WIDER: [string, string, object, object][] = [
    ["a verb", "access", role("get"), role("get", "delete")],
    ["every verb", "access", role("get"), role("*")],
    ["a subject", "access", binding("view", "a"), binding("view", "a", "b")],
    ["a higher role", "access", binding("view", "a"), binding("admin", "a")],
    ["the host's network", "access", web(), web({ hostNetwork: true })],
    ["a load balancer", "exposure", service({}), balanced()],
    ["a public scheme", "exposure", balanced({}, scheme("internal")), balanced({}, scheme("internet-facing"))],
    ["no source ranges", "exposure", balanced({ loadBalancerSourceRanges: ["10.0.0.0/8"] }), balanced()],
    ["a host", "exposure", ingress("a"), ingress("a", "b")],
    [
      "public addresses",
      "exposure",
      nodeClass(),
      nodeClass("general", { advancedNetworking: { associatePublicIPAddress: true } }),
    ],
    ["a laxer budget", "protection", budget({ minAvailable: 2 }), budget({ minAvailable: 1 })],
    ["a laxer Pod Security", "protection", level("restricted"), level("baseline")],
    [
      "more nodes at once",
      "protection",
      pool({ disruption: { budgets: [{ nodes: "1" }] } }),
      pool({ disruption: { budgets: [{ nodes: "5" }] } }),
    ],
    ["a first limit", "capacity", pool({}), pool({ limits: { memory: "1Ti" } })],
    ["fewer replicas", "capacity", web({}, { replicas: 3 }), web({}, { replicas: 2 })],
  ];
  test.each(WIDER)("%s is %s, and the way back is no risk", (_name, risk, before, after) => {
    expect([risksOf(manifest(before, after)), risksOf(manifest(after, before))]).toEqual([risk, ""]);
  });

  test.each([
    ["a custom kind", "unknown", widget(1), widget(2)],
    ["a budget deleted", "protection", budget({ minAvailable: 1 }), null],
    ["a new binding", "access", null, binding("view", "a")],
    ["a new Service within the cluster", "", null, service({})],
    ["a new workload", "", null, web()],
  ])("%s: %j", (_name, risks, before, after) => expect(risksOf(manifest(before, after))).toBe(risks));

  test("shows the one item of a list that differs", () => {
    const env = (...names: string[]) => web({ containers: [{ name: "a", env: names.map((name) => ({ name })) }] });
    expect(changesOf(manifest(env("a", "c"), env("a", "b", "c")))[0]?.fields).toMatchObject([
      { path: ["spec", "template", "spec", "containers", 0, "env", 1], before: null, after: { name: "b" } },
    ]);
  });

  test("hides a Secret's data, and any value that the plan marks elsewhere", () => {
    const secret = (password: string) => object("v1", "Secret", "a", { stringData: { password } });
    expect(JSON.stringify(changesOf(manifest(secret("hunter1"), secret("hunter2"))))).not.toContain("hunter");
    const made = resource("random_password", "a", null, { result: "hunter3" }, { after_sensitive: { result: true } });
    const hide = createSensitiveFieldHider({ resource_changes: [made] });
    const field = (after: string) => ({ path: ["url"], before: null, after, risks: [] });
    expect(["db://me:hunter3@host", "db://host"].map((url) => hide(field(url)).after)).toEqual([
      "(sensitive)",
      "db://host",
    ]);
  });
});

test("an upgrade finds manifests and live objects on an API that it removes", async () => {
  const apiVersion = "flowcontrol.apiserver.k8s.io/v1beta3";
  const live = (name: string, version: string) => ({
    metadata: { name, managedFields: [{ manager: "helm", apiVersion: version }] },
  });
  const list = async (path: string) =>
    path.endsWith("/flowschemas") ? [live("theirs", apiVersion), live("new", "v1")] : [];
  const subject = {
    manifestObjects: [object(apiVersion, "FlowSchema", "ours")],
    manifestLocations: { "flowcontrol.apiserver.k8s.io/FlowSchema//ours": "manifests/a.yaml:1" },
    kube: { list } as never,
  };
  expect((await findRemovedApiUses({ ...subject, from: "1.31", version: "1.32" })).map(({ text }) => text)).toEqual([
    expect.stringMatching(
      /^FlowSchema "ours" \(manifests\/a.yaml:1\) is on .*v1beta3, which 1.32 removes. Write .*\/v1\.$/,
    ),
    expect.stringMatching(/^FlowSchema "theirs" was written by helm/),
  ]);
  expect(await findRemovedApiUses({ ...subject, from: "1.30", version: "1.31" })).toEqual([]);
});
