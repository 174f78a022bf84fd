// Ordinary CDKTF code beside the two stacks.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { IamPolicy } from "@cdktf/provider-aws/lib/iam-policy";
import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { Route } from "@cdktf/provider-aws/lib/route";
import { SqsQueue } from "@cdktf/provider-aws/lib/sqs-queue";
import { ConfigMapV1 } from "@cdktf/provider-kubernetes/lib/config-map-v1";
import {
  App,
  Aspects,
  Fn,
  Lazy,
  TerraformIterator,
  TerraformOutput,
  TerraformStack,
  TerraformVariable,
  Testing,
} from "cdktf";
import { Construct } from "constructs";
import {
  Addons,
  ClusterStack,
  type ConfigInput,
  ControlPlane,
  ExistingNetwork,
  KubeStack,
  literals,
  loadProject,
  MadeNetwork,
  NodeGroupInstance,
  NodeGroups,
  Role,
  tf,
  trustService,
} from "../../index";
import { AWKWARD, config, namespace, nodeClass, nodePool, object, workloadSpec } from "../support/builders";
import { type Files, folderWith } from "../support/files";
import { TODAY } from "../support/findings";
import { objectsOf } from "../support/synth";
import { validateAll } from "../support/validate";

const toValidate: Record<string, object>[] = [];

function appIn(files: Files = {}, variables?: Record<string, unknown>) {
  const dir = folderWith({ "eks.yaml": config(), ...files });
  process.env.EKSTACK_STATE_DIR = join(dir, "state");
  const app = new App({ outdir: join(dir, "out"), stackTraces: false });
  const load = (given: string | object = join(dir, "eks.yaml")) =>
    loadProject({ config: given as string | ConfigInput, today: TODAY, variables });
  const synth = (...ids: string[]) => {
    app.synth();
    const stacks = ids.map((id) => JSON.parse(readFileSync(join(dir, "out/stacks", id, "cdk.tf.json"), "utf8")));
    toValidate.push(...stacks);
    return stacks;
  };
  return { app, dir, load, synth };
}

function pair(files: Files = {}) {
  const { app, load, ...rest } = appIn(files);
  const project = load();
  return { app, project, cluster: new ClusterStack(app, project), ...rest };
}

function plainStack(app: App, id: string) {
  const stack = new TerraformStack(app, id);
  new AwsProvider(stack, "aws", { region: "ap-northeast-1" });
  return stack;
}

const OUTPUTS = "data.terraform_remote_state.cluster.outputs";
const site = (data: object) => object("v1", "ConfigMap", "site", { data });

describe("a token", () => {
  test("in a statement is the reference, and the text beside it stays text", () => {
    const { app, project, cluster, synth } = pair();
    new KubeStack(app, project, cluster);
    const queue = new SqsQueue(cluster, "orders");
    const policy = new IamPolicy(cluster, "own", { policy: "{}" });
    const Resource = [queue.arn, `\${aws:x/${queue.name}$`];
    cluster.addServiceAccount("default/api", { policies: [policy.arn], statements: [{ Action: "sqs:*", Resource }] });
    const [json, kube] = synth("cluster", "kube");
    expect(json.resource.aws_iam_role_policy.pod_default_api_statements.policy).toContain(
      '[aws_sqs_queue.orders.arn, join("", ["$\\u007baws:x/", aws_sqs_queue.orders.name, "$"])]',
    );
    expect(json.resource.aws_iam_role_policy_attachment.pod_default_api_by_reference.for_each).toBe(
      '${{("aws_iam_policy.own.arn") = aws_iam_policy.own.arn}}',
    );
    expect(Object.keys(objectsOf(kube))).toEqual(["serviceaccount_default_api"]);
  });

  test("in variables reaches a manifest, where a file's look-alike stays text", () => {
    const manifests = [site({ url: "${unclosed ${queue}", text: AWKWARD, other: "${other}" })];
    const settings = config({ variables: { queue: "sample", other: "${TfToken[TOKEN.1]}" } });
    const { app, project, cluster, synth } = pair({ "eks.yaml": settings, "manifests/a.yaml": manifests });
    new KubeStack(app, project, cluster, { variables: { queue: new SqsQueue(cluster, "orders").url } });
    const [json, kube] = synth("cluster", "kube");
    const { url, text, other } = objectsOf(kube).configmap_default_site.data;
    const [, output] = /^\$\$\{unclosed \$\{data\.terraform_remote_state\.cluster\.outputs\.(.*)\}$/.exec(url) ?? [];
    expect(json.output[output].value).toBe("${aws_sqs_queue.orders.url}");
    expect([text, other]).toEqual([expect.stringContaining('$${TfToken${"["}TOKEN.0]}'), '$${TfToken${"["}TOKEN.1]}']);
  });

  test("for a class's KMS key gives the cluster's role its rights", () => {
    const manifests = [nodeClass("own", { ephemeralStorage: { kmsKeyID: "${key}" } }), nodePool("own", "own")];
    const settings = config({ variables: { key: "alias/sample" } });
    const { app, project, cluster, synth } = pair({ "eks.yaml": settings, "manifests/a.yaml": manifests });
    new KubeStack(app, project, cluster, { variables: { key: new SqsQueue(cluster, "key").arn } });
    const [{ resource }] = synth("cluster");
    expect(resource.aws_iam_role_policy["cluster_more-volume-keys"].policy).toContain("aws_sqs_queue.key.arn");
  });

  test("cannot name an object", () => {
    const files = { "eks.yaml": config({ variables: { n: "a" } }), "manifests/a.yaml": [namespace("${n}")] };
    const { app, project, cluster } = pair(files);
    const variables = { n: new SqsQueue(cluster, "q").name };
    expect(() => new KubeStack(app, project, cluster, { variables })).toThrow(/no name that is known at synth/);
  });

  test("of another stack may stand for any id or ARN of a config, and no rule objects", () => {
    const { app, load, synth } = appIn();
    const base = plainStack(app, "base");
    const vpc = new MadeNetwork(base, "Vpc", { cluster: { name: "base", region: "ap-northeast-1" } });
    const { arn } = new SqsQueue(base, "any");
    const ids = vpc.publicSubnetIds.list;
    const rights = { policies: [arn, ...ids], statements: [{ Action: "s3:*", Resource: ids }] };
    const group = { ...rights, subnets: ids, securityGroups: [arn, ...ids], tags: { a: arn }, metadataHopLimit: 1 };
    const project = load(
      config({
        manifests: false,
        tags: { vpc: vpc.vpcId.text },
        network: { vpcId: vpc.vpcId.text, privateSubnets: vpc.privateSubnetIds.list, publicSubnets: [arn] },
        endpoint: { securityGroups: [arn, ...ids] },
        secretsEncryption: arn,
        iam: { permissionsBoundary: arn },
        access: [{ principal: arn, policy: "view" }],
        serviceAccounts: {
          "default/a": rights,
          "default/b": { roleArn: arn },
          "default/c": { roleArn: arn, identity: "irsa" },
        },
        addons: { "aws-ebs-csi-driver": { serviceAccountRoleArn: arn, configuration: { a: arn } } },
        nodeGroups: {
          a: {
            ...group,
            userData: `echo \${HOME} ${arn}`,
            disk: { kmsKeyArn: arn },
            ssh: { keyName: "k", securityGroups: [arn] },
          },
          b: { ...group, type: "selfManaged", ami: arn },
          c: { launchTemplate: { id: arn, version: 1 } },
        },
      }),
    );
    expect(project.findings).toEqual([]);
    const cluster = new ClusterStack(app, project);
    new KubeStack(app, project, cluster);
    const stacks = synth("base", "cluster", "kube");
    expect(JSON.stringify(stacks)).not.toContain("TfToken");
    expect(stacks[1].data.aws_vpc.existing.id).toMatch(
      /^\$\{data\.terraform_remote_state\..*base\.outputs\.Vpc_outputvpc_id_\w+\}$/,
    );
    expect(cluster.dependencies).toEqual([base]);
  });

  test("that is a lazy constant is text", () => {
    const { cluster, synth } = pair();
    new TerraformOutput(cluster, "a", { value: tf`upper(${Lazy.stringValue({ produce: () => 'say "a"' })})` });
    const number = new TerraformVariable(cluster, "n", { type: "number" }).numberValue;
    new TerraformOutput(cluster, "b", { value: literals({ b: tf`${number} + 1` }) });
    const [{ output }] = synth("cluster");
    expect([output.a.value, output.b.value]).toEqual(['${upper("say \\"a\\"")}', { b: "${var.n + 1}" }]);
  });
});

describe("a handle", () => {
  test("works in Fn and in an iterator", () => {
    const { cluster, synth } = pair();
    const { vpcId, privateSubnetIds, privateRouteTableIds } = cluster.network;
    const tags = {
      a: Fn.element(privateSubnetIds.list, 0),
      b: Fn.join(",", privateSubnetIds.list),
      c: Fn.upper(vpcId.text),
    };
    new SqsQueue(cluster, "q", { tags: { ...tags, d: `in ${vpcId.text}`, e: Fn.lower(tf`true ? "A" : "B"`.text) } });
    const tables = TerraformIterator.fromList(privateRouteTableIds.list);
    new Route(cluster, "peer", {
      forEach: tables,
      routeTableId: tables.value,
      destinationCidrBlock: "10.9.0.0/16",
      gatewayId: "local",
    });
    const [{ resource }] = synth("cluster");
    const subnets = "[for subnet in aws_subnet.private : subnet.id]";
    expect(resource.aws_sqs_queue.q.tags).toEqual({
      a: `\${element(${subnets}, 0)}`,
      b: `\${join(",", ${subnets})}`,
      c: "${upper(aws_vpc.this.id)}",
      d: "in ${aws_vpc.this.id}",
      e: '${lower((true ? "A" : "B"))}',
    });
    expect(resource.aws_route.peer.for_each).toBe("${toset([for table in aws_route_table.private : table.id])}");
  });

  test.each([
    ["a VPC that is made", {}],
    ["one that exists", { network: { vpcId: "vpc-0000000a", privateSubnets: ["subnet-0000000a", "subnet-0000000b"] } }],
    ["someone else's cluster", { existingCluster: true, version: undefined }],
  ])("of %s is a named output in kube", (_name, settings) => {
    const { app, project, cluster, synth } = pair({ "eks.yaml": config(settings) });
    const kube = new KubeStack(app, project, cluster);
    const data = {
      vpc: cluster.network.vpcId.text,
      table: Fn.element(cluster.network.privateRouteTableIds.list, 0),
      node: tf`upper(${cluster.nodeRole.name})`.text,
      role: cluster.addServiceAccount("default/api", { identity: "irsa" }).roleArn,
      host: kube.connection.host,
    };
    new ConfigMapV1(kube, "site", { metadata: { name: "site" }, data, dependsOn: kube.ready });
    const [json, { resource }] = synth("cluster", "kube");
    expect(resource.kubernetes_config_map_v1.site.data).toEqual({
      vpc: `\${${OUTPUTS}.vpc_id}`,
      table: `\${element(${OUTPUTS}.private_route_table_ids, 0)}`,
      node: `\${upper(${OUTPUTS}.node_role_name)}`,
      role: `\${${OUTPUTS}.pod_default_api_role_arn}`,
      host: `\${${OUTPUTS}.cluster_endpoint}`,
    });
    expect(Object.keys(json.output)).toEqual(
      expect.arrayContaining(["private_route_table_ids", "pod_default_api_role_arn"]),
    );
    expect(resource.kubernetes_config_map_v1.site.depends_on).toEqual(["kubectl_manifest.serviceaccount_default_api"]);
  });
});

test("an added service account brings the agent to node groups, annotates a manifest's, and precedes workloads", () => {
  const manifests = [
    namespace("shop"),
    object("v1", "ServiceAccount", "old", {}, { namespace: "shop" }),
    ...["api", "web"].map((name) =>
      object("apps/v1", "Deployment", name, { spec: workloadSpec(name) }, { namespace: "shop" }),
    ),
  ];
  const { app, project, cluster, synth } = pair({
    "eks.yaml": config({ nodeGroups: { a: {} } }),
    "manifests/a.yaml": manifests,
  });
  cluster.addServiceAccount("shop/old", { identity: "irsa" });
  new KubeStack(app, project, cluster);
  cluster.addServiceAccount("shop/api");
  expect(() => cluster.addServiceAccount("shop/api")).toThrow(/has a role already/);
  expect(() => cluster.addServiceAccount("api")).toThrow(/addServiceAccount\("api"\)/);
  const [json, kube] = synth("cluster", "kube");
  expect(json.resource.aws_eks_addon).toHaveProperty(["eks-pod-identity-agent"]);
  expect(objectsOf(kube).serviceaccount_shop_old.metadata.annotations).toEqual({
    "eks.amazonaws.com/role-arn": expect.stringContaining("/demo-ap-northeast-1-pod-shop_old"),
  });
  expect(kube.resource.kubectl_manifest.deployment_shop_web.depends_on).toContain(
    "kubectl_manifest.serviceaccount_shop_api",
  );
});

describe("several clusters", () => {
  test("under constructs of their own need ids, and then are four stacks that know nothing of each other", () => {
    const { app, load, synth } = appIn();
    const [dev, prod] = ["dev", "prod"].map((name) => load(config({ name, manifests: false })));
    const first = new Construct(app, "dev");
    const second = new Construct(app, "prod");
    new KubeStack(first, dev, new ClusterStack(first, dev));
    expect(() => new ClusterStack(second, prod)).toThrow(
      expect.objectContaining({ text: expect.stringContaining("id:") }),
    );
    expect(() => new ClusterStack(second, dev, { id: "again" })).toThrow(/would keep one state/);

    new KubeStack(second, prod, new ClusterStack(second, prod, { id: "prod-cluster" }), { id: "prod-kube" });
    const [, , cluster, kube] = synth("cluster", "kube", "prod-cluster", "prod-kube");
    expect(kube.data.terraform_remote_state.cluster.config.path).toBe(cluster.terraform.backend.local.path);
    expect(JSON.stringify(cluster)).not.toMatch(/dev-ap|"dev"/);
    expect(JSON.stringify(Testing.synth(new ClusterStack(new App({ outdir: app.outdir }), dev)))).not.toContain("prod");
  });
});

test("a role at an address of ours is refused, and one at another is the user's", () => {
  const props = { name: "mine", description: "Mine", trust: trustService("ec2.amazonaws.com") };
  const clashing = pair();
  new Role(clashing.cluster, "nodes", props);
  expect(() => clashing.synth()).toThrow(/cluster\/nodes\/role\.nodes are both at the address aws_iam_role\.nodes/);
  const { cluster, synth } = pair();
  new Role(cluster, "mine", props);
  expect(synth("cluster")[0].resource.aws_iam_role.mine.name).toBe("mine");
});

test("an Aspect reaches each node group, and an override only its own", () => {
  const { cluster, synth } = pair({ "eks.yaml": config({ nodeGroups: { a: {}, b: {}, c: { type: "selfManaged" } } }) });
  const seen: string[] = [];
  Aspects.of(cluster).add({
    visit: (node) => node instanceof NodeGroupInstance && (seen.push(node.key), node.addTags({ team: node.key })),
  });
  cluster.nodeGroups.get("b").addOverride("node_repair_config.enabled", true);
  cluster.nodeGroups.get("c").addOverride("capacity_rebalance", true);
  expect(() => cluster.nodeGroups.get("b").addOverride("tags", {})).toThrow(/cannot be overridden/);
  expect(() => cluster.nodeGroups.get("d")).toThrow(/no node group "d"/);
  const [{ resource }] = synth("cluster");
  expect(seen).toEqual(["a", "b", "c"]);
  expect(resource.aws_eks_node_group.group.node_repair_config.enabled).toBe(
    '${(each.key == "b" ? true : each.value.node_repair)}',
  );
  expect(resource.aws_autoscaling_group.group.capacity_rebalance).toBe('${(each.key == "c" ? true : null)}');
});

test("two clusters of constructs fit in one plain stack, on subnets that it makes", () => {
  const { app, synth } = appIn();
  const stack = plainStack(app, "plain");
  const region = "ap-northeast-1";
  const made = new MadeNetwork(stack, "Vpc", { cluster: { name: "vpc", region } });
  for (const name of ["a", "b"]) {
    const scope = new Construct(stack, name);
    const subnets = { vpcId: made.vpcId.text, privateSubnets: made.privateSubnetIds.list };
    const network = new ExistingNetwork(scope, "Network", { cluster: { name, region }, ...subnets });
    const cluster = new ControlPlane(scope, "ControlPlane", { name, region, version: "1.36", network });
    const addons = new Addons(scope, "Addons", { cluster, addons: { "vpc-cni": {}, "aws-ebs-csi-driver": {} } });
    new NodeGroups(scope, "Groups", { cluster, addons: addons.resources, groups: { web: {} } });
  }
  expect(Object.keys(synth("plain")[0].resource.aws_eks_cluster)).toHaveLength(2);
});

test("a stack that is built in a test writes nothing", () => {
  const { cluster, dir } = pair();
  expect(Testing.synth(cluster)).toContain("aws_eks_cluster");
  expect(existsSync(join(dir, "state"))).toBe(false);
});

test("Terraform finds every stack of this file valid", async () => {
  expect(toValidate.length).toBeGreaterThan(20);
  expect((await validateAll(toValidate)).flat()).toEqual([]);
});
