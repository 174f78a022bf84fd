import { AWKWARD, nodeClass, nodePool } from "../support/builders";
import { findings, findingsOf, verdicts } from "../support/findings";
import { addresses, synth, synthFiles } from "../support/synth";

const withGroup = (web: object, more: object = {}) => ({ nodeGroups: { web }, ...more });
const terraformOf = (web: object, more?: object) => synth(withGroup(web, more)).cluster;
const existing = (more: object = {}) => ({ name: "theirs", region: "eu-west-1", existingCluster: true, ...more });

test("the addresses of groups, which users' state depends on, stay as they are", () => {
  const nodeGroups = { web: {}, own: { type: "selfManaged", ssh: { publicKey: "ssh-ed25519 AAAA" } } };
  const before = addresses(synth().cluster);
  expect(addresses(synth({ nodeGroups }).cluster).filter((address) => !before.includes(address))).toEqual([
    "aws_eks_access_entry.group_own",
    "aws_eks_access_entry.group_web",
    "aws_eks_addon.kube-proxy",
    "aws_eks_addon.vpc-cni",
    "aws_iam_instance_profile.group_own",
    "aws_iam_role.group_own",
    "aws_iam_role.group_web",
    "aws_iam_role_policy_attachment.group_own",
    "aws_iam_role_policy_attachment.group_web",
    "aws_key_pair.ssh_own",
    "aws_launch_template.own",
    "aws_launch_template.web",
    "aws_security_group.ssh_own",
    "aws_vpc_security_group_ingress_rule.ssh_own",
    "terraform_data.addon_version_kube-proxy",
    "terraform_data.addon_version_vpc-cni",
    "terraform_data.image_own",
    "terraform_data.template_version_web",
  ]);
});

test("so does what a group's fingerprint is made of: a change here replaces users' nodes", () => {
  const { locals, resource } = terraformOf({ type: "selfManaged", userData: "echo hi" });
  expect([locals.launch_web, locals.user_data_web, resource.aws_launch_template.web.name_prefix]).toMatchSnapshot();
});

test("the order of groups, and of their labels, taints and policies, changes nothing", () => {
  const group = (order: <T>(list: T[]) => T[]) => ({
    type: "selfManaged",
    labels: Object.fromEntries(
      order([
        ["a", "1"],
        ["b", "2"],
      ]),
    ),
    taints: order(["a", "b"]).map((key) => ({ key, effect: "NoSchedule" })),
    policies: order(["A", "B"]).map((name) => `arn:aws:iam::aws:policy/${name}`),
    securityGroups: order(["sg-11111111", "sg-22222222"]),
  });
  const same = <T>(list: T[]) => list;
  const reversed = <T>(list: T[]) => list.toReversed();
  const { cluster } = synth({ nodeGroups: { z: group(reversed), a: {} } });
  expect(cluster).toEqual(synth({ nodeGroups: { a: {}, z: group(same) } }).cluster);
});

test.each([
  [["t3.medium"], "al2023", "AL2023_x86_64_STANDARD"],
  [["m7g.large", "c8g.large"], "al2023", "AL2023_ARM_64_STANDARD"],
  [["g6.xlarge"], "al2023", "AL2023_x86_64_NVIDIA"],
  [["g5g.xlarge"], "bottlerocket", "BOTTLEROCKET_ARM_64_NVIDIA"],
  [["inf2.xlarge"], "al2023", "AL2023_x86_64_NEURON"],
  [["m99g.large"], "bottlerocket", "BOTTLEROCKET_ARM_64"],
])("%j on %s gets %s", (instanceTypes, os, amiType) => {
  expect(terraformOf({ instanceTypes, os }).resource.aws_eks_node_group.group.for_each).toContain(`"${amiType}"`);
});

test("disks are encrypted, and IMDSv2 is required and out of pods' reach", () => {
  const template = terraformOf({ os: "bottlerocket" }).resource.aws_launch_template.web;
  expect(template.block_device_mappings).toMatchObject([
    { ebs: { encrypted: "true" } },
    { ebs: { encrypted: "true" } },
  ]);
  expect(template.metadata_options).toMatchObject({ http_tokens: "required", http_put_response_hop_limit: 1 });
});

test.each<[string, object, boolean]>([
  ["a policy", { policies: ["arn:aws:iam::aws:policy/A"] }, false],
  ["a tag", { tags: { a: AWKWARD } }, false],
  ["a size", { size: 9 }, false],
  ["a label", { labels: { a: "b" } }, false],
  ["a taint", { taints: [{ key: "a", effect: "NoSchedule" }] }, false],
  ["a disk", { disk: { sizeGiB: 200 } }, true],
  ["a script", { userData: "echo new" }, true],
])("%s reaches a managed group's template: %j %s", (_what, edit, rolls) => {
  const launch = (more: object) => {
    const { locals } = terraformOf({ userData: "echo old", ...more });
    return locals.launch_web + locals.user_data_web;
  };
  expect(launch(edit) !== launch({})).toBe(rolls);
});

test("moving the instance type out of the template gives a new template, and so a new group", () => {
  const name = (...instanceTypes: string[]) =>
    terraformOf({ instanceTypes }).resource.aws_launch_template.web.name_prefix;
  expect(name("m5.large")).toBe(name("m6i.large"));
  expect(name("m5.large")).not.toBe(name("m5.large", "m6i.large"));
});

describe("add-ons", () => {
  test("vpc-cni and kube-proxy come before the nodes, and coredns after", () => {
    const { cluster, kube } = synth(withGroup({}));
    expect(cluster.resource.aws_eks_node_group.group.depends_on).toEqual(
      expect.arrayContaining(["aws_eks_addon.vpc-cni", "aws_eks_addon.kube-proxy", "aws_route.private"]),
    );
    expect(Object.keys(kube.resource.aws_eks_addon)).toEqual(["coredns"]);
  });

  test("Pod Identity brings its agent, and false leaves one out", () => {
    const more = { serviceAccounts: { "default/api": {} }, addons: { "kube-proxy": false } };
    expect(Object.keys(terraformOf({}, more).resource.aws_eks_addon)).toEqual(["eks-pod-identity-agent", "vpc-cni"]);
  });

  test("one with nowhere to run is refused offline", () => {
    const tainted = (key: string) => withGroup({ taints: [{ key, effect: "NoSchedule" }] }, { autoMode: false });
    expect(verdicts(tainted("gpu"))).toContain("error addon-without-nodes");
    expect(verdicts(tainted("CriticalAddonsOnly"))).not.toContain("error addon-without-nodes");
  });
});

describe("the drain step", () => {
  const cloud = { backend: "cloud", organization: "acme", applyRole: "arn:aws:iam::123456789012:role/apply" };

  test("is there with no group too, or the last one would go undrained", () => {
    expect(addresses(synth().cluster)).toContain("terraform_data.drain");
  });

  test.each([
    [{ state: cloud }, "drained"],
    [{ state: cloud, protect: false }, "drained"],
    [{ state: cloud, drain: true }, "drain"],
    [{ drain: false }, "drained"],
    [{ drain: false, protect: false }, undefined],
  ])("gives way to a guard where it cannot run, with or without groups: %j", (settings, record) => {
    for (const json of [synth(settings).cluster, terraformOf({}, settings)]) {
      const found = addresses(json).filter((address) => /^terraform_data\.drain(ed)?$/.test(address));
      expect(found).toEqual(record ? [`terraform_data.${record}`] : []);
    }
    expect(verdicts(withGroup({}, settings))).toEqual([]);
  });
});

describe("an existing cluster", () => {
  test("gets nothing made but what the config adds", () => {
    const { cluster } = synthFiles({ "eks.yaml": existing() });
    const unconditional = addresses(cluster).filter((address) => {
      const [type, name] = address.split(".");
      return (
        type !== "terraform_data" &&
        !("count" in cluster.resource[type][name] || "for_each" in cluster.resource[type][name])
      );
    });
    expect(unconditional).toEqual([]);
    expect(Object.keys(cluster.output)).toEqual(Object.keys(synth().cluster.output));
  });

  test("refuses what is its owner's to set, and takes pools on trust", () => {
    expect(findingsOf({ "eks.yaml": existing({ version: "1.35", network: {} }) })).toMatchObject([
      { line: 4, message: "version is looked up on an existing cluster, and cannot be set." },
      { line: 5, fix: expect.stringContaining("import cluster") },
    ]);
    expect(findingsOf({ "eks.yaml": existing(), "manifests/a.yaml": [nodeClass(), nodePool()] })).toEqual([]);
  });
});

test.each<[object, string, RegExp]>([
  [{ instanceTypes: ["t3.meduim"] }, "error instance-type-unknown", /write "t3.medium"/],
  [{ instanceTypes: ["m99g.large"] }, "warning instance-type-unknown", /standard arm64 image/],
  [{ instanceTypes: ["m5.large", "m7g.large"] }, "error instance-types-mixed", /group of its own/],
  [{ instanceTypes: ["m5.large", "g6.xlarge"] }, "error instance-types-mixed", /nvidia/],
  [{ size: { min: 3, max: 2 } }, "error config-invalid", /sizes in order/],
  [{ taints: [{ key: "a", effect: "NO_SCHEDULE" }] }, "error config-invalid", /NoSchedule/],
  [{ type: "selfManaged", nodeRepair: true }, "error group-setting-conflict", /managed groups only/],
  [{ launchTemplate: false, userData: "echo" }, "error group-setting-conflict", /needs ekstack's launch template/],
  [{ disk: { type: "io2" } }, "error group-setting-conflict", /add disk.iops/],
  [{ roleName: "demo-ap-northeast-1-nodes" }, "error group-setting-conflict", /only one access entry/],
  [{ zones: ["us-east-1a"] }, "error group-zone-missing", /zones of ap-northeast-1/],
  [{ labels: { "node-role.kubernetes.io/worker": "x" } }, "error group-label-invalid", /such as "worker"/],
  [{ labels: { spot: "" } }, "error group-label-invalid", /give it a value/],
  [{ userData: "/etc/eks/bootstrap.sh demo" }, "error user-data-invalid", /no bootstrap.sh/],
  [{ userData: "#".repeat(14_000) }, "error user-data-invalid", /14000 bytes/],
  [{ os: "bottlerocket", userData: "#!/bin/sh\necho hi" }, "error user-data-invalid", /line 2 of userData is not TOML/],
  [{ policies: ["arn:aws:iam::aws:policy/A"] }, "note node-role-out-of-reach", /serviceAccounts/],
])("a group with %j", (group, verdict, text) => {
  const found = findings(withGroup(group)).map((f) => [`${f.severity} ${f.rule}`, `${f.message} ${f.fix}`]);
  expect(found).toEqual([[verdict, expect.stringMatching(text)]]);
});

test.each<[string, object, RegExp[]]>([
  ["a group that has gone", { shop: { renamedFrom: "web" } }, []],
  ["a group that is still there", { web: {}, shop: { renamedFrom: "web" } }, [/still in the config/]],
  ["the group itself", { web: { renamedFrom: "web" } }, [/give the former name/]],
  ["a group twice", { a: { renamedFrom: "web" }, b: { renamedFrom: "web" } }, [/"a" and "b"/, /"b" and "a"/]],
])("renamedFrom names %s", (_, nodeGroups, texts) => {
  const found = findings({ nodeGroups }).map((f) => [`${f.severity} ${f.rule}`, `${f.message} ${f.fix}`]);
  expect(found).toEqual(texts.map((text) => ["error group-rename-conflict", expect.stringMatching(text)]));
});
