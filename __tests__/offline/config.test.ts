import { join } from "node:path";
import { loadProject, Refusal } from "../../src/project/project";
import { config, nodePool } from "../support/builders";
import { folderWith } from "../support/files";
import { findings, findingsOf, TODAY } from "../support/findings";

const HEAD = 'name: demo\nregion: ap-northeast-1\nversion: "1.36"\n';
const load = (text: string | Buffer) =>
  loadProject({ config: join(folderWith({ "eks.yaml": text }), "eks.yaml"), today: TODAY }).config;
const problems = (text: string) =>
  findingsOf({ "eks.yaml": text }).map(({ line, message, fix }) => `${line}: ${message} ${fix}`);

test("three keys are a whole config", () => {
  expect(load(HEAD)).toMatchObject({
    protect: true,
    creatorAdmin: true,
    autoMode: { builtInPools: ["general-purpose", "system"] },
    network: { cidr: "10.0.0.0/16", zones: 3, nat: "single" },
    state: { backend: "local" },
  });
});

test("unquoted values mean what was typed", () => {
  const text =
    "name: 2026\nregion: us-east-1\nversion: 1.30\naccountId: 012345678901\ntags: {cost: 0070, public: true}\n";
  expect(load(text)).toMatchObject({
    name: "2026",
    version: "1.30",
    accountId: "012345678901",
    tags: { cost: "0070", public: "true" },
  });
});

test.each([
  ["CRLF", HEAD.replaceAll("\n", "\r\n")],
  ["a byte-order mark", `\uFEFF${HEAD}`],
  ["document marks", `---\n${HEAD}---\n# 終わり\n`],
  ["keys with only comments under them", `${HEAD}access:\n#  - principal: x\ntags:\n`],
  ["JSON", JSON.stringify(config(), null, "\t")],
])("%s changes nothing", (_form, text) => {
  expect(load(text)).toEqual(load(HEAD));
});

test.each([
  [`${HEAD}autoMode:\n  builtinPools: []\n`, '5: autoMode.builtinPools is not a known key. write "builtInPools".'],
  [`${HEAD}network:\n  nat: double\n`, '5: network.nat is "double". write "single", "perZone" or "none".'],
  [`${HEAD}network:\n  zones: 1\n`, "5: network.zones is 1. write at least 2: EKS needs two zones."],
  [
    `${HEAD}network:\n  cidr: 10.0.0.1/16\n`,
    /^5: network.cidr is "10.0.0.1\/16". write an IPv4 range .* starts at its first address/,
  ],
  [`${HEAD}nodeGroups:\n  web:\n    labels: {a..b/role: web}\n`, /^6: .*a\.\.b\/role is not a valid name/],
  [`${HEAD}nodeGroups:\n  web:\n    taints: [{key: ${"a".repeat(254)}/b, effect: NoSchedule}]\n`, /at most 253/],
  [`${HEAD}protect: no\n`, '4: protect is "no". write true or false.'],
  [`${HEAD}autoMode: on\n`, '4: autoMode is "on". write true or false, or a mapping.'],
  [`${HEAD}state: {backend: gcs}\n`, '4: state.backend is "gcs". write "local", "s3" or "cloud".'],
  [`${HEAD}state:\n  backend: s3\n`, "4: state.bucket is missing. add it: the name of an S3 bucket."],
  [`${HEAD}manifests: manifets\n`, /^4: The manifests folder manifets does not exist/],
  [`${HEAD}tags:\n\tteam: a\n`, /^5: This line is indented with a tab/],
  [`${HEAD}name: again\n`, /^4: This key appears twice/],
  [`${HEAD}---\n${HEAD}`, /^5: A second document/],
  [HEAD.replace("region", "regoin"), '2: regoin is not a known key. write "region".'],
  ["name: demo\nregion: us-east-1\n", '1: version is missing. add it: a Kubernetes minor version such as "1.36".'],
  ["- name: demo\n", "1: The document is a list of 1. write a mapping."],
  [
    "name: a\nregion: us-east-1\nversion: 1.36\nnetwork: {vpcId: vpc-1, privateSubnets: [subnet-11111111, subnet-22222222]}",
    /^4: network.vpcId is "vpc-1". write a VPC id/,
  ],
  ["# nothing\n", /^1: The file is empty/],
])("refuses %j", (text, expected) => {
  expect(problems(text)).toEqual([typeof expected === "string" ? expected : expect.stringMatching(expected)]);
});

test("a file that is not UTF-8 is named", () => {
  expect(() => load(Buffer.from(`\uFEFF${HEAD}`, "utf16le"))).toThrow(/eks\.yaml is not UTF-8/);
});

test("a bad config does not hide what is wrong with the manifests", () => {
  const all = findings({ version: "latest", color: "red", autoMode: { builtInPools: [] } }, [
    nodePool("general", "default"),
  ]);
  expect(all.map(({ file, rule }) => `${file} ${rule}`)).toEqual([
    "eks.yaml config-invalid",
    "eks.yaml config-invalid",
    "manifests/all.yaml nodeclass-missing",
  ]);
});

test("main.ts may pass the config as an object", () => {
  expect(loadProject({ config: config({ manifests: false }), today: TODAY }).config.name).toBe("demo");
  expect(() => loadProject({ config: config({ manifests: false, region: "tokyo" }) })).toThrow(Refusal);
});

test.each([
  [{ outpost: {} }, "ekstack has no Outposts"],
  [{ nodeGroups: { web: { efaEnabled: true } } }, "use efa"],
  [{ nodeGroups: { web: { warmPool: {} } } }, "the pinned AWS provider lacks"],
  [{ network: { vpcId: "vpc-0000000a", podCidr: "100.64.0.0/16" } }, "list them under podSubnets"],
  [{ eks_managed_node_groups: {} }, "use nodeGroups"],
  [{ nodeGroups: { web: { desiredCapacity: 2 } } }, "use size.desired"],
])("%j is called not supported", (settings, says) => {
  const said = findings(settings).map(({ message, fix }) => `${message} ${fix}`);
  expect(said.join("\n")).toMatch(new RegExp(`is not supported.*${says}`));
});
