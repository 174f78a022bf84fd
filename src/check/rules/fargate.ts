import { addonsOf } from "../../config/addons";
import { fargateProfilesOf } from "../../config/fargate";
import { fargateProfileFor } from "../../eks/fargate";
import { objectTitleOf } from "../../eks/kubernetes/object";
import { addonWorkload } from "../../fit/configured-groups";
import { stringField } from "../../fit/objects";
import { workloadOf } from "../../fit/workloads";
import { configRule, type Rule } from "../rule";

export const fargateRules: Rule[] = [
  configRule({
    id: "fargate-subnets-invalid",
    severity: "error",
    about: "Fargate runs pods only in private subnets.",
    reads: ["network", "existingCluster"],
    *check({ fargateProfiles, network, existingCluster }) {
      if (existingCluster) return;
      for (const [name, { subnets }] of Object.entries(fargateProfiles)) {
        const path = ["fargateProfiles", name, "subnets"];
        const publicSubnet = "vpcId" in network && subnets?.find((id) => network.publicSubnets.includes(id));
        if (publicSubnet)
          yield { path, message: `${publicSubnet} is public, and EKS refuses it.`, fix: "list private subnets." };
        else if (subnets && !("vpcId" in network))
          yield { path, message: "subnets lists ids, but this config creates the VPC.", fix: "remove it." };
        else if (!subnets && "vpcId" in network && !network.privateSubnets.length)
          yield { path, message: "The network has no private subnet for Fargate.", fix: "add network.privateSubnets." };
      }
    },
  }),
  configRule({
    id: "fargate-pod-identity",
    severity: "error",
    about: "Pod Identity does not reach pods on Fargate, which would start without their AWS permissions.",
    reads: ["fargateProfiles", "serviceAccounts", "addons"],
    *check(config, { manifests }) {
      const profiles = fargateProfilesOf(config);
      if (Object.keys(profiles).length === 0) return;
      for (const [key, { identity }] of Object.entries(config.serviceAccounts)) {
        const [namespace = "", name] = key.split("/");
        const workloads = manifests
          .flatMap(({ object }) => workloadOf(object) ?? [])
          .filter((each) => each.namespace === namespace && each.kind !== "DaemonSet")
          .filter(({ spec }) => (stringField(spec, "serviceAccountName") ?? "default") === name);
        const profile = (workloads.length ? workloads : [{ namespace }])
          .map((pod) => fargateProfileFor(pod, profiles))
          .find(Boolean);
        if (identity !== "podIdentity" || !profile) continue;
        yield {
          path: ["serviceAccounts", key],
          message: `Fargate profile "${profile}" takes ${workloads[0] ? objectTitleOf(workloads[0]) : `the pods of ${namespace}`}, and Pod Identity does not work there.`,
          fix: "set `identity: irsa`.",
        };
      }
      for (const addon of addonsOf(config).filter(({ role, podIdentityRoles }) => role ?? podIdentityRoles)) {
        const workload = addonWorkload(addon);
        const profile = workload && fargateProfileFor(workload, profiles);
        if (!profile) continue;
        yield {
          path: ["addons", addon.name],
          message: `Fargate profile "${profile}" takes the pods of ${addon.name}, and Pod Identity does not work there.`,
          fix: "narrow the profile with labels, or give the add-on an IRSA role as serviceAccountRoleArn.",
        };
      }
    },
  }),
];
