// The search for what the state lacks, against a server of the test's own that ignores every filter.
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { findResourcesNotInState } from "../../src/commands/deploy/not-in-state/not-in-state";
import { otherOwningClusterOf } from "../../src/eks/tags";

/** The body of the answer to each action of EC2. */
let answers: Record<string, string>;
/** The error code with which each action fails, and how many times. */
let failures: Record<string, { code: string; times: number }>;

const xml = (name: string, content: string) => `<${name}>${content}</${name}>`;
const fields = (values: Record<string, string>) =>
  Object.entries(values)
    .map(([name, value]) => xml(name, value))
    .join("");
const item = (values: Record<string, string>, tags: Record<string, string> = {}) => {
  const tagSet = Object.entries(tags).map(([key, value]) => xml("item", fields({ key, value })));
  return xml("item", fields({ ...values, tagSet: tagSet.join("") }));
};

const server = createServer(async (request, response) => {
  if (request.method === "GET")
    return void response.writeHead(404, { "x-amzn-errortype": "ResourceNotFoundException" }).end("{}");
  const action = new URLSearchParams(await text(request)).get("Action") ?? "";
  const failure = failures[action];
  if (failure && failure.times-- > 0) {
    const error = xml("Error", fields({ Code: failure.code, Message: "No." }));
    const body = action === "GetCallerIdentity" ? xml("ErrorResponse", error) : xml("Response", xml("Errors", error));
    return void response.writeHead(400).end(body);
  }
  const caller = xml("GetCallerIdentityResult", fields({ Account: "123456789012", Arn: "arn:aws:iam::1:user/me" }));
  response.end(xml(`${action}Response`, action === "GetCallerIdentity" ? caller : (answers[action] ?? "")));
});

const environment = { ...process.env };
beforeAll(async () => {
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const inherited = Object.keys(process.env).filter((name) => /^AWS_(?!SDK_JS)|^https?_proxy$/i.test(name));
  for (const name of inherited) Reflect.deleteProperty(process.env, name);
  process.env.AWS_ENDPOINT_URL = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  process.env.AWS_ACCESS_KEY_ID = "MINE";
  process.env.AWS_SECRET_ACCESS_KEY = "secret";
});
afterAll(() => {
  process.env = environment;
  server.closeAllConnections();
  server.close();
});
beforeEach(() => {
  answers = {};
  failures = {};
});

function search(wanted: Record<string, object>, isHosted = false) {
  const changes = Object.entries(wanted).map(([type, after]) => ({
    address: `${type}.this`,
    mode: "managed" as const,
    type,
    name: "this",
    change: { actions: ["create"], before: null, after },
  }));
  return findResourcesNotInState({ name: "demo", region: "ap-northeast-1" }, changes, isHosted);
}

const NAME = { Name: "demo-a" };
const ADDRESS = { aws_eip: { tags: NAME } };
const SUBNET = { aws_subnet: { vpc_id: "vpc-1", cidr_block: "10.0.0.0/19" } };
const subnet = (values: object = {}, tags = {}) =>
  xml("subnetSet", item({ subnetId: "subnet-1", vpcId: "vpc-1", cidrBlock: "10.0.0.0/19", ...values }, tags));

describe("the address of a NAT gateway", () => {
  function inAccount(vpcOwner: string, tags: Record<string, string>) {
    const natGatewayAddressSet = item({ allocationId: "eipalloc-1" });
    answers = {
      DescribeVpcs: xml("vpcSet", item({ vpcId: "vpc-1" }, { "ekstack:cluster": vpcOwner })),
      DescribeAddresses: xml("addressesSet", item({ allocationId: "eipalloc-1", associationId: "a" }, tags)),
      DescribeNatGateways: xml(
        "natGatewaySet",
        item({ vpcId: "vpc-1", state: "available", natGatewayAddressSet }, tags),
      ),
    };
  }

  test("is found in our VPC", async () => {
    inAccount("demo", NAME);
    expect((await search(ADDRESS)).existingResources).toEqual(["aws_eip.this  eipalloc-1"]);
  });

  test.each([
    ["another name", { Name: "first-a" }],
    ["our name", NAME],
  ])("is not taken from another cluster's VPC, with %s", async (_, tags) => {
    inAccount("first", tags);
    expect((await search(ADDRESS)).existingResources).toEqual([]);
  });
});

test.each([
  ["another VPC", subnet({ vpcId: "vpc-2" })],
  ["another range", subnet({ cidrBlock: "10.0.32.0/19" })],
  ["another cluster's tag", subnet({}, { "ekstack:cluster": "first" })],
])("a subnet with %s is not taken", async (_, answer) => {
  answers = { DescribeSubnets: answer };
  expect((await search(SUBNET)).existingResources).toEqual([]);
});

test("a launch template of another cluster is not taken, though its name fits", async () => {
  const template = { launchTemplateId: "lt-1", launchTemplateName: "demo-a-b-20270101000000000000000001" };
  const wanted = { aws_launch_template: { name_prefix: "demo-a-b-" } };
  answers = { DescribeLaunchTemplates: xml("launchTemplates", item(template)) };
  expect((await search(wanted)).existingResources).toHaveLength(1);
  answers = { DescribeLaunchTemplates: xml("launchTemplates", item(template, { "eks:cluster-name": "demo-a" })) };
  expect((await search(wanted)).existingResources).toEqual([]);
});

test("a tag that our own config gives is no claim of another cluster", async () => {
  const tags = { "alpha.eksctl.io/cluster-name": "first" };
  answers = { DescribeSubnets: subnet({}, tags) };
  expect((await search({ aws_subnet: { ...SUBNET.aws_subnet, tags_all: tags } })).existingResources).toHaveLength(1);
});

test.each([
  [{ "kubernetes.io/cluster/first": "owned" }, "first"],
  [{ "kubernetes.io/cluster/first": "shared" }, undefined],
  [{ "kubernetes.io/cluster/demo": "owned", "ekstack:cluster": "demo" }, undefined],
  [{ "ekstack:cluster": "demo", "eks:eks-cluster-name": "first" }, "first"],
])("the other owner in %j is %s", (tags, owner) => {
  expect(otherOwningClusterOf(tags, "demo")).toBe(owner);
});

describe("a call that fails", () => {
  beforeEach(() => {
    answers = { DescribeSubnets: subnet() };
  });

  test("is retried when it was throttled", async () => {
    failures = { DescribeSubnets: { code: "RequestLimitExceeded", times: 1 } };
    expect(await search(SUBNET)).toEqual({ existingResources: ["aws_subnet.this  subnet-1"], warnings: [] });
  });

  test("is an error when it stays throttled, on a hosted run too", async () => {
    failures = { DescribeSubnets: { code: "RequestLimitExceeded", times: Infinity } };
    await expect(search(SUBNET, true)).rejects.toThrow(/could not be searched.*RequestLimitExceeded/s);
  }, 60_000);

  test("is a warning when IAM denies it, and the search goes on", async () => {
    failures = { DescribeAddresses: { code: "UnauthorizedOperation", times: Infinity } };
    expect(await search({ ...ADDRESS, ...SUBNET })).toEqual({
      existingResources: ["aws_subnet.this  subnet-1"],
      warnings: [expect.stringContaining("ec2:DescribeAddresses")],
    });
  });

  test("for want of credentials is a warning only on a hosted run", async () => {
    failures = { GetCallerIdentity: { code: "InvalidClientTokenId", times: Infinity } };
    expect((await search(SUBNET, true)).warnings).toEqual([expect.stringContaining("credentials")]);
    await expect(search(SUBNET)).rejects.toThrow("credentials");
  });
});
