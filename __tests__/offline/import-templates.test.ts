// What `import cluster` makes of a group's launch template, and when the group leaves that template.
import { userDataPartsOf } from "../../src/commands/convert/cluster/launch-template";
import { CONVERTED_TEMPLATE, CONVERTED_USER_DATA, group, imported, template } from "../support/imported-cluster";
import { KEY } from "../support/key-edits";
import { DATABASE_GROUP, MODULE_GROUPS, networkWith, NODE_GROUP } from "../support/security-groups";
import { synthFiles } from "../support/synth";

const importWith = (...args: Parameters<typeof template>) =>
  imported(
    { nodeGroups: { web: group({ launchTemplate: { id: "lt-0000000a", version: "3" }, diskSize: undefined }) } },
    { templates: { web: template(...args) }, vpc: networkWith(MODULE_GROUPS).vpc },
  );
const keepsTemplate = (settings: object) =>
  JSON.stringify(synthFiles({ "eks.yaml": settings }).cluster.resource).includes("lt-0000000a");

test("its settings become keys of the group, and rules join its nodes to new ones", () => {
  const { written, lost } = importWith(CONVERTED_TEMPLATE, CONVERTED_USER_DATA);
  expect(lost).toEqual([]);
  expect(written.nodeGroups.web.launchTemplate).toBeUndefined();
  expect(written.nodeGroups.web).toMatchObject({
    disk: { sizeGiB: 200, iops: 4000, throughput: 250, kmsKeyArn: KEY },
    securityGroups: [NODE_GROUP],
    clusterSecurityGroup: false,
    metadataHopLimit: 2,
    ssh: { keyName: "ops", cidrs: [] },
    maxPods: 30,
    kubelet: { cpuManagerPolicy: "static" },
    userData: "#!/bin/bash\necho ${HOSTNAME}\n",
  });
  expect(written.securityGroupRules.map(({ to }: { to: string }) => to)).toEqual([
    NODE_GROUP,
    "cluster",
    DATABASE_GROUP,
  ]);
});

test.each<[object, boolean]>([
  [{}, true],
  [{ size: 5, labels: { a: "b" }, policies: ["arn:aws:iam::aws:policy/ReadOnlyAccess"] }, true],
  [{ disk: { sizeGiB: 300 } }, false],
  [{ metadataHopLimit: undefined }, false],
  [{ userData: "echo new" }, false],
])("after the edit %j, the group keeps the template: %s", (edit, isKept) => {
  const { written } = importWith(CONVERTED_TEMPLATE, CONVERTED_USER_DATA);
  expect(keepsTemplate({ ...written, nodeGroups: { web: { ...written.nodeGroups.web, ...edit } } })).toBe(isKept);
});

const nodeConfig = (content: string) => [{ type: "application/node.eks.aws", content }];

test.each<[string, ...Parameters<typeof template>]>([
  ["CpuOptions", { CpuOptions: { CoreCount: 1 } }],
  ["BlockDeviceMappings", { BlockDeviceMappings: [{ DeviceName: "/dev/xvdf", Ebs: { VolumeSize: 5 } }] }],
  ["UserData", {}, nodeConfig("spec: {containerd: {config: a}}")],
  ["UserData", {}, nodeConfig("spec: [not: YAML")],
  ["UserData", {}, [{ type: "text/x-shellscript", content: "curl https://me:hunter2-hunter2@example.com" }]],
])("a template whose %s the config cannot hold is referred to by its id", (field, ...args) => {
  const { written, fields, files } = importWith(...args);
  expect(written.nodeGroups.web.launchTemplate).toEqual({ id: "lt-0000000a", version: 3 });
  expect(fields.find(({ subject }) => subject.endsWith("launchTemplate"))?.note).toContain(field);
  expect(files["eks.yaml"]).not.toContain("hunter2");
});

test("MIME user data is split into its parts", async () => {
  const part = ["--B", "Content-Type: text/x-shellscript", "", "echo é", "--B--"];
  const text = ['Content-Type: multipart/mixed; boundary="B"', "MIME-Version: 1.0", "", ...part].join("\n");
  expect(await userDataPartsOf(Buffer.from(text).toString("base64"))).toEqual([
    { type: "text/x-shellscript", content: "echo é" },
  ]);
});
