import { EC2 } from "@aws-sdk/client-ec2";
import { clientSettings, type Lab } from "./lab";

const REGION = "ap-northeast-1";

export interface Network {
  vpcId: string;
  subnets: string[];
}

/** Someone else's VPC: two private subnets behind NAT, then two public ones. It also makes the examples' key pair. */
export async function ownersNetwork(lab: Lab): Promise<Network> {
  const ec2 = new EC2(clientSettings(lab, REGION));
  await ec2.createKeyPair({ KeyName: "my-key" });
  const VpcId = String((await ec2.createVpc({ CidrBlock: "10.50.0.0/16" })).Vpc?.VpcId);
  await ec2.modifyVpcAttribute({ VpcId, EnableDnsHostnames: { Value: true } });
  const subnets: string[] = [];
  for (const [index, zone] of [..."acac"].entries()) {
    const place = { VpcId, CidrBlock: `10.50.${index}.0/24`, AvailabilityZone: REGION + zone };
    subnets.push(String((await ec2.createSubnet(place)).Subnet?.SubnetId));
  }
  const GatewayId = (await ec2.createInternetGateway({})).InternetGateway?.InternetGatewayId;
  await ec2.attachInternetGateway({ VpcId, InternetGatewayId: GatewayId });
  const { AllocationId } = await ec2.allocateAddress({});
  const NatGatewayId = (await ec2.createNatGateway({ SubnetId: subnets[2], AllocationId })).NatGateway?.NatGatewayId;
  for (const [index, SubnetId] of subnets.entries()) {
    const RouteTableId = (await ec2.createRouteTable({ VpcId })).RouteTable?.RouteTableId;
    const target = index < 2 ? { NatGatewayId } : { GatewayId };
    await ec2.createRoute({ RouteTableId, DestinationCidrBlock: "0.0.0.0/0", ...target });
    await ec2.associateRouteTable({ RouteTableId, SubnetId });
  }
  return { vpcId: VpcId, subnets };
}

/** An example's text with real ids in place of its stubs. */
export function withRealIds(example: string, { vpcId, subnets }: Network) {
  return example.replace(/vpc-0+a/, vpcId).replace(/subnet-0+([a-d])/g, (_, letter) => subnets["abcd".indexOf(letter)]);
}
