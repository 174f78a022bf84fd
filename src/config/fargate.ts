import * as z from "zod";
import { COREDNS_SELECTOR, type FargateProfiles, fargateProfileFor } from "../eks/fargate";
import { patternSchema, roleArnOrToken, subnetId, tags } from "./fields";

const selector = z.strictObject({
  namespace: patternSchema(/^[a-z\d*?-]{1,63}$/, "a namespace name, or a pattern such as dev-*").describe(
    "The namespace of the pods to select. The namespace and the labels may contain the wildcards `*` and `?`.",
  ),
  labels: z
    .record(patternSchema(/^[\w./*?-]{1,127}$/, "a label's key"), patternSchema(/^[\w.*?-]{1,63}$/, "a label's value"))
    .refine((all) => Object.keys(all).length <= 5, "at most 5 labels, which is all that EKS allows")
    .optional()
    .describe("Selects only the pods that have all of these labels."),
});

const profile = z.strictObject({
  selectors: z
    .array(selector)
    .min(1, "at least one selector")
    .max(5, "at most 5 selectors: put the rest in a second profile")
    .describe("A pod that matches any of these selectors runs on Fargate."),
  subnets: z
    .array(subnetId)
    .min(1, "at least one subnet")
    .optional()
    .describe(
      "The ids of private subnets in an existing VPC. Defaults to all the private subnets that the network has when the profile is created.",
    ),
  roleArn: roleArnOrToken
    .optional()
    .describe("An existing pod execution role. Without it, ekstack creates one that all profiles share."),
  tags: tags.default({}).describe("AWS tags for the profile. They are not propagated to its pods."),
});

export const fargateProfiles = z.record(
  patternSchema(
    /^(?!eks-)[0-9A-Za-z][\w-]{0,62}$/,
    "a name of up to 63 letters, digits, - and _ that does not start with eks-",
  ),
  profile,
);

interface FargateConfig {
  fargateProfiles: FargateProfiles;
  nodeGroups: object;
  adopted?: unknown;
  existingCluster: boolean;
  addons: Record<string, unknown>;
}

/**
 * Returns the config's Fargate profiles, and adds one for CoreDNS if there is no node group to run it. Auto Mode nodes
 * do not need the CoreDNS add-on.
 */
export function fargateProfilesOf(config: FargateConfig): FargateProfiles {
  const { fargateProfiles: configuredProfiles, nodeGroups, adopted, existingCluster, addons } = config;
  const hasFargateWithoutNodeGroups =
    Object.keys(configuredProfiles).length && !Object.keys(nodeGroups).length && !adopted && !existingCluster;
  if (
    !hasFargateWithoutNodeGroups ||
    addons.coredns === false ||
    fargateProfileFor(COREDNS_SELECTOR, configuredProfiles)
  )
    return configuredProfiles;
  return { coredns: { selectors: [COREDNS_SELECTOR], tags: {} }, ...configuredProfiles };
}
