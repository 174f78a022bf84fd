// What live commands say when they cannot get through. A server of the test's own stands in for STS, EKS and the endpoint.
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import execa from "execa";
import { clusterToken } from "../../src/clients/aws/token";
import { DOCTOR_RULES } from "../../src/commands/doctor/diagnosis";
import { readProject } from "../../src/project/project";
import { config, role } from "../support/builders";
import { folderWith, ROOT } from "../support/files";
import { EKSTACK } from "../support/lab";

const ACCOUNT = "123456789012";
let refusal: { sts?: string; eks?: string };
let access: object;
/** The access key of each call to EKS. */
let signers: string[];

const address = () => `127.0.0.1:${(server.address() as AddressInfo).port}`;
const xml = (name: string, content: string) => `<${name}>${content}</${name}>`;

function stsAnswer(action: string) {
  const credentials =
    xml("AccessKeyId", "ASSUMED") +
    xml("SecretAccessKey", "s") +
    xml("SessionToken", "t") +
    xml("Expiration", "2999-01-01T00:00:00Z");
  const result = xml("Account", ACCOUNT) + xml("Arn", role("me")) + xml("Credentials", credentials);
  return xml(`${action}Response`, xml(`${action}Result`, result));
}

// It speaks no TLS, so as the cluster's endpoint it is out of reach.
const server = createServer((request, response) => {
  if (request.method === "GET") {
    signers.push(/Credential=(\w+)/.exec(request.headers.authorization ?? "")?.[1] ?? "");
    if (refusal.eks) return void response.writeHead(403, { "x-amzn-errortype": refusal.eks }).end('{"message": "No."}');
    const reach = {
      endpoint: `https://${address()}`,
      certificateAuthority: { data: "AA==" },
      resourcesVpcConfig: access,
    };
    return void response.end(
      JSON.stringify({ cluster: { name: "demo", arn: "arn:demo", status: "ACTIVE", ...reach } }),
    );
  }
  request.once("data", (body: Buffer) => {
    if (!refusal.sts) return response.end(stsAnswer(new URLSearchParams(body.toString()).get("Action") ?? ""));
    response.writeHead(403).end(xml("ErrorResponse", xml("Error", xml("Code", refusal.sts) + xml("Message", "No."))));
  });
});
beforeAll(() => new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve)));
afterAll(() => void server.close());
beforeEach(() => {
  refusal = {};
  access = {};
  signers = [];
});

/** Runs a command of ekstack, or Node with a list of arguments. */
async function run(
  command: string | string[],
  settings: object = {},
  keys: object = { AWS_ACCESS_KEY_ID: "MINE", AWS_SECRET_ACCESS_KEY: "s" },
) {
  const cwd = folderWith({ "eks.yaml": config(settings) });
  const env = { HOME: cwd, AWS_ENDPOINT_URL: `http://${address()}`, AWS_EC2_METADATA_DISABLED: "true", ...keys };
  const options = { cwd, env: { ...env, KUBECONFIG: join(cwd, "kubeconfig") }, extendEnv: false, reject: false };
  const args = Array.isArray(command) ? command : [EKSTACK, command];
  return { cwd, ...(await execa(process.execPath, args, options)) };
}

async function failure(...args: Parameters<typeof run>) {
  const { exitCode, stderr } = await run(...args);
  expect(stderr).toContain("\nFix: ");
  expect(exitCode).toBe(2);
  return stderr;
}

test("missing and expired credentials, and a missing IAM right, each have their own message", async () => {
  expect(await failure("kubeconfig", {}, {})).toContain("No AWS credentials were found.");
  refusal = { sts: "ExpiredToken" };
  expect(await failure("doctor")).toContain("Your AWS credentials have expired.");
  refusal = { eks: "AccessDeniedException" };
  expect(await failure("kubeconfig")).toContain("IAM does not allow you eks:DescribeCluster.");
  refusal = { sts: "AccessDenied" };
  expect(await failure("kubeconfig", { assumeRole: role("deploy") })).toContain(
    `You may not assume ${role("deploy")}.`,
  );
});

test("an endpoint that does not answer is explained by who may reach it", async () => {
  access = { endpointPublicAccess: false, vpcId: "vpc-1" };
  expect(await failure("doctor")).toMatch(/is private, .*\nFix: run this from vpc-1/s);
  access = { endpointPublicAccess: true, publicAccessCidrs: ["203.0.113.0/24"] };
  expect(await failure("doctor")).toContain("admits only 203.0.113.0/24");
});

test("another account than accountId is refused before EKS is asked", async () => {
  expect(await failure("kubeconfig", { accountId: "111122223333" })).toContain(`in account ${ACCOUNT}`);
  expect(signers).toEqual([]);
});

test("assumeRole signs the calls, and kubectl's tokens", async () => {
  const { cwd, exitCode } = await run("kubeconfig", { assumeRole: role("deploy") });
  expect(exitCode).toBe(0);
  expect(signers).toEqual(["ASSUMED"]);
  expect(readFileSync(join(cwd, "kubeconfig"), "utf8")).toMatch(/- --role-arn\s+- .*:role\/deploy/);
});

test("with both keys and a profile, the caller is the one that Terraform takes: the keys", async () => {
  const dir = folderWith({ credentials: "[other]\naws_access_key_id = PROFILE\naws_secret_access_key = s\n" });
  const profile = { AWS_PROFILE: "other", AWS_SHARED_CREDENTIALS_FILE: join(dir, "credentials") };
  await run("kubeconfig", {}, { ...profile, AWS_ACCESS_KEY_ID: "MINE", AWS_SECRET_ACCESS_KEY: "s" });
  await run("kubeconfig", {}, profile);
  expect(signers).toEqual(["MINE", "PROFILE"]);
});

test("calls go through the proxy, unless NO_PROXY names their host", async () => {
  // Nothing listens at the endpoint. The test's server answers as a proxy too.
  const keys = { AWS_ACCESS_KEY_ID: "MINE", AWS_SECRET_ACCESS_KEY: "s" };
  const endpoint = "http://127.0.0.1:1";
  const env = { ...keys, AWS_ENDPOINT_URL: endpoint, HTTP_PROXY: `http://${address()}` };
  expect((await run("kubeconfig", { assumeRole: role("deploy") }, env)).exitCode).toBe(0);
  expect(signers).toEqual(["ASSUMED"]);
  expect(await failure("kubeconfig", {}, { ...env, NO_PROXY: "127.0.0.1" })).toContain("AWS did not answer");
});

test("a deploy's drain fails if it cannot see the groups that Terraform has made", async () => {
  const target = { name: "demo", region: "ap-northeast-1" };
  const step = JSON.stringify({ target, owner: "a", groups: [{ name: "web-1" }], timeoutSeconds: 1 });
  const env = { AWS_ACCESS_KEY_ID: "MINE", AWS_SECRET_ACCESS_KEY: "s", EKSTACK_DRAIN_STEP: step };
  expect(await failure("drain", {}, env)).toContain("does not see what Terraform has just deployed: web-1");
});

describe("what a plan asks of the live cluster", () => {
  async function combinedPlanOf(address: string, before: object, after: object) {
    const { value: project } = readProject({ config: join(folderWith({ "eks.yaml": config() }), "eks.yaml") });
    const cluster = {
      json: { provider: { aws: [{ region: "ap-northeast-1" }] } },
      sources: { config: project?.config, manifestLocations: {} },
    };
    const resource = {
      address,
      type: address.split(".")[0],
      mode: "managed",
      change: { actions: ["update"], before, after },
    };
    const given = [{ cluster, kube: { json: {} } }, [{ resources: [resource], changes: [], losses: [], warnings: [] }]];
    const script = `require(process.argv[1]).buildCombinedPlan(...JSON.parse(process.argv[2])).then((plan) => {
      const hasSdk = Object.keys(require.cache).some((file) => file.includes("@aws-sdk"));
      console.log(JSON.stringify({ ...plan, hasSdk }));
    })`;
    const loader = join(ROOT, "bin/typescript.js");
    const source = join(ROOT, "src/commands/plan/plan.ts");
    const { stdout, stderr } = await run(["-r", loader, "-e", script, source, JSON.stringify(given)]);
    return JSON.parse(stdout || JSON.stringify({ stderr }));
  }

  test("is nothing if no pod is touched, and the SDK is not loaded", async () => {
    expect(await combinedPlanOf("aws_cloudwatch_log_group.this", {}, {})).toMatchObject({
      warnings: [],
      hasSdk: false,
    });
  });

  test("does not fail the plan if the sign-in fails", async () => {
    refusal = { sts: "ExpiredToken" };
    const plan = await combinedPlanOf("aws_eks_cluster.this", { version: "1.35" }, { version: "1.36" });
    const unchecked = [expect.stringContaining("could not be checked. Your AWS credentials have expired.")];
    expect(plan).toMatchObject({ hasSdk: true, warnings: unchecked, upgrades: [{ obstacles: unchecked }] });
  });
});

test("credentials that run out before a token is signed are named as such", async () => {
  const expired = Object.assign(new Error("The SSO session has expired."), { name: "CredentialsProviderError" });
  const config = {
    credentials: () => Promise.reject(expired),
    endpointProvider: () => ({ url: new URL(`http://${address()}`) }),
  };
  const aws = { target: { name: "demo", region: "ap-northeast-1" }, client: () => ({ config }) };
  await expect(clusterToken(aws as never)).rejects.toThrow("Your AWS credentials have expired.");
});

test("the manual names every rule of doctor", () => {
  const page = readFileSync(join(ROOT, "docs/troubleshooting.md"), "utf8");
  expect(DOCTOR_RULES.filter((rule) => !page.includes(`\`${rule}\``))).toEqual([]);
});
