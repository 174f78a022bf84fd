// What `import cluster --terraform-state` decides for each address of the old root.
import { join } from "node:path";
import { importWithOldRoot } from "../../src/commands/convert/cluster/old-root/hand-over";
import { readOldRoot } from "../../src/commands/convert/cluster/old-root/state";
import { role } from "../support/builders";
import { folderWith } from "../support/files";
import { CLUSTER_ARN, imported, readable, snapshotOf } from "../support/imported-cluster";
import { KEY } from "../support/key-edits";
import { synthFiles } from "../support/synth";

type Resources = Record<string, object>;

/** Returns what `terraform show -json` prints for resources with these addresses and values. */
function shownState(resources: Resources, outputs = {}) {
  const rootModule = { resources: [] as object[], child_modules: [] as (typeof rootModule)[], address: undefined };
  for (const [address, { sensitive_values, ...values }] of Object.entries<Record<string, unknown>>(resources)) {
    const [, modules, isData, type, name] = /^((?:module\.[^.]+\.)*)(data\.)?(\w+)\.(\w+)/.exec(address);
    let module = rootModule;
    for (const call of modules.match(/module\.[^.]+/g) ?? []) {
      const child = { address: [module.address ?? [], call].flat().join("."), resources: [], child_modules: [] };
      if (!module.child_modules.some((each) => each.address === child.address)) module.child_modules.push(child);
      module = module.child_modules.find((each) => each.address === child.address);
    }
    module.resources.push({ address, mode: isData ? "data" : "managed", type, name, values, sensitive_values });
  }
  return { values: { root_module: rootModule, outputs } };
}

const read = (state: object) => readOldRoot(join(folderWith({ "state.json": JSON.stringify(state) }), "state.json"));

function handOver(resources: Resources, outputs = {}, snapshot = snapshotOf()) {
  const result = readable(importWithOldRoot(snapshot, read(shownState(resources, outputs)), "."));
  const fates = Object.fromEntries(result.resources.map(({ address, fate }) => [address, fate]));
  return { ...result, fates, removed: result.files["removed.tf"].match(/(?<=from = ).*/g) };
}

const KEY_ID = KEY.split("/")[1];
const CLUSTER = { id: "shop", name: "shop", arn: CLUSTER_ARN, endpoint: "https://shop.example", key: KEY };
const MODULE = {
  "module.eks.data.aws_partition.current[0]": {},
  "module.eks.aws_eks_cluster.this[0]": CLUSTER,
  "module.eks.aws_security_group.node[0]": { id: "sg-0000000d", name: "shop-node" },
  "module.eks.aws_security_group_rule.node": { security_group_id: "sg-0000000d" },
  "module.eks.time_sleep.this[0]": {},
  "module.eks.module.kms.aws_kms_key.this[0]": { id: KEY_ID, arn: KEY },
  "module.vpc.aws_vpc.this[0]": { id: "vpc-0000000a" },
};

test("the module leaves whole, the VPC stays, and the stack imports and protects what has no keys", () => {
  const { fates, removed, files } = handOver(MODULE);
  expect(Object.values(fates).join(" ")).toBe("forgotten adopted adopted adopted forgotten adopted stays");
  expect(removed).toEqual(["module.eks"]);
  const { cluster } = synthFiles(files);
  expect(cluster.import).toContainEqual({ to: "aws_kms_key.adopted_this", id: KEY_ID });
  expect(cluster.resource.aws_kms_key.adopted_this.lifecycle).toMatchObject({ ignore_changes: "all" });
  expect(JSON.stringify(cluster.resource.terraform_data)).toContain("aws_kms_key.adopted_this");
});

test("a key under which something else keeps data is never ours to delete", () => {
  const { fates, said, written } = handOver({ ...MODULE, "aws_db_instance.main": { kms_key_id: KEY } });
  expect(fates["module.eks.module.kms.aws_kms_key.this[0]"]).toBe("unmanaged");
  expect(said).toMatch(/^These leave the old root with module.eks[^]*aws_kms_key/);
  expect(Object.values(written.adopted.resources)).toEqual(["sg-0000000d"]);
});

test("each reference to what leaves is listed with its replacement", () => {
  const rule = { "aws_security_group_rule.db": { security_group_id: "sg-1", source_security_group_id: "sg-0000000d" } };
  const { references, files } = handOver({ ...MODULE, ...rule }, { api: { value: "https://shop.example/version" } });
  expect(references.map(({ address, replacement }) => `${address} ${replacement}`)).toEqual([
    'aws_security_group_rule.db.source_security_group_id "sg-0000000d"',
    "output.api data.aws_eks_cluster.adopted.endpoint",
  ]);
  expect(files["removed.tf"]).toContain('data "aws_eks_cluster" "adopted"');
});

test("plain resources leave one by one, and only those that the cluster uses", () => {
  const { removed } = handOver({
    "aws_eks_cluster.main": CLUSTER,
    "aws_kms_key.secrets": { id: KEY_ID, arn: KEY },
    "aws_kms_key.backups": { id: "other", arn: "arn:other" },
    'aws_iam_role.each["workers"]': { id: "workers", name: "workers", arn: role("workers") },
    'aws_iam_role.each["ci"]': { id: "ci", name: "ci", arn: role("ci") },
  });
  expect(removed).toEqual([
    "aws_eks_cluster.main",
    "aws_kms_key.secrets",
    'aws_iam_role.each["workers"]',
    expect.stringMatching(/^aws_iam_role\.adopted_/),
  ]);
});

test("a role that the old root does not hold is only referred to", () => {
  const workers = { "module.eks.aws_iam_role.workers": { id: "workers", name: "workers", arn: role("workers") } };
  const { written } = handOver({ ...MODULE, ...workers });
  expect(Object.keys(written.adopted.roles)).toEqual(["workers"]);
  expect(written.iam.clusterRoleArn).toBe(role("service-role/control"));
});

test("another module stays whole if part of it cannot be adopted, and nothing gets two owners", () => {
  const { fates, written, said } = handOver({
    ...MODULE,
    "module.karpenter.aws_eks_access_entry.node": { cluster_name: "shop", principal_arn: role("creator") },
    "module.karpenter.aws_sqs_queue.this": { id: "queue" },
  });
  expect(fates["module.karpenter.aws_eks_access_entry.node"]).toBe("stays");
  expect(written.access).toBeUndefined();
  expect(said).toContain("module.karpenter stays in the old root with all that it holds, because its aws_sqs_queue");
});

describe("a Helm release", () => {
  const release = (values: object, more: object = {}) =>
    handOver({
      ...MODULE,
      "helm_release.web": {
        name: "web",
        namespace: "shop",
        chart: "web",
        repository: "https://charts.example.com",
        metadata: [{ version: "1.2.3", values: JSON.stringify(values) }],
        ...more,
      },
    });

  test("becomes a chart that refers to each secret, and whose other values stay text", () => {
    const values = { db: { dsn: "(sensitive value)", password: "hunter2-a" }, env: ["x=hunter2-b"], name: "${name}" };
    const set_sensitive = [{ value: "hunter2-c" }, { value: "hunter2-b" }];
    const result = release(values, { set_sensitive, repository_username: "me", repository_password: "hunter2-d" });
    expect(JSON.stringify(result)).not.toContain("hunter2");
    expect(result.written.charts.web).toMatchObject({ version: "1.2.3", values: { name: "$${name}" } });
    expect(result.said).toContain("with the keys db.dsn, db.password, env[0] and repository_password.");
    expect(synthFiles(result.files).kube.resource.helm_release).toBeDefined();
  });

  test.each([
    ["sensitive values", { sensitive_values: { values: [true] } }],
    ["a post-renderer", { postrender: [{ binary_path: "kustomize" }] }],
    ["a local chart that is not there", { repository: null }],
  ])("stays in the old root with %s", (_, more) => {
    const result = release({ token: "hunter2" }, more);
    expect(result.fates["helm_release.web"]).toBe("stays");
    expect(result.said).toContain("helm_release.web is not converted.");
    expect(JSON.stringify(result)).not.toContain("hunter2");
  });
});

test.each([
  [{ lineage: "a", resources: [] }, /is a raw state file/],
  [{ planned_values: {} }, /is a plan/],
  [{ format_version: "1.0" }, /is empty, or not a Terraform state/],
  [shownState({ "aws_eks_cluster.main": { arn: "arn:other" } }), /does not hold .*shop. It holds arn:other/],
])("the wrong file is refused: %j", (state, message) => {
  expect(() => importWithOldRoot(snapshotOf(), read(state), ".")).toThrow(message);
});

test("without a state, what runs in the cluster is carried or listed", () => {
  const kubernetes = {
    awsAuth: [
      { principal: role("ops"), username: "ops", groups: ["system:masters"] },
      { principal: role("old-nodes"), groups: ["system:nodes"] },
    ],
    irsaRoles: { "shop/api": role("api") },
    releases: ["kube-system/karpenter"],
    karpenter: { name: "kube-system/karpenter", queue: "Karpenter-shop" },
    nodeClasses: [],
  };
  const cluster = { accessConfig: { authenticationMode: "API_AND_CONFIG_MAP" as const } };
  const { written, said } = imported({ cluster, oidcProvider: "arn" }, { kubernetes });
  expect(written.serviceAccounts).toEqual({ "shop/api": { identity: "irsa", roleArn: role("api"), create: false } });
  expect(said).toContain(`- {"principal":"${role("ops")}","policy":"cluster-admin","username":"ops"}`);
  expect(said).not.toContain("old-nodes");
  expect(said).toMatch(/Helm releases stay .*kube-system\/karpenter[^]*queue Karpenter-shop/);
});
