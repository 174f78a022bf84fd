import { DataAwsVpcEndpointService } from "@cdktf/provider-aws/lib/data-aws-vpc-endpoint-service";
import type { Vpc } from "@cdktf/provider-aws/lib/vpc";
import type { Construct } from "constructs";
import type { ClusterId } from "../../src/eks/names";
import { partitionOf } from "../../src/eks/regions";
import { endpointServices, hasGatewayEndpoint } from "../../src/eks/vpc-endpoints";
import { SecurityGroup, VpcEndpoint, VpcSecurityGroupIngressRule } from "../hcl/aws-resources";
import { terraformName } from "../hcl/blocks";
import { type Expr, tf } from "../hcl/expression";
import { Component } from "./component";

export interface VpcEndpointsProps {
  cluster: ClusterId;
  vpc: Vpc;
  podCidr?: string;
  subnetIds: Expr;
  routeTableIds: Expr;
  extraServices: readonly string[];
}

/** VPC endpoints, through which the VPC reaches AWS services privately. */
export class VpcEndpoints extends Component {
  readonly resources: VpcEndpoint[];

  constructor(scope: Construct, id: string, props: VpcEndpointsProps) {
    super(scope, id);
    const { cluster, vpc } = props;
    const securityGroup = new SecurityGroup(this, "group.endpoints", {
      name: `${cluster.name}-endpoints`,
      description: "HTTPS from the VPC to its interface endpoints",
      vpcId: vpc.id,
      tags: { Name: `${cluster.name}-endpoints` },
    });
    const httpsRule = { securityGroupId: securityGroup.id, ipProtocol: "tcp", fromPort: 443, toPort: 443 };
    const allowHttpsFrom = (name: string, description: string, cidrIpv4: string): unknown =>
      new VpcSecurityGroupIngressRule(this, `rule.${name}`, { ...httpsRule, description, cidrIpv4 });
    allowHttpsFrom("endpoints", "HTTPS from the VPC", vpc.cidrBlock);
    if (props.podCidr) allowHttpsFrom("endpoints_pods", "HTTPS from pods", props.podCidr);

    this.resources = endpointServices(props.extraServices).map((service) => {
      const type = hasGatewayEndpoint(service) ? "Gateway" : "Interface";
      return new VpcEndpoint(this, terraformName(...service.split(".")), {
        vpcId: vpc.id,
        serviceName: this.serviceName(cluster, service, type),
        vpcEndpointType: type,
        ...(type === "Gateway"
          ? { routeTableIds: props.routeTableIds.list }
          : { subnetIds: props.subnetIds.list, securityGroupIds: [securityGroup.id], privateDnsEnabled: true }),
        tags: { Name: `${cluster.name}-${service}` },
      });
    });
  }

  private serviceName({ region }: ClusterId, service: string, serviceType: string): string {
    const name = `com.amazonaws.${region}.${service}`;
    if (partitionOf(region) !== "aws-cn") return name;
    // In China only some service names have the prefix `cn.`, so the name is looked up.
    const endpointService = new DataAwsVpcEndpointService(this, `service.${terraformName(...service.split("."))}`, {
      serviceType,
      filter: [{ name: "service-name", values: [name, `cn.${name}`] }],
    });
    return tf`${endpointService}.service_name`.text;
  }
}
