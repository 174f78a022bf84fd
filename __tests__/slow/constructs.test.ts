// The manual's app that builds a cluster from the constructs alone.
import { pod } from "../support/builders";
import { Checkout, ok } from "../support/checkout";
import { startLab } from "../support/lab";
import { asMain, programsIn } from "../support/library-apps";

const program = programsIn("docs/library.md").find((code) => code.includes("new ControlPlane(")) ?? "";

let checkout: Checkout;
beforeAll(async () => {
  checkout = new Checkout(await startLab());
  const bucket = `new S3Bucket(stack, "exports", { bucket: "shop-exports", tags: { team: "shop" } });`;
  const imported = `import { S3Bucket } from "@cdktf/provider-aws/lib/s3-bucket";`;
  asMain(checkout, `${imported}\n${program.replace("app.synth();", `${bucket}\n$&`)}`);
});
afterAll(() => checkout?.lab.stop());

test("it deploys, runs a pod, lets a service account read the queue, and plans empty", async () => {
  await checkout.deploy("shop");
  await checkout.apply(pod("web"));
  expect(await checkout.running("web")).toMatchObject({ "karpenter.sh/nodepool": "general-purpose" });

  const cluster = ["--cluster-name", "shop"];
  const [{ associationId }] = (await checkout.aws("eks", "list-pod-identity-associations", ...cluster)).associations;
  const { association } = await checkout.aws(
    "eks",
    "describe-pod-identity-association",
    ...cluster,
    "--association-id",
    associationId,
  );
  const roleArn = ok(await checkout.terraform("shop", ["output", "-raw", "api_role"])).stdout;
  expect(association).toMatchObject({ namespace: "default", serviceAccount: "api", roleArn });
  const policy = await checkout.aws(
    "iam",
    "get-role-policy",
    "--role-name",
    roleArn.split("/")[1],
    "--policy-name",
    "statements",
  );
  expect(policy.PolicyDocument.Statement).toEqual([
    { Effect: "Allow", Action: "sqs:ReceiveMessage", Resource: "arn:aws:sqs:ap-northeast-1:123456789012:orders" },
  ]);
  expect(await checkout.plan("shop")).toEqual([]);
});

test("a bucket of the app's own is made, with its tags", async () => {
  const { TagSet } = await checkout.aws("s3api", "get-bucket-tagging", "--bucket", "shop-exports");
  expect(TagSet).toContainEqual({ Key: "team", Value: "shop" });
});

test("a managed group is refused in public subnets that assign no public addresses", async () => {
  const groups = `new NodeGroups(stack, "Groups", { cluster, groups: { web: { subnets: "public" } } });`;
  asMain(checkout, `import { NodeGroups } from "ekstack";\n${program.replace("app.synth();", `${groups}\n$&`)}`);
  expect(await checkout.refusal("shop")).toContain("turn on mapPublicIpOnLaunch");
});
