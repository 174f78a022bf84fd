import { AutoScalingClient } from "@aws-sdk/client-auto-scaling";
import {
  DescribeRouteTablesCommand,
  DescribeSecurityGroupsCommand,
  DescribeSubnetsCommand,
  DescribeVpcEndpointsCommand,
  DescribeVpcsCommand,
  EC2Client,
} from "@aws-sdk/client-ec2";
import { ElasticLoadBalancingV2Client } from "@aws-sdk/client-elastic-load-balancing-v2";
import {
  CreateAccessKeyCommand,
  CreateUserCommand,
  GetRoleCommand,
  GetUserCommand,
  IAM,
  ListAttachedRolePoliciesCommand,
} from "@aws-sdk/client-iam";
import { KMS } from "@aws-sdk/client-kms";
import { SSMClient } from "@aws-sdk/client-ssm";
import { AssumeRoleCommand, GetCallerIdentityCommand, STSClient } from "@aws-sdk/client-sts";
import type { Clock } from "../clock";
import { undefinedIfAbsent } from "./not-found";
import { ACCOUNT_ID, parsePrincipalArn } from "./arn";
import type { CallerIdentity, IamIdentity, NetworkFacts, NetworkPathFacts, RoleFacts, TrustStatement } from "./facts";
import { PROPAGATION_SECONDS } from "./propagation";

interface AccessKeys {
  accessKeyId: string;
  secretAccessKey: string;
}

/**
 * The lab's AWS account in one region. The EKS API uses it to look up resources in moto when it validates a request.
 */
export class Account {
  readonly autoScaling: AutoScalingClient;
  readonly ec2: EC2Client;
  readonly elb: ElasticLoadBalancingV2Client;
  readonly iam: IAM;
  readonly ssm: SSMClient;

  constructor(
    private readonly endpoint: string,
    readonly region: string,
  ) {
    this.ec2 = new EC2Client(this.clientConfig("eks"));
    this.elb = new ElasticLoadBalancingV2Client(this.clientConfig("eks"));
    this.iam = new IAM(this.clientConfig("eks"));
    this.autoScaling = new AutoScalingClient(this.clientConfig("eks"));
    this.ssm = new SSMClient(this.clientConfig("eks"));
  }

  inRegion(region = this.region): Account {
    return region === this.region ? this : new Account(this.endpoint, region);
  }

  private clientConfig(accessKeyId: string): { endpoint: string; region: string; credentials: AccessKeys } {
    return { endpoint: this.endpoint, region: this.region, credentials: { accessKeyId, secretAccessKey: "unchecked" } };
  }

  /** Calls one of the `/_lab` endpoints that launch_moto.py adds to moto. */
  async callLabEndpoint<T>(
    endpointName: "images" | "attachments" | "efas" | "late-logs",
    query: Record<string, string> = {},
  ): Promise<T> {
    const response = await fetch(`${this.endpoint}/_lab/${endpointName}?${new URLSearchParams(query).toString()}`, {
      method: "POST",
    });
    if (!response.ok) throw new Error(`moto answered ${response.status}`);
    return (await response.json()) as T;
  }

  /** Returns the role as other AWS services see it: without recently attached policies that have not propagated. */
  async propagatedRole(arn: string | undefined, clock: Clock): Promise<RoleFacts | undefined> {
    const role = await this.role(arn);
    if (!role) return undefined;
    const attachTimes = await this.callLabEndpoint<Record<string, number>>("attachments", {
      role: parsePrincipalArn(arn)?.name ?? "",
    });
    const hasPolicyPropagated = (policy: string): boolean =>
      clock.ageOf(attachTimes[policy] ?? 0) >= PROPAGATION_SECONDS * 1000;
    return { ...role, policyArns: role.policyArns.filter(hasPolicyPropagated) };
  }

  /**
   * Creates an IAM user and returns its access keys. For made-up keys, moto reports a caller that is not an IAM
   * principal and so could not have an access entry.
   */
  async createUser(UserName: string): Promise<AccessKeys> {
    await this.iam.send(new CreateUserCommand({ UserName }));
    const { AccessKey } = await this.iam.send(new CreateAccessKeyCommand({ UserName }));
    return { accessKeyId: AccessKey?.AccessKeyId ?? "", secretAccessKey: AccessKey?.SecretAccessKey ?? "" };
  }

  /** Returns the owner of an access key. moto looks only at the key's id, and checks no signature. */
  async callerIdentity(accessKeyId: string): Promise<CallerIdentity> {
    const sts = new STSClient(this.clientConfig(accessKeyId));
    const { Arn = "", UserId = "" } = await sts.send(new GetCallerIdentityCommand()).finally(() => sts.destroy());
    const [id = "", sessionName] = UserId.split(":");
    return { arn: Arn, id, sessionName };
  }

  /** Assumes the role, and returns the session's credentials as environment variables. */
  async assumeRole(RoleArn: string, RoleSessionName: string): Promise<Record<string, string>> {
    const sts = new STSClient(this.clientConfig("eks"));
    const response = await sts.send(new AssumeRoleCommand({ RoleArn, RoleSessionName })).finally(() => sts.destroy());
    const { AccessKeyId = "", SecretAccessKey = "", SessionToken = "" } = response.Credentials ?? {};
    return { AWS_ACCESS_KEY_ID: AccessKeyId, AWS_SECRET_ACCESS_KEY: SecretAccessKey, AWS_SESSION_TOKEN: SessionToken };
  }

  async identityNamed(kind: "role" | "user", name: string): Promise<IamIdentity | undefined> {
    if (kind === "role") {
      const role = (await this.iam.send(new GetRoleCommand({ RoleName: name })).catch(undefinedIfAbsent))?.Role;
      return role && { arn: role.Arn ?? "", id: role.RoleId ?? "" };
    }
    const user = (await this.iam.send(new GetUserCommand({ UserName: name })).catch(undefinedIfAbsent))?.User;
    return user && { arn: user.Arn ?? "", id: user.UserId ?? "" };
  }

  /** The role or user of this account with exactly this ARN, path included. */
  async identity(arn: string | undefined): Promise<IamIdentity | undefined> {
    const principal = parsePrincipalArn(arn);
    if (principal?.account !== ACCOUNT_ID) return undefined;
    const identity = await this.identityNamed(principal.kind, principal.name);
    return identity?.arn === arn ? identity : undefined;
  }

  async role(arn: string | undefined): Promise<RoleFacts | undefined> {
    const RoleName = parsePrincipalArn(arn)?.name;
    if (!RoleName) return undefined;
    const role = (await this.iam.send(new GetRoleCommand({ RoleName })).catch(undefinedIfAbsent))?.Role;
    if (!role?.Arn || role.Arn !== arn) return undefined;
    const { AttachedPolicies = [] } = await this.iam.send(new ListAttachedRolePoliciesCommand({ RoleName }));
    return {
      arn: role.Arn,
      id: role.RoleId ?? "",
      trust: parsePolicyDocument<TrustStatement>(role.AssumeRolePolicyDocument ?? "{}"),
      policyArns: AttachedPolicies.map((policy) => policy.PolicyArn ?? ""),
    };
  }

  async hasKmsKey(KeyId: string | undefined): Promise<boolean> {
    const kms = new KMS(this.clientConfig("eks"));
    return !!(await kms
      .describeKey({ KeyId })
      .catch(undefinedIfAbsent)
      .finally(() => kms.destroy()));
  }

  async network(): Promise<NetworkFacts> {
    const [{ Vpcs = [] }, { Subnets = [] }, { SecurityGroups = [] }] = await Promise.all([
      this.ec2.send(new DescribeVpcsCommand()),
      this.ec2.send(new DescribeSubnetsCommand()),
      this.ec2.send(new DescribeSecurityGroupsCommand()),
    ]);
    return { vpcs: Vpcs, subnets: Subnets, securityGroups: SecurityGroups };
  }

  async networkPaths(): Promise<NetworkPathFacts> {
    const [{ subnets, securityGroups }, { RouteTables = [] }, { VpcEndpoints = [] }] = await Promise.all([
      this.network(),
      this.ec2.send(new DescribeRouteTablesCommand()),
      this.ec2.send(new DescribeVpcEndpointsCommand()),
    ]);
    return { subnets, securityGroups, routeTables: RouteTables, endpoints: VpcEndpoints };
  }
}

/**
 * Parses a policy document. IAM returns it URL-encoded, but moto may not. moto also stores text that is not JSON, which
 * is treated as a policy that allows nothing.
 */
export function parsePolicyDocument<T>(document: string): { Statement?: T | T[] } {
  try {
    return JSON.parse(document.startsWith("%") ? decodeURIComponent(document) : document) as { Statement?: T | T[] };
  } catch {
    return {};
  }
}
