// The IAM and network data that the lab reads from moto to validate EKS requests and node joins.
import type { RouteTable, SecurityGroup, Subnet, Vpc, VpcEndpoint } from "@aws-sdk/client-ec2";

/** An IAM role or user. If it is recreated under the same name, it has the same ARN but a different id. */
export interface IamIdentity {
  arn: string;
  id: string;
}

/** A caller as GetCallerIdentity reports it. For a role, `arn` is the session's ARN and `id` is the role's id. */
export interface CallerIdentity extends IamIdentity {
  sessionName?: string;
}

type OneOrMany<T> = T | T[];

export interface TrustStatement {
  Effect?: string;
  Action?: OneOrMany<string>;
  Principal?: "*" | { Service?: OneOrMany<string>; Federated?: OneOrMany<string> };
  Condition?: Record<string, Record<string, OneOrMany<string>>>;
}

export interface RoleFacts extends IamIdentity {
  trust: { Statement?: OneOrMany<TrustStatement> };
  policyArns: string[];
}

/** All the VPCs, subnets and security groups of one region. */
export interface NetworkFacts {
  vpcs: Vpc[];
  subnets: Subnet[];
  securityGroups: SecurityGroup[];
}

/** The resources that decide where an instance can send traffic. */
export interface NetworkPathFacts extends Omit<NetworkFacts, "vpcs"> {
  routeTables: RouteTable[];
  endpoints: VpcEndpoint[];
}
