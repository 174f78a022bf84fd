// The IAM permissions that eksctl grants by name. They follow pkg/cfn/builder/statement.go of eksctl (Apache-2.0),
// August 2026.
import type { IamStatement } from "../../../config/fields";

type AllowStatement = Omit<IamStatement, "Effect">;

export interface WellKnownPolicy {
  /** The end of an AWS managed policy's ARN. */
  managed?: string;
  /** The prefix of each statement's Sid, so that a reader of the config can tell where the statement came from. */
  title?: string;
  statements?(partition: string): AllowStatement[];
}

const actions = (service: string, names: string): string[] => names.split(/\s+/).map((name) => `${service}:${name}`);
const allow = (
  Action: string[],
  Resource: string | string[] = "*",
  Condition?: AllowStatement["Condition"],
): AllowStatement => ({
  Action,
  Resource,
  ...(Condition && { Condition }),
});

const autoScaler: WellKnownPolicy = {
  title: "AutoScaler",
  statements: () => [
    allow([
      ...actions(
        "autoscaling",
        `DescribeAutoScalingGroups DescribeAutoScalingInstances DescribeLaunchConfigurations DescribeScalingActivities
        DescribeTags SetDesiredCapacity TerminateInstanceInAutoScalingGroup`,
      ),
      ...actions(
        "ec2",
        "DescribeImages DescribeInstanceTypes DescribeLaunchTemplateVersions GetInstanceTypesFromInstanceRequirements",
      ),
      "eks:DescribeNodegroup",
    ]),
  ],
};

const allowRoute53Changes = (partition: string): AllowStatement =>
  allow(["route53:ChangeResourceRecordSets"], `arn:${partition}:route53:::hostedzone/*`);

const externalDNS: WellKnownPolicy = {
  title: "ExternalDns",
  statements: (partition) => [
    allowRoute53Changes(partition),
    allow(actions("route53", "ListHostedZones ListResourceRecordSets ListTagsForResource")),
  ],
};

const certManager: WellKnownPolicy = {
  title: "CertManager",
  statements: (partition) => [
    allowRoute53Changes(partition),
    allow(["route53:GetChange"], `arn:${partition}:route53:::change/*`),
    allow(actions("route53", "ListHostedZonesByName ListResourceRecordSets")),
  ],
};

function loadBalancerStatements(partition: string): AllowStatement[] {
  const elb = (names: string): string[] => actions("elasticloadbalancing", names);
  const elbArns = (...kinds: string[]): string[] =>
    kinds.map((kind) => `arn:${partition}:elasticloadbalancing:*:*:${kind}`);
  const requestTagKey = "aws:RequestTag/elbv2.k8s.aws/cluster";
  const resourceTagKey = "aws:ResourceTag/elbv2.k8s.aws/cluster";
  const requestHasTag = { Null: { [requestTagKey]: "false" } };
  const resourceHasTag = { Null: { [resourceTagKey]: "false" } };
  const leavesTagUnchanged = { Null: { [requestTagKey]: "true", [resourceTagKey]: "false" } };
  const securityGroups = `arn:${partition}:ec2:*:*:security-group/*`;
  const loadBalancerArns = elbArns("targetgroup/*/*", "loadbalancer/net/*/*", "loadbalancer/app/*/*");
  const listeners = ["listener", "listener-rule"].flatMap((kind) => elbArns(`${kind}/net/*/*/*`, `${kind}/app/*/*/*`));
  return [
    allow([
      ...actions(
        "ec2",
        `DescribeAccountAttributes DescribeAddresses DescribeAvailabilityZones DescribeCoipPools DescribeInstances
        DescribeInternetGateways DescribeIpamPools DescribeNetworkInterfaces DescribeRouteTables DescribeSecurityGroups
        DescribeSubnets DescribeTags DescribeVpcPeeringConnections DescribeVpcs GetCoipPoolUsage GetSecurityGroupsForVpc
        AuthorizeSecurityGroupIngress CreateSecurityGroup RevokeSecurityGroupIngress`,
      ),
      ...elb(
        `DescribeCapacityReservation DescribeListenerAttributes DescribeListenerCertificates DescribeListeners
        DescribeLoadBalancerAttributes DescribeLoadBalancers DescribeRules DescribeSSLPolicies DescribeTags
        DescribeTargetGroupAttributes DescribeTargetGroups DescribeTargetHealth DescribeTrustStores
        AddListenerCertificates CreateListener CreateRule DeleteListener DeleteRule ModifyListener ModifyRule
        RemoveListenerCertificates SetRulePriorities SetWebAcl`,
      ),
      "cognito-idp:DescribeUserPoolClient",
      ...actions("acm", "DescribeCertificate ListCertificates"),
      ...actions("iam", "GetServerCertificate ListServerCertificates"),
      ...["waf-regional", "wafv2"].flatMap((waf) =>
        actions(waf, "AssociateWebACL DisassociateWebACL GetWebACL GetWebACLForResource"),
      ),
      ...actions("shield", "CreateProtection DeleteProtection DescribeProtection GetSubscriptionState"),
    ]),
    allow(["iam:CreateServiceLinkedRole"], "*", {
      StringEquals: { "iam:AWSServiceName": "elasticloadbalancing.amazonaws.com" },
    }),
    allow(["ec2:CreateTags"], securityGroups, {
      StringEquals: { "ec2:CreateAction": "CreateSecurityGroup" },
      ...requestHasTag,
    }),
    allow(actions("ec2", "CreateTags DeleteTags"), securityGroups, leavesTagUnchanged),
    allow(elb("CreateLoadBalancer CreateTargetGroup"), "*", requestHasTag),
    allow(elb("AddTags"), loadBalancerArns, {
      StringEquals: { "elasticloadbalancing:CreateAction": ["CreateTargetGroup", "CreateLoadBalancer"] },
      ...requestHasTag,
    }),
    allow(elb("AddTags RemoveTags"), loadBalancerArns, leavesTagUnchanged),
    allow(elb("AddTags RemoveTags"), listeners),
    allow(elb("DeregisterTargets RegisterTargets"), elbArns("targetgroup/*/*")),
    allow(
      [
        "ec2:DeleteSecurityGroup",
        ...elb(
          `DeleteLoadBalancer DeleteTargetGroup ModifyCapacityReservation ModifyIpPools ModifyListenerAttributes
          ModifyLoadBalancerAttributes ModifyTargetGroup ModifyTargetGroupAttributes SetIpAddressType SetSecurityGroups
          SetSubnets`,
        ),
      ],
      "*",
      resourceHasTag,
    ),
  ];
}

const appMeshPolicy = (title: string, service: string): WellKnownPolicy => ({
  title,
  statements: () => [
    allow([
      `${service}:*`,
      ...actions(
        "servicediscovery",
        `CreateService DeleteService DeregisterInstance GetInstance GetInstancesHealthStatus GetOperation GetService
        ListInstances ListNamespaces ListServices RegisterInstance UpdateInstanceCustomHealthStatus`,
      ),
      ...actions(
        "route53",
        "ChangeResourceRecordSets CreateHealthCheck DeleteHealthCheck GetHealthCheck UpdateHealthCheck",
      ),
    ]),
  ],
});

const awsLoadBalancerController: WellKnownPolicy = { title: "LoadBalancers", statements: loadBalancerStatements };
const imageBuilder = { managed: "AmazonEC2ContainerRegistryPowerUser" };
const ebs = { managed: "service-role/AmazonEBSCSIDriverPolicy" };
const COMMON_POLICIES = { autoScaler, awsLoadBalancerController, certManager, externalDNS, imageBuilder };
const efsTagCondition = (kind: string): AllowStatement["Condition"] => ({
  StringLike: { [`aws:${kind}/efs.csi.aws.com/cluster`]: "true" },
});

/** `wellKnownPolicies` of a service account or an add-on. */
export const WELL_KNOWN_POLICIES: Record<string, WellKnownPolicy> = {
  ...COMMON_POLICIES,
  ebsCSIController: ebs,
  efsCSIController: {
    title: "EfsDriver",
    statements: () => [
      allow(actions("elasticfilesystem", "DescribeAccessPoints DescribeFileSystems")),
      allow(actions("elasticfilesystem", "CreateAccessPoint TagResource"), "*", efsTagCondition("RequestTag")),
      allow(["elasticfilesystem:DeleteAccessPoint"], "*", efsTagCondition("ResourceTag")),
    ],
  },
};

/** `withAddonPolicies` of a node group. */
export const ADDON_POLICIES: Record<string, WellKnownPolicy> = {
  ...COMMON_POLICIES,
  albIngress: awsLoadBalancerController,
  appMesh: appMeshPolicy("AppMesh", "appmesh"),
  appMeshPreview: appMeshPolicy("AppMeshPreview", "appmesh-preview"),
  cloudWatch: { managed: "CloudWatchAgentServerPolicy" },
  ebs,
  efs: {
    title: "Efs",
    statements: () => [
      allow([
        "elasticfilesystem:*",
        ...actions(
          "ec2",
          `CreateNetworkInterface DeleteNetworkInterface DescribeNetworkInterfaceAttribute DescribeNetworkInterfaces
          DescribeSubnets ModifyNetworkInterfaceAttribute`,
        ),
      ]),
    ],
  },
  fsx: {
    title: "Fsx",
    statements: (partition) => [
      allow(["fsx:*"]),
      allow(
        actions("iam", "AttachRolePolicy CreateServiceLinkedRole PutRolePolicy"),
        `arn:${partition}:iam::*:role/aws-service-role/*`,
      ),
    ],
  },
  xRay: {
    title: "XRay",
    statements: () => [
      allow(
        actions(
          "xray",
          "GetSamplingRules GetSamplingStatisticSummaries GetSamplingTargets PutTelemetryRecords PutTraceSegments",
        ),
      ),
    ],
  },
};
