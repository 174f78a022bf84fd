// The IAM permissions that a call to one of moto's services requires, following AWS's Service Authorization Reference.
import { partitionOf } from "../../../src/eks/regions";
import { undefinedIfAbsent } from "../not-found";
import type { Account } from "../account";
import { ACCOUNT_ID } from "../arn";
import type { AwsCall } from "../call";
import type { Permission } from "./evaluate";

export function passRolePermissions(role: string | undefined, service: string): Permission[] {
  return role ? [{ action: "iam:PassRole", resource: role, context: { "iam:passedtoservice": service } }] : [];
}

/** A service creates its service-linked role at its first use in an account. The lab treats every use as the first. */
export function serviceLinkedRolePermission(service: string): Permission {
  return { action: "iam:CreateServiceLinkedRole", context: { "iam:awsservicename": service } };
}

/** The extra permission that an action requires when it creates a resource with tags. */
const TAG_ON_CREATE_ACTIONS: [RegExp, string][] = [
  [/^ec2:(?!(Create|Delete)Tags)/, "ec2:CreateTags"],
  [/^iam:CreateRole$/, "iam:TagRole"],
  [/^iam:CreateInstanceProfile$/, "iam:TagInstanceProfile"],
  [/^iam:CreateOpenIDConnectProvider$/, "iam:TagOpenIDConnectProvider"],
  [/^kms:CreateKey$/, "kms:TagResource"],
  [/^logs:CreateLogGroup$/, "logs:TagResource"],
  [/^autoscaling:CreateAutoScalingGroup$/, "autoscaling:CreateOrUpdateTags"],
];

export async function requiredPermissions(call: AwsCall, account: Account): Promise<Permission[]> {
  // CloudWatch signs its calls with another name than the prefix of its actions.
  const action = `${call.service === "monitoring" ? "cloudwatch" : call.service}:${call.operation}`;
  if (action === "sts:GetCallerIdentity") return [];
  const resource = await resourceArnOf(call, account);
  const hasTags = Object.keys(call.parameters).some((key) => /^(tags|TagSpecification)(\.|$)/i.test(key));
  const tagOnCreateActions = hasTags ? TAG_ON_CREATE_ACTIONS.filter(([pattern]) => pattern.test(action)) : [];
  return [
    { action, resource },
    ...tagOnCreateActions.map(([, action]) => ({ action, resource })),
    ...(await dependentPermissions(call, account)),
  ];
}

async function dependentPermissions(
  { operation, parameters, region }: AwsCall,
  account: Account,
): Promise<Permission[]> {
  if (operation === "AddRoleToInstanceProfile") {
    return passRolePermissions(await resolveRoleArn(account, region, parameters), "ec2.amazonaws.com");
  }
  if (operation === "CreateFlowLogs")
    return passRolePermissions(parameters.DeliverLogsPermissionArn, "vpc-flow-logs.amazonaws.com");
  if (operation === "CreateVpcEndpoint" && parameters.PrivateDnsEnabled === "true")
    return [{ action: "route53:AssociateVPCWithHostedZone", context: { "aws:requestedregion": "us-east-1" } }];
  // Auto Scaling tests the launch template with the caller's permissions.
  const hasTemplate = Object.keys(parameters).some((key) => key.includes("LaunchTemplate"));
  if (!/^(Create|Update)AutoScalingGroup$/.test(operation) || !hasTemplate) return [];
  return [
    { action: "ec2:RunInstances" },
    { action: "ec2:CreateTags" },
    serviceLinkedRolePermission("autoscaling.amazonaws.com"),
  ];
}

const iamArn = (region: string, resourcePath: string): string =>
  `arn:${partitionOf(region)}:iam::${ACCOUNT_ID}:${resourcePath}`;

/** IAM evaluates a call about a role that does not exist as if the role had no path. */
async function resolveRoleArn(
  account: Account,
  region: string,
  { RoleName = "", Path }: AwsCall["parameters"],
): Promise<string> {
  return (await account.identityNamed("role", RoleName))?.arn ?? iamArn(region, `role${Path ?? "/"}${RoleName}`);
}

async function resourceArnOf({ service, region, parameters }: AwsCall, account: Account): Promise<string | undefined> {
  const { InstanceProfileName, RoleName, Path = "/", Url, logGroupName, Name, Bucket, Key } = parameters;
  const partition = partitionOf(region);
  if (service === "iam" && InstanceProfileName) {
    const response = await account.iam.getInstanceProfile({ InstanceProfileName }).catch(undefinedIfAbsent);
    return response?.InstanceProfile?.Arn ?? iamArn(region, `instance-profile${Path}${InstanceProfileName}`);
  }
  if (service === "iam" && RoleName) return resolveRoleArn(account, region, parameters);
  if (service === "iam" && Url) return iamArn(region, `oidc-provider/${Url.replace("https://", "")}`);
  if (logGroupName) return `arn:${partition}:logs:${region}:${ACCOUNT_ID}:log-group:${logGroupName}:log-stream:`;
  // A secret's ARN ends in six random characters, which no policy can know in advance.
  const { SecretId } = parameters;
  if (SecretId)
    return SecretId.startsWith("arn:")
      ? SecretId
      : `arn:${partition}:secretsmanager:${region}:${ACCOUNT_ID}:secret:${SecretId}-AbCdEf`;
  if (service === "ssm" && Name) {
    if (Name.startsWith("arn:")) return Name;
    const accountId = Name.startsWith("/aws/service/") ? "" : ACCOUNT_ID;
    return `arn:${partition}:ssm:${region}:${accountId}:parameter/${Name.replace(/^\//, "")}`;
  }
  if (Bucket) return `arn:${partition}:s3:::${Key ? `${Bucket}/${Key}` : Bucket}`;
  return parameters.RoleArn ?? parameters.OpenIDConnectProviderArn ?? parameters.resourceArn;
}
