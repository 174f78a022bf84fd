import { AutoScaling } from "@aws-sdk/client-auto-scaling";
import { EC2 } from "@aws-sdk/client-ec2";
import { EKS } from "@aws-sdk/client-eks";
import { IAM } from "@aws-sdk/client-iam";
import { SSM } from "@aws-sdk/client-ssm";
import { clientSettings, type Lab, until } from "./lab";

const REGION = "ap-northeast-1";
const NODE_POLICIES = ["AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryPullOnly", "AmazonEKS_CNI_Policy"];

export type NodeGroupCluster = Awaited<ReturnType<typeof createCluster>>;

/** A 1.35 cluster made with the SDK's defaults in two public subnets, and a third that gives out no public address. */
export async function createCluster(lab: Lab, name: string) {
  const settings = (endpoint?: string) => clientSettings(lab, REGION, endpoint);
  const ec2 = new EC2(settings());
  const iam = new IAM(settings());
  const eks = new EKS(settings(lab.env.AWS_ENDPOINT_URL_EKS));

  async function role(suffix: string, Service = "ec2.amazonaws.com", policies = NODE_POLICIES) {
    const RoleName = `${name}-${suffix}`;
    const Statement = [{ Effect: "Allow", Principal: { Service }, Action: "sts:AssumeRole" }];
    const AssumeRolePolicyDocument = JSON.stringify({ Version: "2012-10-17", Statement });
    const { Role } = await iam.createRole({ RoleName, AssumeRolePolicyDocument });
    for (const policy of policies) {
      await iam.attachRolePolicy({ RoleName, PolicyArn: `arn:aws:iam::aws:policy/${policy}` });
    }
    return { RoleName, arn: Role?.Arn };
  }

  const VpcId = (await ec2.createVpc({ CidrBlock: "10.0.0.0/16" })).Vpc?.VpcId;
  const GatewayId = (await ec2.createInternetGateway({})).InternetGateway?.InternetGatewayId;
  await ec2.attachInternetGateway({ VpcId, InternetGatewayId: GatewayId });
  const RouteTableId = (await ec2.createRouteTable({ VpcId })).RouteTable?.RouteTableId;
  await ec2.createRoute({ RouteTableId, GatewayId, DestinationCidrBlock: "0.0.0.0/0" });
  async function subnet(index: number, zone: string, mapsAddresses: boolean) {
    const made = await ec2.createSubnet({ VpcId, CidrBlock: `10.0.${index}.0/24`, AvailabilityZone: REGION + zone });
    const SubnetId = made.Subnet?.SubnetId ?? "";
    await ec2.associateRouteTable({ RouteTableId, SubnetId });
    await ec2.modifySubnetAttribute({ SubnetId, MapPublicIpOnLaunch: { Value: mapsAddresses } });
    return SubnetId;
  }
  const subnets = [await subnet(0, "a", true), await subnet(1, "c", true)];

  await eks.createCluster({
    name,
    version: "1.35",
    roleArn: (await role("cluster", "eks.amazonaws.com", ["AmazonEKSClusterPolicy"])).arn,
    resourcesVpcConfig: { subnetIds: subnets },
    accessConfig: { authenticationMode: "API" },
  });
  const active = () =>
    until("an active cluster", async () => {
      const { cluster } = await eks.describeCluster({ name });
      return cluster?.status === "ACTIVE" ? cluster : undefined;
    });
  const description = await active();

  // One token for the whole test: the kubeconfig's own would start the AWS CLI for every call.
  const token = await lab.run("aws", ["eks", "get-token", "--cluster-name", name, "--region", REGION, "--output=json"]);
  async function kubectl(command: string) {
    const result = await lab.run("kubectl", ["--token", JSON.parse(token.stdout).status.token, ...command.split(" ")]);
    if (result.failed) throw new Error(result.all);
    return result.stdout;
  }

  return {
    ec2,
    iam,
    eks,
    autoScaling: new AutoScaling(settings()),
    ssm: new SSM(settings()),
    description,
    subnets,
    subnetWithoutAddresses: await subnet(2, "d", false),
    role,
    active,
    kubectl,
  };
}
