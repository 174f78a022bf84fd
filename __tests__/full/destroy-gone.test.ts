// A protected cluster that is deleted behind Terraform's back, in a VPC that a neighbour has moved into.
import { config, object } from "../support/builders";
import { Checkout, ok } from "../support/checkout";
import { startLab, until } from "../support/lab";
import { loadBalancersOf, openShop, vpcsOf } from "../support/shop";

const settings = (more: object = {}) =>
  config({ protect: false, secretsEncryption: false, network: { zones: 2 }, autoMode: { builtInPools: [] }, ...more });
const BOTH = ["internal application", "internet-facing network"];
const UNPROTECT = { EKSTACK_UNPROTECT: "demo" };

let checkout: Checkout;
let vpc: string;
let neighbour: string;

const destroy = (env: NodeJS.ProcessEnv = {}) => checkout.ekstack(["destroy", "--yes"], { env });

async function refusal(env?: NodeJS.ProcessEnv) {
  const { exitCode, stderr } = await destroy(env);
  expect(stderr).toContain("Nothing was deleted.");
  expect(exitCode).toBe(1);
  expect(await loadBalancersOf(checkout)).toEqual(BOTH);
  return stderr;
}

beforeAll(async () => {
  checkout = new Checkout(await startLab(), ".");
  checkout.write({ "eks.yaml": settings({ protect: true }) });
  await checkout.deploy("cluster", "kube");
  await openShop(checkout);
  [vpc] = await vpcsOf(checkout);
  checkout.write({ "eks.yaml": settings() });
});
afterAll(() => checkout?.lab.stop());

test("in the lab, a deleted claim takes its volume with it", async () => {
  const volumes = async () =>
    (await checkout.aws("ec2", "describe-volumes", "--include-managed-resources")).Volumes.length;
  await checkout.apply(
    object("storage.k8s.io/v1", "StorageClass", "at-once", { provisioner: "ebs.csi.eks.amazonaws.com" }),
    object("v1", "PersistentVolumeClaim", "scratch", {
      spec: { storageClassName: "at-once", accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1G" } } },
    }),
  );
  await until("the claim to be bound", async () => (await checkout.get("pvc/scratch")).status.phase === "Bound");
  expect(await volumes()).toBe(2);
  ok(await checkout.run("kubectl", ["delete", "pvc/scratch"]));
  await until("the volume to go", async () => (await volumes()) === 1);
});

test("an edit of protect that was never deployed lifts no lock", async () => {
  expect(await refusal()).toContain("`protect: false` has not been deployed");
  expect(await refusal(UNPROTECT)).toContain("has EKS deletion protection");
});

test("a cluster that is not in this state is not touched", async () => {
  expect(await refusal({ EKSTACK_STATE_DIR: `${checkout.lab.dir}/other-state` })).toContain("state does not hold it");
});

test("from another account, the cluster is not taken to have gone", async () => {
  const assume = ["--role-arn", "arn:aws:iam::111122223333:role/other", "--role-session-name", "other"];
  const { Credentials } = await checkout.aws("sts", "assume-role", ...assume);
  const other = {
    AWS_ACCESS_KEY_ID: Credentials.AccessKeyId,
    AWS_SECRET_ACCESS_KEY: Credentials.SecretAccessKey,
    AWS_SESSION_TOKEN: Credentials.SessionToken,
  };
  expect(await refusal({ ...other, ...UNPROTECT })).toContain("deployed to account 123456789012");
});

test("existingCluster does not pass for a cluster that the state holds", async () => {
  const existing = { name: "demo", region: "ap-northeast-1", existingCluster: true, protect: false, manifests: false };
  checkout.write({ "eks.yaml": existing });
  expect(await refusal(UNPROTECT)).toContain('its state holds cluster "demo" itself');
  checkout.write({ "eks.yaml": settings() });
});

test("a cluster that is deleted by hand leaves its load balancers, and its guard still stands", async () => {
  await checkout.aws("eks", "update-cluster-config", "--name", "demo", "--no-deletion-protection");
  await until("the delete to be accepted", () => checkout.aws("eks", "delete-cluster", "--name", "demo"));
  await until("the cluster to go", async () => (await checkout.aws("eks", "list-clusters")).clusters.length === 0);
  expect(await refusal()).toContain("run this with EKSTACK_UNPROTECT=demo");
});

test("what the cluster made is swept, and a neighbour's load balancer is named and left", async () => {
  const inVpc = ["--filters", `Name=vpc-id,Values=${vpc}`, "--query", "Subnets[0].SubnetId"];
  const subnet = await checkout.aws("ec2", "describe-subnets", ...inVpc);
  const { LoadBalancers } = await checkout.aws(
    "elbv2",
    "create-load-balancer",
    "--name",
    "neighbour",
    "--type",
    "network",
    "--scheme",
    "internal",
    "--subnets",
    subnet,
    "--tags",
    "Key=eks:eks-cluster-name,Value=demo",
  );
  neighbour = LoadBalancers[0].LoadBalancerArn;

  const { exitCode, stderr } = await destroy(UNPROTECT);
  expect(stderr).toContain("has already gone");
  expect(stderr).toMatch(/that ekstack does not own:\n {2}load balancer neighbour\nFix:/);
  expect(exitCode).toBe(1);
  expect(await loadBalancersOf(checkout)).toEqual(["internal network"]);
  expect((await checkout.aws("elbv2", "describe-target-groups")).TargetGroups).toEqual([]);
});

test("once the neighbour has left, the next run finishes", async () => {
  await checkout.aws("elbv2", "delete-load-balancer", "--load-balancer-arn", neighbour);
  expect(ok(await destroy(UNPROTECT)).stdout).toMatch(/volume vol-\w+: 4 GiB gp3, of claim default\/orders/);
  expect(await vpcsOf(checkout)).toEqual([]);
});

test("a further run has nothing to do, asks nothing, and lists the volume again", async () => {
  const { stdout } = ok(await checkout.ekstack(["destroy"]));
  expect(stdout).toContain("Nothing to destroy");
  expect(stdout).toContain("of claim default/orders");
});
