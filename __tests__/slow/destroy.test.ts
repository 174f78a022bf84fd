// One cluster with load balancers, a volume and a disruption budget, and its end.
import { join, relative } from "node:path";
import { EKS } from "@aws-sdk/client-eks";
import { config } from "../support/builders";
import { Checkout, ok } from "../support/checkout";
import { roleFor } from "../support/examples";
import { clientSettings, startLab, until } from "../support/lab";
import { loadBalancersOf, openShop, vpcsOf } from "../support/shop";

const settings = (more: object = {}) =>
  config({ protect: false, secretsEncryption: false, network: { zones: 2 }, autoMode: { builtInPools: [] }, ...more });

let checkout: Checkout;
beforeAll(async () => {
  checkout = new Checkout(await startLab(), ".");
  checkout.write({ "eks.yaml": settings() });
  // As EKS leaves it after an earlier cluster of this name.
  await checkout.aws("logs", "create-log-group", "--log-group-name", "/aws/eks/demo/cluster");
  await checkout.deploy("cluster", "kube");
  await openShop(checkout);
});
afterAll(() => checkout?.lab.stop());

test("the first deploy has taken over the log group that EKS had made again", async () => {
  expect((await checkout.aws("logs", "describe-log-groups")).logGroups).toMatchObject([{ retentionInDays: 90 }]);
});

test("a Fargate profile and a capability stop it before anything goes", async () => {
  const eks = new EKS(clientSettings(checkout.lab, "ap-northeast-1", checkout.lab.env.AWS_ENDPOINT_URL_EKS));
  const profile = { clusterName: "demo", fargateProfileName: "batch" };
  const capability = { clusterName: "demo", capabilityName: "argo" };
  await eks.createFargateProfile({
    ...profile,
    selectors: [{ namespace: "batch" }],
    podExecutionRoleArn: await roleFor(checkout, "pods", "eks-fargate-pods.amazonaws.com"),
    subnets: (await eks.describeCluster({ name: "demo" })).cluster?.resourcesVpcConfig?.subnetIds,
  });
  await until(
    "the profile",
    async () => (await eks.describeFargateProfile(profile)).fargateProfile?.status === "ACTIVE",
  );
  const roleArn = await roleFor(checkout, "argo", "capabilities.eks.amazonaws.com");
  await eks.createCapability({ ...capability, type: "ARGOCD", roleArn, deletePropagationPolicy: "RETAIN" });
  await expect(eks.deleteCluster({ name: "demo" })).rejects.toMatchObject({ name: "ResourceInUseException" });
  const { exitCode, stderr } = await checkout.ekstack(["destroy", "--yes"]);
  await Promise.all([eks.deleteFargateProfile(profile), eks.deleteCapability(capability)]);
  await until("the profile to go", async () => !(await eks.listFargateProfiles(profile)).fargateProfileNames?.length);
  expect(stderr).toContain("Fargate profile batch, capability argo. Nothing was deleted.");
  expect(exitCode).toBe(1);
});

test("it says what would go, and deletes nothing without an answer", async () => {
  const { exitCode, stderr } = await checkout.ekstack(["destroy"]);
  expect(stderr).toContain('This deletes cluster "demo" in ap-northeast-1');
  expect(stderr.match(/load balancer k8s-defaultshop-/g)).toHaveLength(2);
  expect(stderr).toContain("add --yes");
  expect(exitCode).toBe(2);
});

test("protect stops it before the load balancers go", async () => {
  checkout.write({ "eks.yaml": settings({ protect: true }) });
  const { exitCode, stderr } = await checkout.ekstack(["destroy", "--yes"]);
  expect(stderr).toContain('Cluster "demo" is protected. Nothing was deleted.');
  expect(exitCode).toBe(1);
  expect(await loadBalancersOf(checkout)).toEqual(["internal application", "internet-facing network"]);
});

test("so does prevent_destroy on a resource of stack kube", async () => {
  const override = relative(checkout.lab.dir, join(checkout.outdir, "stacks/kube/keep_override.tf.json"));
  const keep = { resource: { terraform_data: { guard: { lifecycle: { prevent_destroy: true } } } } };
  checkout.write({ "eks.yaml": settings(), [override]: JSON.stringify(keep) });
  const { exitCode, stderr } = await checkout.ekstack(["destroy", "--yes"]);
  checkout.remove(override);
  expect(stderr).toMatch(/failed in stack kube.*Instance cannot be destroyed/s);
  expect(exitCode).toBe(2);
  expect(await loadBalancersOf(checkout)).toEqual(["internal application", "internet-facing network"]);
});

test("with a LoadBalancer Service and a claim, the VPC goes and the volume is listed", async () => {
  checkout.write({ "eks.yaml": settings() });
  const [volume] = (await checkout.get("pv")).items;
  const id = volume.spec.csi.volumeHandle;

  const { stdout } = ok(await checkout.ekstack(["destroy", "--yes", "--json"]));
  expect(JSON.parse(stdout)).toEqual({
    destroyed: true,
    leftovers: [
      {
        kind: "volume",
        id,
        detail: "4 GiB gp3, of claim default/orders",
        remove: `aws ec2 delete-volume --volume-id ${id} --region ap-northeast-1`,
      },
    ],
    warnings: [],
  });
  expect(await vpcsOf(checkout)).toEqual([]);
  expect(await loadBalancersOf(checkout)).toEqual([]);
  expect((await checkout.aws("eks", "list-clusters")).clusters).toEqual([]);
  expect((await checkout.aws("ec2", "describe-volumes")).Volumes).toEqual([]);
  expect((await checkout.aws("ec2", "describe-volumes", "--volume-ids", id)).Volumes).toHaveLength(1);
});
