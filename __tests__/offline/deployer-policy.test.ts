import fc from "fast-check";
import type { Stacks } from "../../src/clients/terraform/app";
import { deployerPolicy } from "../../src/commands/explain/deployer-policy";
import { config, role } from "../support/builders";
import { synthFiles } from "../support/synth";
import { validConfigs } from "../support/valid-projects";

async function policyOf(settings: object, edit = (_json: Record<string, object>) => {}) {
  const written = "name" in settings ? settings : config(settings);
  const { cluster, kube } = synthFiles({ "eks.yaml": written });
  const sources = { config: { secrets: {}, charts: {}, ...written } };
  edit(cluster);
  const { policy, warnings } = await deployerPolicy({
    cluster: { json: cluster },
    kube: { json: kube, sources },
  } as Stacks);
  const { Statement } = policy as { Statement: { Sid: string; Action: string[]; Resource: string[] }[] };
  return {
    warnings,
    actions: Statement.flatMap(({ Action }) => Action),
    ...Object.fromEntries(Statement.map((each) => [each.Sid, each])),
  };
}

test("it holds only what the config needs, with no wildcard in an action", async () => {
  const plain = await policyOf({ secretsEncryption: false });
  expect(plain.actions.filter((action) => /\*|^kms:|Nodegroup(Config|Version)|LaunchTemplate/.test(action))).toEqual(
    [],
  );
  const { actions } = await policyOf({ nodeGroups: { web: {} } });
  expect(actions).toEqual(expect.arrayContaining(["kms:CreateGrant", "eks:CreateNodegroup", "ec2:RunInstances"]));
});

test("roles are named, with and without their path, in the config's account and partition", async () => {
  const { Roles } = await policyOf({ region: "cn-north-1", accountId: "123456789012", iam: { path: "/eks/" } });
  expect(Roles.Resource).toEqual(
    expect.arrayContaining(
      ["", "eks/"].map((path) => `arn:aws-cn:iam::123456789012:role/${path}demo-cn-north-1-cluster`),
    ),
  );
  expect(Roles.Resource.join()).not.toContain("*");
});

test("it may read the secrets that the config names, and no others", async () => {
  const data = { a: { secretsManager: "prod/db" }, b: { ssm: "/prod/token" } };
  const { Secrets, Parameters, warnings } = await policyOf({ secrets: { "a/b": { data } } });
  expect([Secrets.Resource, Parameters.Resource, warnings]).toEqual([
    ["arn:aws:secretsmanager:ap-northeast-1:*:secret:prod/db-??????"],
    ["arn:aws:ssm:ap-northeast-1:*:parameter/prod/token"],
    [],
  ]);
});

test("the private DNS of VPC endpoints is allowed outside the region", async () => {
  const { PrivateDns } = await policyOf({ network: { endpoints: true } });
  expect(PrivateDns).toEqual({
    Sid: "PrivateDns",
    Effect: "Allow",
    Action: ["route53:AssociateVPCWithHostedZone"],
    Resource: ["*"],
  });
});

test("a role that is given may be passed, and not changed", async () => {
  const { GivenRoles, Roles } = await policyOf({ nodeGroups: { web: { roleArn: role("mine") } } });
  expect(GivenRoles).toMatchObject({
    Action: ["iam:PassRole"],
    Resource: expect.arrayContaining(["arn:aws:iam::*:role/mine"]),
  });
  expect(Roles.Resource.join()).not.toContain("mine");
});

test("it may take a role out of the instance profiles of EKS, and change no other profile that is not its own", async () => {
  const { EksInstanceProfiles, InstanceProfiles } = await policyOf({});
  expect(EksInstanceProfiles).toMatchObject({
    Action: ["iam:RemoveRoleFromInstanceProfile"],
    Resource: ["arn:aws:iam::*:instance-profile/eks*"],
  });
  expect(InstanceProfiles).toBeUndefined();
});

test("an S3 backend adds its two states and their locks", async () => {
  const { State } = await policyOf({ state: { backend: "s3", bucket: "states" } });
  expect(State.Resource.map((arn: string) => arn.replace(/^arn:aws:s3:::states\/.*\//, ""))).toEqual([
    "cluster.tfstate",
    "cluster.tfstate.tflock",
    "kube.tfstate",
    "kube.tfstate.tflock",
  ]);
});

test("it says which of your own resources it does not cover", async () => {
  const { warnings } = await policyOf({}, (json) => Object.assign(json.resource, { aws_sqs_queue: { jobs: {} } }));
  expect(warnings).toEqual([expect.stringContaining("add them yourself: aws_sqs_queue.")]);
});

test("it knows every type that a config can bring into the stacks", async () => {
  for (const settings of fc.sample(validConfigs, { seed: 1, numRuns: 25 })) {
    expect(
      (await policyOf(settings)).warnings.filter((each: string) => each.includes("does not have the actions")),
    ).toEqual([]);
  }
});
