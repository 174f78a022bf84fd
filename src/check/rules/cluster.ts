import { roleNamesOf, workspaceName } from "../../config/names";
import { mapScalars, type KeyPath } from "../../data/values";
import { minorVersionOf, NEWEST_VERSION, EKS_VERSIONS } from "../../eks/versions";
import { configRule, type Violation, type Rule } from "../rule";

export const clusterRules: Rule[] = [
  configRule({
    id: "version-extended-support",
    severity: "warning",
    about: "A version past standard support costs six times as much.",
    reads: ["version"],
    *check({ version, upgradePolicy }, { today }) {
      const support = EKS_VERSIONS[version ?? ""];
      if (!support || today < support.standardEnds || today >= support.extendedEnds) return;
      const outcome =
        upgradePolicy === "standard"
          ? "With upgradePolicy standard, EKS upgrades the cluster by itself."
          : `Until ${support.extendedEnds} its control plane costs $0.60 an hour, not $0.10.`;
      yield {
        path: ["version"],
        message: `Kubernetes ${version} left standard support on ${support.standardEnds}.\n${outcome}`,
        fix: `use ${NEWEST_VERSION} for a new cluster. Raise a running one by one minor version per deploy.`,
      };
    },
  }),
  configRule({
    id: "version-unsupported",
    severity: "warning",
    about: "EKS does not create a cluster on an expired version, and may not yet offer one newer than ekstack knows.",
    reads: ["version"],
    *check({ version }, { today }) {
      if (!version) return;
      const supportEndDate = EKS_VERSIONS[version]?.extendedEnds;
      const fix = `use ${NEWEST_VERSION}, or see what \`aws eks describe-cluster-versions\` lists.`;
      if (minorVersionOf(version) > minorVersionOf(NEWEST_VERSION)) {
        yield { path: ["version"], message: `Kubernetes ${version} is newer than any that ekstack knows.`, fix };
      } else if (!supportEndDate || today >= supportEndDate) {
        const message = `EKS support for Kubernetes ${version} has ended${supportEndDate ? ` (${supportEndDate})` : ""}. It cannot be created.`;
        yield { path: ["version"], message, fix };
      }
    },
  }),
  configRule({
    id: "partition-mismatch",
    severity: "error",
    about: "Every ARN must be in the partition of the region: `aws`, `aws-cn`, `aws-eusc` or `aws-us-gov`.",
    reads: ["region"],
    check({ partition, region, variables, tags, waivers, ...settings }) {
      const violations: Violation[] = [];
      mapScalars(settings, (value: unknown, path: KeyPath) => {
        const arnPartition = typeof value === "string" && /^arn:(aws[a-z-]*):/.exec(value)?.[1];
        if (!arnPartition || arnPartition === partition) return;
        const message = `${String(value)} is in the partition ${arnPartition}, but ${region} is in ${partition}.`;
        violations.push({ path, message, fix: `start it with arn:${partition}:.` });
      });
      return violations;
    },
  }),
  configRule({
    id: "account-mismatch",
    severity: "error",
    about: "`assumeRole` must be a role of `accountId`.",
    *check({ accountId, assumeRole }) {
      const account = assumeRole?.arn.split(":")[4];
      if (!accountId || !account || account === accountId) return;
      const message = `assumeRole leads to account ${account}, but accountId allows only ${accountId}.`;
      yield { path: ["assumeRole"], message, fix: "correct one of them." };
    },
  }),
  configRule({
    id: "name-shared",
    severity: "error",
    about: "The three roles of the cluster, and the two workspaces, each need a name of their own.",
    *check(config) {
      const roles = Object.values(roleNamesOf(config)).map((name) => name.toLowerCase());
      if (new Set(roles).size < roles.length) {
        yield { path: ["iam"], message: "Two of the cluster's roles have the same name.", fix: "give each its own." };
      }
      if (workspaceName(config, "cluster") === workspaceName(config, "kube")) {
        const message = "Both stacks name the same workspace. Each deploy would destroy the other stack.";
        yield { path: ["state", "workspaces"], message, fix: "give each its own." };
      }
    },
  }),
];
