import { EC2 } from "@aws-sdk/client-ec2";
import { EKS } from "@aws-sdk/client-eks";
import { IAM } from "@aws-sdk/client-iam";
import { clientSettings, type Lab, until } from "./lab";

const NAME = "sim";
const REGION = "ap-northeast-1";
const CLUSTER_POLICIES = ["Cluster", "Compute", "LoadBalancing", "Networking", "BlockStorage"];

export type AutoModeCluster = Awaited<ReturnType<typeof createCluster>>;

/** A cluster made with the SDK alone, with Auto Mode still off, and a role `custom-nodes` that has no access entry. */
export async function createCluster(lab: Lab) {
  const settings = (endpoint?: string) => clientSettings(lab, REGION, endpoint);
  const ec2 = new EC2(settings());
  const iam = new IAM(settings());
  const eks = new EKS(settings(lab.env.AWS_ENDPOINT_URL_EKS));

  async function role(RoleName: string, Service: string) {
    const Statement = [{ Effect: "Allow", Principal: { Service }, Action: ["sts:AssumeRole", "sts:TagSession"] }];
    const AssumeRolePolicyDocument = JSON.stringify({ Version: "2012-10-17", Statement });
    return (await iam.createRole({ RoleName, AssumeRolePolicyDocument })).Role?.Arn;
  }
  const roleArn = await role("cluster", "eks.amazonaws.com");
  const builtInRole = await role("built-in-nodes", "ec2.amazonaws.com");
  const customRole = await role("custom-nodes", "ec2.amazonaws.com");
  for (const policy of CLUSTER_POLICIES) {
    await iam.attachRolePolicy({ RoleName: "cluster", PolicyArn: `arn:aws:iam::aws:policy/AmazonEKS${policy}Policy` });
  }

  const VpcId = (await ec2.createVpc({ CidrBlock: "10.0.0.0/16" })).Vpc?.VpcId;
  const subnetIds: string[] = [];
  for (const [index, zone] of ["a", "c"].entries()) {
    const made = await ec2.createSubnet({ VpcId, CidrBlock: `10.0.${index}.0/24`, AvailabilityZone: REGION + zone });
    subnetIds.push(made.Subnet?.SubnetId ?? "");
  }

  await eks.createCluster({
    name: NAME,
    roleArn,
    resourcesVpcConfig: { subnetIds },
    bootstrapSelfManagedAddons: false,
    accessConfig: { authenticationMode: "API", bootstrapClusterCreatorAdminPermissions: true },
  });
  const active = () =>
    until("an active cluster", async () => (await eks.describeCluster({ name: NAME })).cluster?.status === "ACTIVE");
  await active();

  // One token for the whole test: the kubeconfig's own would start the AWS CLI for every call.
  const token = await lab.run("aws", ["eks", "get-token", "--cluster-name", NAME, "--region", REGION, "--output=json"]);
  const kubectl = (args: string[], input?: object) =>
    lab.run("kubectl", ["--token", JSON.parse(token.stdout).status.token, ...args], {
      input: input && JSON.stringify(input),
    });

  return {
    ec2,
    subnetIds,
    kubectl,

    async setAutoMode(enabled: boolean, nodePools: string[] = []) {
      const request = {
        name: NAME,
        computeConfig: { enabled, nodePools, nodeRoleArn: nodePools.length > 0 ? builtInRole : undefined },
        kubernetesNetworkConfig: { elasticLoadBalancing: { enabled } },
        storageConfig: { blockStorage: { enabled } },
      };
      const { update } = await until("EKS to see the role's policies", () => eks.updateClusterConfig(request), 30);
      await active();
      const outcome = (await eks.describeUpdate({ name: NAME, updateId: update?.id })).update;
      if (outcome?.status !== "Successful") throw new Error(`The update failed: ${JSON.stringify(outcome?.errors)}`);
    },

    async admitCustomRole() {
      const entry = { clusterName: NAME, principalArn: customRole };
      await eks.createAccessEntry({ ...entry, type: "EC2" });
      const policyArn = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSAutoNodePolicy";
      await eks.associateAccessPolicy({ ...entry, policyArn, accessScope: { type: "cluster" } });
    },

    async networkInterfaces() {
      const Filters = [{ Name: "subnet-id", Values: subnetIds }];
      return (await ec2.describeNetworkInterfaces({ Filters })).NetworkInterfaces ?? [];
    },

    async delete() {
      await eks.deleteCluster({ name: NAME });
      await until("the cluster to go", async () => !(await eks.listClusters({})).clusters?.includes(NAME));
    },
  };
}
