import { readFileSync } from "node:fs";
import { join } from "node:path";
import { formatFinding } from "../../src/diagnostics/finding";
import { config, namespace, nodeClass, nodePool, object, role, widgetCrd, workloadSpec } from "../support/builders";
import { ROOT } from "../support/files";
import { findings, findingsOf, verdicts } from "../support/findings";

const CUSTOM_ONLY = { autoMode: { builtInPools: [] } };
const example = (path: string) => readFileSync(join(ROOT, "examples/custom-pools", path), "utf8");
const admin = (principal: string) => ({ principal, policy: "cluster-admin" });

describe("a pool's class", () => {
  test("default does not exist with the built-in pools off", () => {
    const found = findingsOf({
      "eks.yaml": example("eks.yaml"),
      "manifests/nodeclass-general.yaml": nodeClass(),
      "manifests/nodepool-general.yaml": example("manifests/nodepool-general.yaml").replace(
        "        name: general",
        "        name: default",
      ),
    });
    expect(found.map(formatFinding)).toEqual([
      `manifests/nodepool-general.yaml:15  error  nodeclass-missing
  NodePool "general" uses NodeClass "default", which EKS creates only when a built-in pool is on.
  Its pods would stay Pending.
  Fix: use "general" (manifests/nodeclass-general.yaml), or add a pool to autoMode.builtInPools.`,
    ]);
  });

  test("default exists with a built-in pool on", () => {
    expect(verdicts({}, [nodePool("general", "default")])).toEqual([]);
  });

  test("a class that selects by the load-balancer tag passes with a warning", () => {
    const files = Object.fromEntries(
      ["eks.yaml", "manifests/nodeclass-general.yaml", "manifests/nodepool-general.yaml"].map((path) => [
        path,
        example(path),
      ]),
    );
    expect(findingsOf(files)).toMatchObject([
      { severity: "warning", line: 10, message: expect.stringContaining("not this cluster's own") },
    ]);
  });
});

describe("waivers", () => {
  const pools = [nodePool("a", "x"), nodePool("b", "x")];
  const waiver = { rule: "nodeclass-missing", reason: "Argo CD makes the class" };

  test("drop a rule's findings, or those of one object", () => {
    expect(verdicts({ waivers: [waiver] }, pools)).toEqual([]);
    expect(findings({ waivers: [{ ...waiver, object: "NodePool/a" }] }, pools)).toMatchObject([
      { message: expect.stringContaining('"b"') },
    ]);
  });

  test("need a reason and a real rule", () => {
    expect(findings({ waivers: [{ rule: "nodeclass-missing" }] })).toMatchObject([
      { message: "waivers[0].reason is missing." },
    ]);
    expect(findings({ waivers: [{ ...waiver, rule: "nodeclass-mising" }] })).toMatchObject([
      { fix: 'write "nodeclass-missing".' },
    ]);
  });
});

describe("access", () => {
  test("a principal listed twice is an error with both lines", () => {
    expect(
      findings({ access: [admin(role("a")), admin(role("b")), { principal: role("a"), policy: "view" }] }),
    ).toMatchObject([
      { severity: "error", line: 9, message: expect.stringContaining("listed at eks.yaml:5 and again at eks.yaml:9") },
    ]);
  });

  test.each([
    [role("AWSReservedSSO_Admin_0123456789abcdef"), "AWSReservedSSO_Admin_0123456789abcdef"],
    ["arn:aws:sts::123456789012:assumed-role/platform/aiko", "platform"],
  ])("%s gets a way to look up the role's ARN", (principal, name) => {
    expect(findings({ access: [admin(principal)] })).toMatchObject([
      { severity: "error", fix: expect.stringContaining(`get-role --role-name ${name} `) },
    ]);
  });

  test("an Identity Center role passes with its path, and system:masters gets cluster-admin", () => {
    const principal = role("aws-reserved/sso.amazonaws.com/ap-northeast-1/AWSReservedSSO_Admin_0123456789abcdef");
    expect(findings({ access: [{ principal, groups: ["system:masters"] }] })).toMatchObject([
      { rule: "access-reserved-name", fix: expect.stringContaining("policy: cluster-admin") },
    ]);
  });

  test("someone must be admin of the whole cluster", () => {
    const cloud = { backend: "cloud", organization: "acme" };
    expect(verdicts({ creatorAdmin: false, access: [{ ...admin(role("a")), namespaces: ["shop"] }] })).toEqual([
      "error admin-missing",
    ]);
    expect(verdicts({ creatorAdmin: false, access: [admin(role("a"))] })).toEqual([]);
    expect(verdicts({ state: { ...cloud, planRole: role("plan") } })).toEqual(["error admin-missing"]);
    expect(verdicts({ state: { ...cloud, applyRole: role("apply") } })).toEqual([]);
  });
});

describe("versions", () => {
  const on = (today: string, version: string) => findingsOf({ "eks.yaml": config({ version }) }, today);

  test("extended support draws a dated warning with its price", () => {
    expect(on("2026-12-01", "1.34")).toEqual([]);
    expect(on("2026-12-02", "1.34")).toMatchObject([
      { severity: "warning", message: expect.stringMatching(/on 2026-12-02[^]*\$0\.60 an hour, not \$0\.10/) },
    ]);
  });

  test.each(["1.31", "1.36", "1.40"])("the calendar never turns %s into an error", (version) => {
    expect(on("2035-01-01", version)).toMatchObject([{ severity: "warning", rule: "version-unsupported" }]);
  });
});

test("a CRD may stand beside its objects, with or without the waiver that this once took", () => {
  const manifests = [widgetCrd(), object("example.com/v1", "Widget", "w")];
  expect(verdicts({ waivers: [{ rule: "crd-beside-objects", reason: "deployed" }] }, manifests)).toEqual([]);
});

const deployment = (more: object) => object("apps/v1", "Deployment", "web", { spec: workloadSpec("web", {}, more) });

test.each<[string, object, object[]?]>([
  ["error object-duplicate", {}, [namespace("a"), namespace("a")]],
  ["error auto-mode-off", { autoMode: false }, [nodeClass()]],
  ["error secret-in-manifests", {}, [object("v1", "Secret", "s", { stringData: { a: "b" } })]],
  ["note loss-allowed", { allowLoss: ["Namespace/a"] }, [namespace("a")]],
  ["error config-invalid", { allowLoss: ["namespace/a"] }],
  ["error field-misspelt", {}, [deployment({ replica: 2 })]],
  ["error field-invalid", {}, [deployment({ replicas: "many" })]],
  ["error field-invalid", {}, [deployment({ strategy: ["Recreate"] })]],
  ["warning field-unknown", {}, [deployment({ containers: [] })]],
  ["error principal-invalid", { access: [admin(role("demo-ap-northeast-1-nodes"))] }],
  ["error principal-invalid", { access: [admin("arn:aws:iam::123456789012:group/ops")] }],
  ["warning deployer-not-admin", { creatorAdmin: false, assumeRole: role("ci"), access: [admin(role("a"))] }],
  ["error partition-mismatch", { region: "cn-north-1", access: [admin(role("a"))] }],
  ["error account-mismatch", { accountId: "111122223333", assumeRole: role("ci") }],
  ["error name-shared", { iam: { nodeRoleName: "a", builtInNodeRoleName: "A" } }],
  ["error zone-outside-region", { network: { zones: ["ap-northeast-1a", "us-east-1a"] } }],
  ["warning network-small", { network: { cidr: "10.0.0.0/22" } }],
  ["warning network-isolated", { network: { nat: "none", endpoints: false } }],
  ["error service-cidr-invalid", { serviceCidr: "10.0.8.0/24" }],
  ["error service-cidr-invalid", { serviceCidr: "8.8.0.0/16" }],
  ["error service-cidr-invalid", { serviceCidr: "172.20.0.0/16", ipFamily: "ipv6" }],
  ["error endpoint-cidr-private", { endpoint: { public: ["10.1.0.0/16"] } }],
  ["warning endpoint-unreachable", { endpoint: { public: false } }],
  ["error addon-misspelt", { addons: { "metric-server": {} } }],
  ["error addon-role-incomplete", { addons: { "external-dns": { role: true } } }],
  ["error addon-without-nodes", { ...CUSTOM_ONLY, addons: { "metrics-server": null } }],
  ["warning service-account-namespace", { serviceAccounts: { "shop/api": {} } }],
])("%s: %j", (...[verdict, settings, manifests]) => {
  expect(verdicts(settings, manifests)).toContain(verdict);
});
