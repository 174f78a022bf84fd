// Settings that are judged on the synthesized Terraform, some because the lab cannot carry them.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { config, namespace, nodeClass, object, role } from "../support/builders";
import { folderWith, ROOT, writeFiles } from "../support/files";
import { objectsOf, synth, synthIn } from "../support/synth";

const statements = (policy: { policy: string }) => JSON.parse(policy.policy).Statement;

test("dev and prod share manifests, and differ in variables, pools and state", () => {
  const dir = folderWith();
  cpSync(join(ROOT, "examples/dev-and-prod"), dir, { recursive: true });
  const [dev, prod] = ["dev.yaml", "prod.yaml"].map((file) => synthIn(dir, file));
  const [devObjects, prodObjects] = [dev, prod].map(({ kube }) => objectsOf(kube));
  expect(devObjects.nodepool_general.spec.template.spec.requirements[0].values).toEqual(["spot"]);
  expect(prodObjects.nodepool_general.spec.limits).toEqual({ cpu: "500" });
  expect(devObjects.nodepool_gpu).toBeUndefined();
  expect(prodObjects.nodepool_gpu.spec.template.spec.taints).toHaveLength(1);
  expect(dev.cluster.terraform.backend).not.toEqual(prod.cluster.terraform.backend);
});

test.each([
  ["cn-northwest-1", "aws-cn"],
  ["us-gov-west-1", "aws-us-gov"],
])("in %s every ARN is in %s", (region, partition) => {
  const { cluster, kube } = synth(
    {
      region,
      network: { nat: "none" },
      addons: { "aws-efs-csi-driver": {} },
      serviceAccounts: { "default/api": { identity: "irsa" } },
    },
    [nodeClass("general", { ephemeralStorage: { kmsKeyID: "alias/disks" } })],
  );
  expect(new Set(JSON.stringify([cluster, kube]).match(/arn:aws[\w-]*/g))).toEqual(new Set([`arn:${partition}`]));
  expect(JSON.stringify(kube.resource.aws_eks_addon)).toContain(partition);
});

test("in China the names of VPC endpoints are looked up", () => {
  const { data } = synth({ region: "cn-north-1", network: { nat: "none" } }).cluster;
  expect(data.aws_vpc_endpoint_service.ecr_api.filter[0].values).toContain("cn.com.amazonaws.cn-north-1.ecr.api");
});

test("both stacks assume the role and refuse other accounts", () => {
  const { cluster, kube } = synth({
    accountId: "123456789012",
    assumeRole: { arn: role("deploy"), externalId: "${id}" },
  });
  for (const { provider } of [cluster, kube]) {
    expect(provider.aws).toMatchObject([
      { allowed_account_ids: ["123456789012"], assume_role: [{ role_arn: role("deploy"), external_id: "$${id}" }] },
    ]);
  }
});

test.each([
  [true, { endpoint_public_access: true, public_access_cidrs: ["0.0.0.0/0"] }],
  [["203.0.113.0/24"], { endpoint_public_access: true, public_access_cidrs: ["203.0.113.0/24"] }],
  [false, { endpoint_public_access: false }],
])("endpoint.public: %j", (value, expected) => {
  const { vpc_config } = synth({ endpoint: { public: value } }).cluster.resource.aws_eks_cluster.this;
  expect(vpc_config).toMatchObject({ endpoint_private_access: true, ...expected });
});

test("the defaults are those of docs/security.md", () => {
  const { resource } = synth().cluster;
  expect(resource.aws_eks_cluster.this).toMatchObject({
    access_config: { authentication_mode: "API", bootstrap_cluster_creator_admin_permissions: false },
    deletion_protection: true,
    enabled_cluster_log_types: ["api", "audit", "authenticator"],
    encryption_config: { provider: { key_arn: "${aws_kms_key.secrets.arn}" } },
    lifecycle: { prevent_destroy: true },
    upgrade_policy: { support_type: "EXTENDED" },
  });
  expect(resource.aws_kms_key.secrets.enable_key_rotation).toBe(true);
  expect(resource.aws_cloudwatch_log_group.cluster.retention_in_days).toBe(90);
  expect(resource.aws_subnet.public.map_public_ip_on_launch).toBe(false);
});

describe("the cluster role", () => {
  test("may launch with a NodeClass's tags, for this cluster only", () => {
    const { resource } = synth({}, [nodeClass("general", { tags: { team: "shop" } })]).cluster;
    const launch = statements(resource.aws_iam_role_policy["cluster_custom-tags"])[0];
    expect(launch.Action).toContain("ec2:CreateFleet");
    expect(launch.Condition.StringEquals).toEqual({
      "aws:RequestTag/eks:eks-cluster-name": "$${aws:PrincipalTag/eks:eks-cluster-name}",
    });
  });

  const KEYS = "arn:aws:kms:ap-northeast-1:111122223333:";
  test.each([
    ["1234abcd", "arn:aws:kms:ap-northeast-1:*:key/1234abcd", undefined],
    [`${KEYS}key/1234abcd`, `${KEYS}key/1234abcd`, undefined],
    ["alias/disks", "arn:aws:kms:ap-northeast-1:*:key/*", "alias/disks"],
    [`${KEYS}alias/disks`, `${KEYS}key/*`, "alias/disks"],
  ])("may use the key %s and no other", (key, resource, alias) => {
    const ofClass = nodeClass("general", { ephemeralStorage: { kmsKeyID: key } });
    const [use, grant, ...more] = statements(
      synth({}, [ofClass]).cluster.resource.aws_iam_role_policy["cluster_volume-keys"],
    );
    expect([use.Resource, grant.Resource, more]).toEqual([resource, resource, []]);
    expect(
      [use, grant].map(({ Condition }) => Condition?.["ForAnyValue:StringEquals"]?.["kms:ResourceAliases"]),
    ).toEqual([alias, alias]);
    expect(grant.Action).toContain("kms:CreateGrant");
  });

  test("may use a StorageClass's key", () => {
    const parameters = { encrypted: "true", kmsKeyId: `${KEYS}key/1` };
    const storage = object("storage.k8s.io/v1", "StorageClass", "gp3", {
      provisioner: "ebs.csi.eks.amazonaws.com",
      volumeBindingMode: "WaitForFirstConsumer",
      parameters,
    });
    expect(
      statements(synth({}, [storage]).cluster.resource.aws_iam_role_policy["cluster_volume-keys"])[0].Resource,
    ).toBe(parameters.kmsKeyId);
  });
});

test("a ServiceAccount of the user's own gains the IRSA annotation, and one that a chart makes is left to it", () => {
  const own = object("v1", "ServiceAccount", "api", {}, { namespace: "shop", annotations: { owner: "shop" } });
  const serviceAccounts = { "shop/api": { identity: "irsa", roleArn: role("api") }, "shop/chart": { create: false } };
  const { cluster, kube } = synth({ serviceAccounts }, [namespace("shop"), own]);
  expect(Object.keys(objectsOf(kube))).toEqual(["namespace_shop", "serviceaccount_shop_api"]);
  expect(objectsOf(kube).serviceaccount_shop_api.metadata.annotations).toEqual({
    owner: "shop",
    "eks.amazonaws.com/role-arn": role("api"),
  });
  expect(cluster.resource.aws_iam_role.pod_shop_api).toBeUndefined();
  expect(Object.keys(cluster.resource.aws_eks_pod_identity_association)).toEqual(["pod_shop_chart"]);
});

test("after a rename, the first deploy asks whether the former cluster runs, unless the config lists it", () => {
  const dir = folderWith();
  const refusals = (settings: object) => {
    writeFiles(dir, { "eks.yaml": config(settings) });
    return synthIn(dir).cluster.locals.empty_state_refusals;
  };
  expect(refusals({})).not.toContain("formerClusters");
  expect(refusals({ region: "eu-west-1" })).toContain("formerClusters: [ap-northeast-1/demo]");
  expect(refusals({ region: "eu-west-1" })).toContain("formerClusters: [ap-northeast-1/demo]");
  expect(refusals({ region: "eu-west-1", formerClusters: ["ap-northeast-1/demo"] })).not.toContain("formerClusters");
});
