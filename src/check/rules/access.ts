import { roleNamesOf } from "../../config/names";
import { nodeGroupsOf } from "../../config/node-groups";
import { accessEntriesOf } from "../../config/access-entries";
import { hasToken } from "../../data/tokens";
import { formatLocation } from "../../diagnostics/finding";
import { policyGrantsOf, isClusterAdmin } from "../../eks/access";
import { configRule, type Rule } from "../rule";

const IAM_PRINCIPAL = /^arn:[a-z-]+:iam::\d{12}:(root|(role|user)\/([\w+=,.@-]+\/)*[\w+=,.@-]+)$/;

const lookUpRoleArnFix = (role: string): string =>
  `use the ARN that \`aws iam get-role --role-name ${role} --query Role.Arn\` prints.`;

/** Why EKS would refuse this principal, or accept it and never match it. */
function principalError(arn: string): [message: string, fix: string] | undefined {
  const sessionRoleName = /^arn:[a-z-]+:sts::\d{12}:assumed-role\/([\w+=,.@-]+)/.exec(arn)?.[1];
  if (sessionRoleName)
    return ["is a session, not a role. It does not show the role's path.", lookUpRoleArnFix(sessionRoleName)];
  const ssoRole = /:role\/(AWSReservedSSO_[\w+=,.@-]+)$/.exec(arn)?.[1];
  if (ssoRole)
    return ["is an Identity Center role without its path, so no such role exists.", lookUpRoleArnFix(ssoRole)];
  if (arn.includes(":role/aws-service-role/")) return ["is a service-linked role, which EKS refuses.", "remove it."];
  if (IAM_PRINCIPAL.test(arn) || hasToken(arn)) return undefined;
  return [
    "is not the ARN of an IAM role or user.",
    "write arn:aws:iam::ACCOUNT:role/NAME. IAM groups cannot have an entry.",
  ];
}

export const accessRules: Rule[] = [
  configRule({
    id: "principal-invalid",
    severity: "error",
    about: "A principal must be an IAM role or user, with its path: not a session, a group or one of the node roles.",
    *check(config) {
      const clusterRoleNames = [
        ...Object.values(roleNamesOf(config)),
        ...nodeGroupsOf(config).flatMap(({ roleName }) => roleName ?? []),
        ...[config.hybridNodes, ...Object.values(config.capabilities)].flatMap(
          (each) => each?.roleArn?.replace(/.*\//, "") ?? [],
        ),
      ];
      for (const [index, { principal }] of config.access.entries()) {
        const isClusterRole = clusterRoleNames.some(
          (name) => principal.includes(":role/") && principal.endsWith(`/${name}`),
        );
        const error: ReturnType<typeof principalError> = isClusterRole
          ? [
              "is a role of the cluster itself, and a principal can have only one entry.",
              "remove it: nodes get their access entry automatically.",
            ]
          : principalError(principal);
        if (error) yield { path: ["access", index, "principal"], message: `"${principal}" ${error[0]}`, fix: error[1] };
      }
    },
  }),
  configRule({
    id: "principal-duplicate",
    severity: "error",
    about: "EKS keeps one access entry per principal, and one scope for each of its policies.",
    *check(config, { locationOf }) {
      const locationByPrincipal = new Map<string, string>();
      for (const entry of accessEntriesOf(config)) {
        const { principal, path } = entry;
        const earlierLocation = locationByPrincipal.get(principal);
        const location = formatLocation(locationOf(path));
        if (earlierLocation) {
          const message = `${principal} is listed at ${earlierLocation} and again at ${location}. EKS keeps one entry per principal.`;
          yield { path, message, fix: "keep one entry. It can hold several policies under `policies`." };
        } else locationByPrincipal.set(principal, location);
        const policies = policyGrantsOf(entry).map(({ policyName }) => policyName);
        const duplicatePolicy = policies.find((name, index) => policies.indexOf(name) < index);
        if (duplicatePolicy)
          yield {
            path,
            message: `${principal} has ${duplicatePolicy} twice.`,
            fix: "list it once, with all its namespaces.",
          };
      }
    },
  }),
  configRule({
    id: "access-reserved-name",
    severity: "error",
    about: "EKS refuses groups that start with `system:`, and usernames with a prefix of its own.",
    *check({ access }) {
      for (const [index, { groups, username }] of access.entries()) {
        for (const [position, group] of groups.entries()) {
          if (!group.startsWith("system:")) continue;
          yield {
            path: ["access", index, "groups", position],
            message: `EKS refuses the group "${group}": no group may start with "system:".`,
            fix:
              group === "system:masters"
                ? "write `policy: cluster-admin`, which grants the same."
                : "use a group of your own.",
          };
        }
        const prefix = /^(system|eks|aws|amazon|iam):/.exec(username ?? "")?.[0];
        if (prefix) {
          const message = `EKS refuses a username that starts with "${prefix}".`;
          yield { path: ["access", index, "username"], message, fix: "choose another, or leave it out." };
        }
      }
    },
  }),
  configRule({
    id: "admin-missing",
    severity: "error",
    about: "Someone must be cluster admin, or the `kube` stack cannot be deployed.",
    reads: ["access", "creatorAdmin", "state"],
    *check(config) {
      if (config.existingCluster || config.creatorAdmin || accessEntriesOf(config).some(isClusterAdmin)) return;
      const isCloud = config.state.backend === "cloud";
      yield {
        path: [isCloud ? "state" : "creatorAdmin"],
        message: `No one would be cluster admin${isCloud ? " (on Terraform Cloud the first caller is not made one)" : ""}.\nThe kube stack could not be deployed.`,
        fix: `${isCloud ? "set state.applyRole, or " : ""}list the role that deploys under access, with \`policy: cluster-admin\`.`,
      };
    },
  }),
  configRule({
    id: "deployer-not-admin",
    severity: "warning",
    about: "The `kube` stack calls the cluster as `assumeRole`, so that role needs an entry.",
    reads: ["access", "creatorAdmin", "state"],
    *check(config) {
      const arn = !config.existingCluster && config.assumeRole?.arn;
      if (!arn || config.creatorAdmin || accessEntriesOf(config).some(({ principal }) => principal === arn)) return;
      const message = `The kube stack calls the cluster as ${arn}, which has no access entry.`;
      yield { path: ["assumeRole"], message, fix: "list that role under access, with `policy: cluster-admin`." };
    },
  }),
];
