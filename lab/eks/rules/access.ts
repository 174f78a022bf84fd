import type { AccessEntry, AccessScope, Cluster, CreateAccessEntryRequest } from "@aws-sdk/client-eks";
import { ACCOUNT_ID, parsePrincipalArn, type Principal } from "../../aws/arn";
import { invalidParameter, invalidRequest, notFound } from "../errors";
import { checkOneOf } from "./cluster-settings";
import { checkTags } from "./tags";

export type AccessEntryRequest = Omit<CreateAccessEntryRequest, "clusterName">;
type KubernetesIdentity = Pick<AccessEntry, "username" | "kubernetesGroups">;

/** The Kubernetes username and groups that EKS assigns to each type of node access entry. */
const NODE_IDENTITIES: Record<string, KubernetesIdentity> = {
  EC2: { username: "system:node:{{SessionName}}", kubernetesGroups: ["system:nodes"] },
  EC2_LINUX: { username: "system:node:{{EC2PrivateDNSName}}", kubernetesGroups: ["system:nodes"] },
  EC2_WINDOWS: {
    username: "system:node:{{EC2PrivateDNSName}}",
    kubernetesGroups: ["system:nodes", "eks:kube-proxy-windows"],
  },
  FARGATE_LINUX: { username: "system:node:{{SessionName}}", kubernetesGroups: ["system:nodes", "system:node-proxier"] },
  HYBRID_LINUX: { username: "system:node:{{SessionName}}", kubernetesGroups: ["system:nodes"] },
};

export const ACCESS_POLICIES = [
  "AmazonEKSAdminPolicy",
  "AmazonEKSAdminViewPolicy",
  "AmazonEKSAutoNodePolicy",
  "AmazonEKSClusterAdminPolicy",
  "AmazonEKSEditPolicy",
  "AmazonEKSViewPolicy",
] as const;

export type AccessPolicy = (typeof ACCESS_POLICIES)[number];

export function accessPolicyArnOf(partition: string, name: AccessPolicy): string {
  return `arn:${partition}:eks::aws:cluster-access-policy/${name}`;
}

export function checkAccessEntriesEnabled(cluster: Cluster): void {
  if (cluster.accessConfig?.authenticationMode === "CONFIG_MAP") {
    throw invalidRequest(
      "The cluster's authentication mode must be set to one of [API, API_AND_CONFIG_MAP] to perform this operation.",
    );
  }
}

function defaultUsername({ partition, account, kind, path, name }: Principal): string {
  if (kind === "user") return `arn:${partition}:iam::${account}:user${path}${name}`;
  return `arn:${partition}:sts::${account}:assumed-role/${name}/{{SessionName}}`;
}

function principalOf(arn: string | undefined): Principal {
  const principal = parsePrincipalArn(arn);
  if (!principal) throw invalidParameter(`The principalArn ${arn} is not the ARN of an IAM role or user.`);
  return principal;
}

/** Validates the requested username and groups, and returns the ones that the access entry gets. */
export function validateKubernetesIdentity(
  { type = "STANDARD", principalArn }: AccessEntry,
  { username, kubernetesGroups = [] }: KubernetesIdentity,
): KubernetesIdentity {
  const nodeIdentity = NODE_IDENTITIES[type];
  if (nodeIdentity) {
    if (!username && kubernetesGroups.length === 0) return nodeIdentity;
    throw invalidParameter(`An access entry of type ${type} takes neither a username nor Kubernetes groups.`);
  }
  const reservedGroup = kubernetesGroups.find((group) => group.startsWith("system:"));
  if (reservedGroup) {
    throw invalidParameter(`The kubernetes group name ${reservedGroup} is invalid, it cannot start with system:`);
  }
  const reservedPrefix = /^(system|eks|aws|amazon|iam):/.exec(username ?? "")?.[0];
  if (reservedPrefix)
    throw invalidParameter(`The username ${username} is invalid, it cannot start with ${reservedPrefix}`);
  return { username: username || defaultUsername(principalOf(principalArn)), kubernetesGroups };
}

/**
 * Validates the request, and returns the access entry that it creates. `principalExists` applies only to this
 * account. Principals of other accounts are not looked up.
 */
export function validateAccessEntry(request: AccessEntryRequest, principalExists: boolean): AccessEntry {
  const { principalArn, type = "STANDARD", tags = {} } = request;
  checkOneOf("type", type, ["STANDARD", ...Object.keys(NODE_IDENTITIES)]);
  checkTags(tags);
  const { account, kind, path } = principalOf(principalArn);
  if (path.startsWith("/aws-service-role/")) {
    throw invalidParameter("An access entry cannot be made for a service-linked role.");
  }
  if (type !== "STANDARD" && (kind !== "role" || account !== ACCOUNT_ID)) {
    throw invalidParameter(`An access entry of type ${type} needs a role in the cluster's own account.`);
  }
  if (account === ACCOUNT_ID && !principalExists) {
    throw invalidParameter("The specified principalArn is invalid: invalid principal.");
  }
  return { principalArn, type, tags, ...validateKubernetesIdentity({ type, principalArn }, request) };
}

/** Validates an access policy association, and returns its scope. */
export function validatePolicyAssociation(
  entry: AccessEntry,
  policyArn: string | undefined,
  { type, namespaces = [] }: AccessScope = {},
): AccessScope {
  const { partition } = principalOf(entry.principalArn);
  const policy = ACCESS_POLICIES.find((name) => accessPolicyArnOf(partition, name) === policyArn);
  if (!policy) throw notFound("The specified policyArn could not be found.");
  if (entry.type !== "STANDARD" && !(entry.type === "EC2" && policy === "AmazonEKSAutoNodePolicy")) {
    throw invalidParameter('This operation can only be performed on Access Entries with a type of "STANDARD"');
  }
  checkOneOf("The type of accessScope", type, ["cluster", "namespace"]);
  if ((type === "namespace") !== namespaces.length > 0) {
    throw invalidParameter("An accessScope lists namespaces if, and only if, its type is namespace.");
  }
  return { type, namespaces };
}
