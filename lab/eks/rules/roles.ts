import type { RoleFacts, TrustStatement } from "../../aws/facts";
import { matchesAction } from "../../aws/wildcard";
import { invalidParameter } from "../errors";

/** Each inner list is one requirement, which any one of its policies satisfies. */
const CLUSTER_POLICIES = [["AmazonEKSClusterPolicy"]];
const AUTO_MODE_POLICIES = [
  ...CLUSTER_POLICIES,
  ["AmazonEKSComputePolicy"],
  ["AmazonEKSLoadBalancingPolicy"],
  ["AmazonEKSNetworkingPolicy"],
  ["AmazonEKSBlockStoragePolicyV2", "AmazonEKSBlockStoragePolicy"],
];

function matchesServiceAction({ Principal, Action }: TrustStatement, service: string, action: string): boolean {
  // In the China regions some service principals end in `.cn`.
  const matchesPrincipal =
    Principal === "*" || [Principal?.Service].flat().some((name) => name?.replace(/\.cn$/, "") === service);
  return matchesPrincipal && matchesAction(Action, action);
}

export function trustsService(role: RoleFacts, service: string, action: string): boolean {
  const statements = [role.trust.Statement ?? []]
    .flat()
    .filter((statement) => matchesServiceAction(statement, service, action));
  return statements.length > 0 && statements.every((statement) => statement.Effect === "Allow");
}

export function checkClusterRole(arn: string | undefined, role: RoleFacts | undefined, autoMode: boolean): void {
  if (!role) throw invalidParameter(`Role with arn: ${arn} does not exist.`);
  for (const action of autoMode ? ["sts:AssumeRole", "sts:TagSession"] : ["sts:AssumeRole"]) {
    if (!trustsService(role, "eks.amazonaws.com", action)) {
      throw invalidParameter(
        `Role could not be assumed because the trusted entity is not correct: ${arn} must allow ${action} to eks.amazonaws.com.`,
      );
    }
  }
  const isAttached = (name: string): boolean =>
    role.policyArns.some((policy) => policy.endsWith(`:aws:policy/${name}`));
  const missingPolicies = (autoMode ? AUTO_MODE_POLICIES : CLUSTER_POLICIES).filter((names) => !names.some(isAttached));
  if (missingPolicies.length > 0) {
    throw invalidParameter(
      "The provided role doesn't have the Amazon EKS Managed Policies associated with it. " +
        `Missing: ${missingPolicies.map(([name]) => name).join(", ")}.`,
    );
  }
}

export function checkNodeRole(arn: string, role: RoleFacts | undefined): void {
  if (!role) throw invalidParameter(`Node role with arn: ${arn} does not exist.`);
  if (!trustsService(role, "ec2.amazonaws.com", "sts:AssumeRole")) {
    throw invalidParameter(`Node role ${arn} must allow sts:AssumeRole to ec2.amazonaws.com.`);
  }
}
