import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { SqsQueue } from "@cdktf/provider-aws/lib/sqs-queue";
import { config, role } from "../support/builders";
import { folderWith, writeFiles } from "../support/files";
import { addresses, synth, synthIn } from "../support/synth";

const eks = (settings: object) => synth(settings).cluster.resource.aws_eks_cluster.this;

test("the addresses, which users' state depends on, stay as they are", () => {
  expect(addresses(synth().cluster)).toEqual([
    "aws_autoscaling_group.group",
    "aws_cloudwatch_log_group.cluster",
    "aws_default_security_group.unused",
    "aws_ec2_tag.cluster_security_group",
    "aws_eip.nat",
    "aws_eks_access_entry.nodes",
    "aws_eks_access_entry.principal",
    "aws_eks_access_policy_association.nodes",
    "aws_eks_access_policy_association.principal",
    "aws_eks_cluster.this",
    "aws_eks_node_group.group",
    "aws_iam_role.builtin_nodes",
    "aws_iam_role.cluster",
    "aws_iam_role.nodes",
    "aws_iam_role_policy.cluster_custom-tags",
    "aws_iam_role_policy.cluster_secrets",
    "aws_iam_role_policy_attachment.builtin_nodes",
    "aws_iam_role_policy_attachment.cluster",
    "aws_iam_role_policy_attachment.nodes",
    "aws_internet_gateway.this",
    "aws_kms_alias.secrets",
    "aws_kms_key.secrets",
    "aws_nat_gateway.this",
    "aws_route.private",
    "aws_route.public",
    "aws_route_table.private",
    "aws_route_table.public",
    "aws_route_table_association.private",
    "aws_route_table_association.public",
    "aws_subnet.private",
    "aws_subnet.public",
    "aws_vpc.this",
    "terraform_data.access_propagated",
    "terraform_data.account",
    "terraform_data.admins",
    "terraform_data.creator",
    "terraform_data.drain",
    "terraform_data.drain_confirmed",
    "terraform_data.existing_cluster",
    "terraform_data.guard",
    "terraform_data.loss_check",
    "terraform_data.nat_zone",
    "terraform_data.node_groups",
    "terraform_data.preconditions",
    "terraform_data.protected_profile_until_listed_under_allowLoss",
    "terraform_data.protected_resource_until_listed_under_allowLoss",
    "terraform_data.role_propagated",
    "terraform_data.upgrade_checked",
    "terraform_data.zones",
  ]);
});

test.each([true, false])("every output is there, and none is sensitive, with autoMode %s", (autoMode) => {
  // The stack keeps the one that is left out for itself.
  const { ekstack_protected, ...output } = synth({ autoMode }).cluster.output;
  expect(Object.keys(output).join(" ")).toBe(
    "cluster_admins cluster_ca cluster_endpoint cluster_name cluster_version node_role_arn node_role_name node_security_group_id private_subnet_ids public_subnet_ids vpc_id",
  );
  expect(JSON.stringify(output)).not.toContain("sensitive");
});

test.each([true, false])("all three Auto Mode switches are written as %s", (enabled) => {
  expect(eks({ autoMode: enabled })).toMatchObject({
    bootstrap_self_managed_addons: false,
    compute_config: { enabled },
    storage_config: { block_storage: { enabled } },
    kubernetes_network_config: { elastic_load_balancing: { enabled } },
  });
});

test("the control plane does not wait for NAT, directly or through anything else", () => {
  const { resource, locals } = synth().cluster;
  const bodyOf = (address: string) => {
    const [type, name] = address.split(".");
    return type === "local" ? locals[name] : resource[type]?.[name];
  };
  const reached = new Set(["aws_eks_cluster.this"]);
  for (const address of reached) {
    for (const [next] of JSON.stringify(bodyOf(address) ?? "").matchAll(/(aws_\w+|terraform_data|local)\.[\w-]+/g))
      reached.add(next);
  }
  expect([...reached]).toEqual(expect.arrayContaining(["aws_vpc.this", "aws_iam_role_policy_attachment.cluster"]));
  expect([...reached].filter((address) => /nat|route|eip/.test(address))).toEqual([]);
});

test("a network without NAT has no gateway and no private route", () => {
  const { resource } = synth({ network: { nat: "none" } }).cluster;
  expect(resource.aws_nat_gateway).toBeUndefined();
  expect(Object.keys(resource.aws_route)).toEqual(["public"]);
});

test("the order of access entries and zones does not matter", () => {
  const access = [
    { principal: role("a"), policy: "view", namespaces: ["x", "y"] },
    { principal: role("b"), policy: "edit" },
  ];
  const zones = ["ap-northeast-1a", "ap-northeast-1c"];
  expect(synth({ access: access.toReversed(), network: { zones: zones.toReversed() } }).cluster).toEqual(
    synth({ access, network: { zones } }).cluster,
  );
});

test("role names fit IAM, and stay apart, for the longest cluster names", () => {
  const names = ["a", "b"].flatMap((last) =>
    Object.values<{ name: string }>(synth({ name: "x".repeat(99) + last }).cluster.resource.aws_iam_role).map(
      ({ name }) => name,
    ),
  );
  expect(new Set(names).size).toBe(6);
  expect(Math.max(...names.map((name) => name.length))).toBe(64);
});

test("the user's own resources join either stack, under the guard", () => {
  const { cluster, kube } = synthIn(folderWith({ "eks.yaml": config() }), "eks.yaml", (clusterStack, kubeStack) => {
    new SqsQueue(clusterStack, "jobs", { tags: { vpc: clusterStack.network.vpcId.text } });
    new SqsQueue(kubeStack, "events", { name: kubeStack.outputs.get("cluster_name").text });
  });
  expect(cluster.resource.aws_sqs_queue.jobs.tags.vpc).toBe("${aws_vpc.this.id}");
  expect(kube.resource.aws_sqs_queue.events.name).toBe("${data.terraform_remote_state.cluster.outputs.cluster_name}");
  expect(cluster.resource.terraform_data.guard.depends_on).toEqual(
    addresses(cluster).filter((a) => a !== "terraform_data.guard"),
  );
});

describe("state", () => {
  const initialize = (dir: string) => {
    const file = join(dir, "cdktf.out/stacks/cluster/.terraform/terraform.tfstate");
    mkdirSync(join(file, ".."), { recursive: true });
    writeFileSync(file, "{}");
    return () => existsSync(file);
  };
  afterEach(() => delete process.env.EKSTACK_STATE_DIR);

  test("is keyed by name and region, beside the config", () => {
    const { cluster, kube } = synth();
    const path = "<dir>/.ekstack/state/demo-ap-northeast-1/cluster.tfstate";
    expect(cluster.terraform.backend).toEqual({ local: { path } });
    expect(kube.data.terraform_remote_state.cluster.config).toEqual({ path });
  });

  test("Terraform's memory of the backend is dropped whenever the backend is another, and only then", () => {
    const dir = folderWith({ "eks.yaml": config(), "other.yaml": config({ name: "other" }) });
    synthIn(dir);
    const remembers = initialize(dir);
    writeFiles(dir, { "eks.yaml": config({ protect: false }) });
    synthIn(dir);
    expect(remembers()).toBe(true);
    synthIn(dir, "other.yaml");
    expect(remembers()).toBe(false);

    initialize(dir);
    process.env.EKSTACK_STATE_DIR = join(dir, "lab");
    expect(synthIn(dir, "other.yaml").cluster.terraform.backend.local.path).toBe(
      "<dir>/lab/other-ap-northeast-1/cluster.tfstate",
    );
    expect(remembers()).toBe(false);
  });
});

test("a roll of many nodes, and the deletion of a cluster, get longer than the provider would give them", () => {
  const { resource } = synth({ nodeGroups: { web: {} } }).cluster;
  expect(resource.aws_eks_node_group.group.timeouts).toEqual({ update: "48h" });
  expect(resource.aws_eks_cluster.this.timeouts).toEqual({ delete: "60m" });
});

test("the European Sovereign Cloud is a partition of its own", () => {
  const arns = JSON.stringify(synth({ region: "eusc-de-east-1" }).cluster).match(/arn:aws[\w-]*/g);
  expect([...new Set(arns)]).toEqual(["arn:aws-eusc"]);
});

test.each(["cluster", "kube"] as const)("stack %s holds the caller to the account that it recorded", (stack) => {
  const { lifecycle } = synth()[stack].resource.terraform_data.account;
  expect(lifecycle).toMatchObject({
    ignore_changes: ["input"],
    postcondition: [{ condition: "${self.input.id == data.aws_caller_identity.current.account_id}" }],
  });
});

test("hybrid nodes get the Pod Identity agent with its DaemonSet for them, once a pod has a role", () => {
  const hybridNodes = { remoteNodeNetworks: ["10.80.0.0/16"], gatewayId: "tgw-0000000a" };
  const agentWith = (settings: object) =>
    Object.values<Record<string, string>>(synth({ hybridNodes, ...settings }).cluster.resource.aws_eks_addon).find(
      ({ addon_name }) => addon_name === "eks-pod-identity-agent",
    );
  expect(agentWith({})).toBeUndefined();
  expect(agentWith({ serviceAccounts: { "default/api": { roleArn: role("api") } } })?.configuration_values).toBe(
    '${jsonencode({"daemonsets" = {"hybrid" = {"create" = true}}})}',
  );
});
