import { CloudWatchLogs } from "@aws-sdk/client-cloudwatch-logs";
import { EC2 } from "@aws-sdk/client-ec2";
import { EKS } from "@aws-sdk/client-eks";
import { IAM } from "@aws-sdk/client-iam";
import { ok } from "./checkout";
import { type Lab, until } from "./lab";

/** An adoption passes the cluster's tags on to all that it holds. */
const CLUSTER_TAG = "cost-centre";

function withoutClusterTag<T>(data: T): T {
  const drop = (key: string, value: unknown) => {
    if (key === "Tags" && Array.isArray(value)) return value.filter(({ Key }) => Key !== CLUSTER_TAG);
    return key === CLUSTER_TAG ? undefined : value;
  };
  return JSON.parse(JSON.stringify(data, drop));
}

const awsPolicy = (name: string) => `arn:aws:iam::aws:policy/${name}`;

/** Gives a running cluster what years of hand work leave on one: groups, add-ons, entries, and odd roles. */
export async function furnish(lab: Pick<Lab, "env" | "run">, clusterName: string) {
  const { AWS_ACCESS_KEY_ID: accessKeyId = "", AWS_SECRET_ACCESS_KEY: secretAccessKey = "" } = lab.env;
  const region = "ap-northeast-1";
  const settings = { region, endpoint: lab.env.AWS_ENDPOINT_URL, credentials: { accessKeyId, secretAccessKey } };
  const iam = new IAM(settings);
  const ec2 = new EC2(settings);
  const logs = new CloudWatchLogs(settings);
  const eks = new EKS({ ...settings, endpoint: lab.env.AWS_ENDPOINT_URL_EKS });
  const cli = async (command: string) =>
    ok(await lab.run("aws", ["eks", ...command.split(" "), "--cluster-name", clusterName, "--region", region]));
  const active = <T extends { status?: string }>(what: string, read: () => Promise<T | undefined>) =>
    until(`${what} to be active`, () => read().then((found) => found?.status === "ACTIVE" && found), 400) as Promise<T>;
  const cluster = () => active("the cluster", async () => (await eks.describeCluster({ name: clusterName })).cluster);
  const group = (nodegroupName: string) =>
    active(nodegroupName, async () => (await eks.describeNodegroup({ clusterName, nodegroupName })).nodegroup);
  const addon = (addonName: string) =>
    active(addonName, async () => (await eks.describeAddon({ clusterName, addonName })).addon);
  async function role(RoleName: string, Service: string, policies: string[] = [], Path = "/") {
    const Statement = [{ Effect: "Allow", Principal: { Service }, Action: ["sts:AssumeRole", "sts:TagSession"] }];
    const AssumeRolePolicyDocument = JSON.stringify({ Version: "2012-10-17", Statement });
    const extras = { Description: "Made by hand", Tags: [{ Key: "owner", Value: "ops" }] };
    const { Role } = await iam.createRole({ RoleName, Path, AssumeRolePolicyDocument, ...extras });
    for (const name of policies) await iam.attachRolePolicy({ RoleName, PolicyArn: awsPolicy(name) });
    return Role?.Arn ?? "";
  }

  await eks.updateClusterConfig({ name: clusterName, accessConfig: { authenticationMode: "API_AND_CONFIG_MAP" } });
  const { resourcesVpcConfig: { subnetIds: subnets = [] } = {}, identity, arn } = await cluster();
  await eks.tagResource({ resourceArn: arn, tags: { [CLUSTER_TAG]: "42" } });
  await logs.createLogGroup({ logGroupName: `/aws/eks/${clusterName}/cluster` });
  await iam.createOpenIDConnectProvider({ Url: identity?.oidc?.issuer, ClientIDList: ["sts.amazonaws.com"] });

  const nodePolicies = ["AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy", "AmazonEC2ContainerRegistryReadOnly"];
  const nodeRole = await role("workers", "ec2.amazonaws.com", nodePolicies, "/service-role/");
  const sizes = "minSize=1,desiredSize=1,maxSize=3";
  await cli(
    `create-nodegroup --nodegroup-name workers --node-role ${nodeRole} --scaling-config ${sizes} --labels role=web --subnets ${subnets.join(" ")}`,
  );
  const template = { LaunchTemplateName: "batch", LaunchTemplateData: { InstanceType: "m5.large" as const } };
  await eks.createNodegroup({
    clusterName,
    nodegroupName: "batch",
    nodeRole,
    subnets: subnets.slice(0, 1),
    capacityType: "SPOT",
    launchTemplate: { id: (await ec2.createLaunchTemplate(template)).LaunchTemplate?.LaunchTemplateId },
    scalingConfig: { minSize: 0, desiredSize: 0, maxSize: 2 },
    taints: [{ key: "batch", effect: "NO_SCHEDULE" }],
  });
  await Promise.all([group("workers"), group("batch")]);

  const roleArn = await role("pods", "pods.eks.amazonaws.com");
  await eks.createPodIdentityAssociation({ clusterName, namespace: "shop", serviceAccount: "api", roleArn });
  await cli("create-addon --addon-name coredns --resolve-conflicts OVERWRITE");
  await eks.createAddon({
    clusterName,
    addonName: "vpc-cni",
    resolveConflicts: "OVERWRITE",
    configurationValues: 'env:\n  WARM_IP_TARGET: "3"\n',
    podIdentityAssociations: [{ serviceAccount: "aws-node", roleArn }],
  });
  const principalArn = await role("shop", "ec2.amazonaws.com");
  await eks.createAccessEntry({ clusterName, principalArn, kubernetesGroups: ["shop"], tags: { team: "shop" } });
  const policyArn = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSEditPolicy";
  const accessScope = { type: "namespace" as const, namespaces: ["shop"] };
  await eks.associateAccessPolicy({ clusterName, principalArn, policyArn, accessScope });

  /** Dates and unique ids are included, so that making a thing again counts as a difference. */
  async function whatMustStay() {
    const { tags, deletionProtection, ...controlPlane } = await cluster();
    const { accessEntries = [] } = await eks.listAccessEntries({ clusterName });
    const entries = accessEntries.map(async (principalArn) => [
      (await eks.describeAccessEntry({ clusterName, principalArn })).accessEntry,
      (await eks.listAssociatedAccessPolicies({ clusterName, principalArn })).associatedAccessPolicies,
    ]);
    const roleOf = async (RoleName: string) => ({
      role: { Tags: [], ...(await iam.getRole({ RoleName })).Role },
      policies: (await iam.listAttachedRolePolicies({ RoleName })).AttachedPolicies?.map(({ PolicyArn }) => PolicyArn),
    });
    const { Reservations = [] } = await ec2.describeInstances({});
    return withoutClusterTag({
      controlPlane,
      entries: await Promise.all(entries),
      addons: [await addon("coredns"), await addon("vpc-cni")],
      associations: (await eks.listPodIdentityAssociations({ clusterName })).associations,
      roles: { cluster: await roleOf("eksClusterRole"), workers: await roleOf("workers") },
      nodes: Reservations.flatMap(({ Instances = [] }) => Instances.map((each) => [each.InstanceId, each.State?.Name])),
    });
  }

  async function scaleTo(desiredSize: number) {
    await eks.updateNodegroupConfig({ clusterName, nodegroupName: "workers", scalingConfig: { desiredSize } });
    await group("workers");
    return whatMustStay();
  }
  return { whatMustStay, scaleTo, cluster };
}
