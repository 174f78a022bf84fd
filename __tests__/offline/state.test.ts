import { runRolesTerraform } from "../../src/commands/cloud/run-roles";
import type { CloudConfig } from "../../src/commands/cloud/workspaces";
import { resolveConfig } from "../../src/config/resolve";
import { configSchema } from "../../src/config/schema";
import { config, nodeClass, role } from "../support/builders";
import { synth } from "../support/synth";

const cloud = (more: object = {}) => ({
  state: { backend: "cloud", organization: "acme", applyRole: role("apply"), ...more },
});

const original = { ...process.env };
beforeEach(() => {
  process.env = { ...original, TF_CLOUD_HOSTNAME: "", EKSTACK_CLOUD_HOSTNAME: "" };
});

test("S3: each stack has its own locked, encrypted key, and kube reads cluster's with the same role", () => {
  const kmsKeyArn = "arn:aws:kms:us-east-1:123456789012:key/abc";
  const { cluster, kube } = synth({
    state: { backend: "s3", bucket: "states", prefix: "eks/", region: "us-east-1", kmsKeyArn, roleArn: role("${a}") },
  });
  const s3 = {
    bucket: "states",
    key: "eks/demo-ap-northeast-1/cluster.tfstate",
    region: "us-east-1",
    encrypt: true,
    use_lockfile: true,
    kms_key_id: kmsKeyArn,
    assume_role: { role_arn: role("$${a}") },
  };
  expect(cluster.terraform.backend).toEqual({ s3 });
  expect(kube.terraform.backend).toEqual({ s3: { ...s3, key: "eks/demo-ap-northeast-1/kube.tfstate" } });
  expect(kube.data.terraform_remote_state.cluster).toMatchObject({ backend: "s3", config: s3 });
});

describe("Terraform Cloud", () => {
  test("each stack has a workspace, and no path of this machine", () => {
    const { cluster, kube } = synth(cloud({ project: "Platform", workspaces: { cluster: "base" } }));
    expect(cluster.terraform.cloud).toEqual({
      organization: "acme",
      workspaces: { name: "base", project: "Platform" },
    });
    expect(kube.terraform.cloud.workspaces.name).toBe("demo-ap-northeast-1-kube");
    const { backend, config } = kube.data.terraform_remote_state.cluster;
    expect([backend, config]).toEqual(["remote", { organization: "acme", workspaces: { name: "base" } }]);
    expect(JSON.stringify([cluster, kube])).not.toContain("<dir>");
  });

  test("tfe_outputs takes the place of every read of the other stack's state", () => {
    const { kube } = synth(cloud({ outputs: "tfe_outputs", hostname: "tfe.example.com" }), [nodeClass()]);
    expect(kube.terraform.required_providers.tfe.source).toBe("hashicorp/tfe");
    expect(kube.provider.tfe).toEqual([{ hostname: "tfe.example.com" }]);
    expect(kube.data.tfe_outputs.cluster).toMatchObject({
      organization: "acme",
      workspace: "demo-ap-northeast-1-cluster",
    });
    expect(kube.provider.kubernetes[0].host).toBe("${data.tfe_outputs.cluster.nonsensitive_values.cluster_endpoint}");
    expect(JSON.stringify(kube)).not.toContain("terraform_remote_state.cluster");
    expect(synth(cloud({ outputs: "tfe_outputs" })).kube.provider.tfe).toEqual([{}]);
  });

  test.each([
    ["TF_CLOUD_HOSTNAME", undefined, "env.example.com"],
    ["TF_CLOUD_HOSTNAME", "tfe.example.com", "tfe.example.com"],
    ["EKSTACK_CLOUD_HOSTNAME", "tfe.example.com", "env.example.com"],
  ])("with %s set and hostname %s, the backend and the read both use %s", (variable, hostname, expected) => {
    process.env[variable] = "env.example.com";
    const { kube } = synth(cloud({ hostname }));
    expect(kube.terraform.cloud.hostname).toBe(expected);
    expect(kube.data.terraform_remote_state.cluster.config.hostname).toBe(expected);
  });

  test("one workspace for both stacks is refused", () => {
    expect(() => synth(cloud({ workspaces: { cluster: "eks", kube: "EKS" } }))).toThrow("two different names");
  });
});

describe("the Terraform for the run roles", () => {
  const printed = (settings: object) =>
    runRolesTerraform(resolveConfig(configSchema.parse(config(settings))) as CloudConfig, "app.terraform.io");
  const actionsOf = (text: string, label: string) =>
    new RegExp(`document" "${label}" \\{[^]*?\\n\\}`).exec(text)?.[0].match(/(?<=")\w+:[\w*]+(?=",)/g);

  test("lets the plan role only read, and only applies take the apply role", () => {
    const text = printed(cloud({ planRole: role("ci/plan") }));
    expect(actionsOf(text, "plan")?.filter((action) => !/:(Describe|Get|List)/.test(action))).toEqual([]);
    expect(actionsOf(text, "apply")).toContain("eks:*");
    expect(text.match(/(?<=run_phase:)[^"]+/g)).toEqual(["plan", "plan", "apply", "apply"]);
    expect(text).toMatch(/name += "plan"\n +path += "\/ci\/"/);
  });

  test("has one role for both phases when only one is named", () => {
    expect(printed(cloud()).match(/(?<=run_phase:)[^"]+/g)).toEqual(["*", "*"]);
  });

  test("with assumeRole allows nothing but assuming it", () => {
    expect(actionsOf(printed({ ...cloud(), assumeRole: role("deploy") }), "apply")).toEqual(["sts:AssumeRole"]);
  });
});
