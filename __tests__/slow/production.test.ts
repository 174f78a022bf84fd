// One cluster with every production setting on: interrupted, finished, edited, protected and destroyed.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import execa from "execa";
import { AWKWARD, config, namespace, nodeClass, nodePool, podOn, role } from "../support/builders";
import { Checkout, ok, unwrapped } from "../support/checkout";
import { startLab, until } from "../support/lab";

const BOUNDARY = "arn:aws:iam::aws:policy/PowerUserAccess";
const READ_S3 = "arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess";
const OWN_FOLDER = { Action: "s3:GetObject", Resource: "arn:aws:s3:::shop/${aws:PrincipalTag/kubernetes-namespace}/*" };

const settings = (more: object = {}) =>
  config({
    name: "prod",
    accountId: "123456789012",
    assumeRole: role("deploy"),
    tags: { team: "プラットフォーム", "cost.center": "a/b @ 1" },
    manifests: ["manifests"],
    network: { cidr: "10.20.0.0/16", zones: 2, nat: "perZone", endpoints: ["ssm"] },
    ipFamily: "ipv6",
    endpoint: { public: ["203.0.113.0/24"], privateCidrs: ["10.0.0.0/8"] },
    logging: { types: ["api", "audit", "scheduler"], retentionDays: 30 },
    upgradePolicy: "standard",
    iam: { permissionsBoundary: BOUNDARY, path: "/eks/" },
    autoMode: { builtInPools: ["system"] },
    access: [
      { principal: role("shop"), policy: "edit", namespaces: ["shop"] },
      { principal: role("audit"), groups: ["auditors"], policies: [{ policy: "view" }] },
    ],
    serviceAccounts: {
      "shop/api": {
        policies: [READ_S3],
        statements: [{ ...OWN_FOLDER, Condition: { StringEquals: { "aws:Referer": AWKWARD } } }],
      },
      "shop/legacy": { identity: "irsa", policies: [READ_S3] },
    },
    addons: {
      "metrics-server": { configuration: { replicas: 1 } },
      "aws-efs-csi-driver": {},
      "eks-node-monitoring-agent": {},
    },
    ...more,
  });

let checkout: Checkout;
beforeAll(async () => {
  checkout = new Checkout(await startLab());
  for (const name of ["deploy", "shop", "audit"]) await checkout.lab.credentialsOf(name);
  checkout.write({ "eks.yaml": settings(), "manifests/all.yaml": [namespace("shop"), nodeClass(), nodePool()] });
});
afterAll(() => checkout?.lab.stop());

const stateOf = (stack: string) =>
  JSON.parse(
    readFileSync(join(String(checkout.lab.env.EKSTACK_STATE_DIR), `prod-ap-northeast-1/${stack}.tfstate`), "utf8"),
  );
const managed = (
  stack: string,
): { type: string; name: string; instances: { status?: string; attributes: Record<string, object> }[] }[] =>
  stateOf(stack).resources.filter(({ mode }: { mode: string }) => mode === "managed");

test("a deploy that is interrupted while it makes the cluster says to run recover, and then finishes", async () => {
  await checkout.synth();
  ok(await checkout.terraform("cluster", ["validate"]));
  const options = {
    cwd: join(checkout.outdir, "stacks/cluster"),
    env: checkout.lab.env,
    extendEnv: false,
    reject: false,
    // Nothing reads it until the end, and a full pipe would stop Terraform.
    stdout: "ignore" as const,
  };
  const apply = execa("terraform", ["apply", "-auto-approve", "-no-color"], options);
  const status = async () =>
    (await (await fetch(`${checkout.lab.env.AWS_ENDPOINT_URL_EKS}/_lab/clusters`)).json())[0]?.status;
  await until("the cluster to be asked for", async () => apply.exitCode !== null || (await status()), 600);
  apply.kill("SIGINT");
  expect((await apply).stderr).toContain("aws_eks_cluster.this");
  expect(managed("cluster").find(({ type }) => type === "aws_eks_cluster")?.instances[0].status).toBe("tainted");

  await until("EKS to finish", async () => (await status()) === "ACTIVE");
  const refused = await checkout.tryDeploy("cluster");
  expect([refused.exitCode, unwrapped(refused)]).toEqual([1, expect.stringContaining("Run `npx ekstack recover`")]);
  ok(await checkout.ekstack(["recover", "--yes"]));
  await checkout.deploy("cluster", "kube");
  expect(await checkout.plan("cluster")).toEqual([]);
  expect(await checkout.plan("kube")).toEqual([]);
});

describe("as the deploying role", () => {
  beforeAll(async () => {
    checkout.env = await checkout.lab.credentialsOf("deploy");
  });

  test("a pod runs", async () => {
    await checkout.apply(podOn("general", "test-pod"));
    expect(await checkout.running("test-pod")).toMatchObject({ "karpenter.sh/nodepool": "general" });
  });

  test("the cluster has its settings", async () => {
    expect((await checkout.aws("eks", "describe-cluster", "--name", "prod")).cluster).toMatchObject({
      deletionProtection: true,
      encryptionConfig: [{ resources: ["secrets"] }],
      kubernetesNetworkConfig: { ipFamily: "ipv6" },
      resourcesVpcConfig: { publicAccessCidrs: ["203.0.113.0/24"], securityGroupIds: [expect.any(String)] },
      upgradePolicy: { supportType: "STANDARD" },
    });
  });

  test("each private subnet routes through the NAT gateway of its own zone", async () => {
    const { Subnets } = await checkout.aws("ec2", "describe-subnets");
    const { NatGateways } = await checkout.aws("ec2", "describe-nat-gateways");
    const { RouteTables } = await checkout.aws("ec2", "describe-route-tables");
    const zoneOf = (id: string) => Subnets.find(({ SubnetId }) => SubnetId === id).AvailabilityZone;
    const zonePairs = NatGateways.map(({ NatGatewayId, SubnetId }) => {
      const table = RouteTables.find(({ Routes }) => Routes.some((route) => route.NatGatewayId === NatGatewayId));
      return [zoneOf(SubnetId), ...table.Associations.map((association) => zoneOf(association.SubnetId))];
    });
    expect(zonePairs).toHaveLength(2);
    for (const [gatewayZone, ...subnetZones] of zonePairs) expect(subnetZones).toEqual([gatewayZone]);
  });

  test("everything that takes tags has them, and every role has the boundary", async () => {
    const instances = [...managed("cluster"), ...managed("kube")].flatMap(({ type, instances }) =>
      instances.map(({ attributes }) => ({ type, ...attributes })),
    );
    const taggable = instances.filter((instance) => "tags_all" in instance);
    expect(taggable.length).toBeGreaterThan(30);
    for (const instance of taggable) expect(instance).toMatchObject({ tags_all: settings().tags });
    const roles = instances.filter(({ type }) => type === "aws_iam_role");
    expect(roles).toEqual(Array(6).fill(expect.objectContaining({ permissions_boundary: BOUNDARY, path: "/eks/" })));
  });

  test("service accounts and add-ons have their roles", async () => {
    const { associations } = await checkout.aws("eks", "list-pod-identity-associations", "--cluster-name", "prod");
    expect(associations.map(({ serviceAccount }: Record<string, string>) => serviceAccount).sort()).toEqual([
      "api",
      "efs-csi-controller-sa",
    ]);
    const inline = await checkout.aws(
      "iam",
      "get-role-policy",
      "--role-name",
      "prod-ap-northeast-1-pod-shop_api",
      "--policy-name",
      "statements",
    );
    expect(inline.PolicyDocument.Statement).toMatchObject([
      { ...OWN_FOLDER, Condition: { StringEquals: { "aws:Referer": AWKWARD } } },
    ]);

    const { Role } = await checkout.aws("iam", "get-role", "--role-name", "prod-ap-northeast-1-pod-shop_legacy");
    expect((await checkout.get("serviceaccount/legacy", "-n", "shop")).metadata.annotations).toMatchObject({
      "eks.amazonaws.com/role-arn": Role.Arn,
    });
    expect(JSON.stringify(Role.AssumeRolePolicyDocument)).toMatch(
      /"oidc\.eks\.[^"]+:sub":"system:serviceaccount:shop:legacy"/,
    );
  });
});

test("access holds within its namespace only", async () => {
  checkout.env = {};
  const env = await checkout.lab.credentialsOf("shop");
  const can = async (space: string) =>
    (await checkout.run("kubectl", ["auth", "can-i", "create", "deployments", "-n", space], { env })).stdout;
  expect([await can("shop"), await can("default")]).toEqual(["yes", expect.stringMatching(/^no/)]);
});

describe("edits that are stopped at plan", () => {
  afterAll(() => checkout.write({ "eks.yaml": settings() }));

  test("create-only settings, each by its name", async () => {
    const iam = {
      permissionsBoundary: BOUNDARY,
      path: "/eks/",
      clusterRoleName: "other",
      builtInNodeRoleName: "other-nodes",
    };
    checkout.write({
      "eks.yaml": settings({
        iam,
        ipFamily: "ipv4",
        secretsEncryption: false,
        network: { zones: ["ap-northeast-1c", "ap-northeast-1d"] },
      }),
    });
    const before = stateOf("cluster").serial;
    const result = await checkout.tryDeploy("cluster");
    for (const field of [
      "iam.clusterRoleName",
      "iam.builtInNodeRoleName",
      "ipFamily",
      "secretsEncryption",
      "network.cidr",
    ]) {
      expect(unwrapped(result)).toMatch(
        new RegExp(`${field}[^:]* cannot change: the running cluster has \\S+, [^.]+\\. Restore it`),
      );
    }
    expect(unwrapped(result)).toContain("network must keep a subnet in each of ap-northeast-1a, ap-northeast-1c");
    expect([result.exitCode, stateOf("cluster").serial]).toEqual([1, before]);
  });

  test("another account", async () => {
    checkout.write({ "eks.yaml": settings({ accountId: "111122223333", assumeRole: undefined }) });
    expect(unwrapped(await checkout.tryPlan("cluster"))).toContain("AWS account ID not allowed: 123456789012");
  });
});

test("ekstack plan labels a new zone, and the nodes that it rolls", async () => {
  checkout.write({ "eks.yaml": settings({ network: { ...settings().network, zones: 3 } }) });
  const { changes, warnings } = JSON.parse(ok(await checkout.ekstack(["plan", "--json"])).stdout);
  expect(changes.filter(({ effect }: { effect: string }) => effect !== "harmless")).toMatchObject([
    { stack: "kube", address: "kubectl_manifest.nodeclass_general", effect: "rolls-nodes" },
  ]);
  expect(warnings).toContainEqual(expect.stringContaining("The default NodeClass keeps the old ones"));
});

describe("protect", () => {
  const counts = () => ["cluster", "kube"].map((stack) => managed(stack).flatMap(({ instances }) => instances).length);

  test("stops cdktf destroy with nothing deleted", async () => {
    checkout.write({ "eks.yaml": settings() });
    const before = counts();
    const result = await checkout.cdktf(["destroy", "cluster", "kube", "--auto-approve"]);
    expect(result.exitCode).toBe(1);
    // cdktf exits before a pipe has taken all of a long plan, so the reason is read from Terraform.
    expect(unwrapped(await checkout.terraform("kube", ["destroy", "-auto-approve"]))).toMatch(
      /protected_\w*until_listed_under_allowLoss.* has lifecycle.prevent_destroy/,
    );
    expect(unwrapped(await checkout.terraform("cluster", ["destroy", "-auto-approve"]))).toContain("prevent_destroy");
    expect(counts()).toEqual(before);
  });

  test("holds until protect: false is deployed", async () => {
    checkout.write({ "eks.yaml": settings({ protect: false }) });
    await checkout.synth();
    const before = counts();
    expect(unwrapped(await checkout.terraform("cluster", ["destroy", "-auto-approve"]))).toContain(
      "Cluster prod is protected",
    );
    expect(counts()).toEqual(before);
    expect(
      (await checkout.run("aws", ["eks", "delete-cluster", "--name", "prod", "--region", "ap-northeast-1"])).all,
    ).toMatch(/protection/i);
  });

  test("once it is, the same destroy leaves nothing", async () => {
    await checkout.deploy("cluster", "kube");
    ok(await checkout.cdktf(["destroy", "cluster", "kube", "--auto-approve"]));
    expect(counts()).toEqual([0, 0]);
    expect((await checkout.aws("ec2", "describe-vpcs", "--filters", "Name=is-default,Values=false")).Vpcs).toEqual([]);
    expect((await checkout.aws("iam", "list-roles", "--path-prefix", "/eks/")).Roles).toEqual([]);
  });
});
