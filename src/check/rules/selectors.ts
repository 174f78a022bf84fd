import { hasPodSubnets, securityGroupTags } from "../../config/network";
import type { Config } from "../../config/resolve";
import { valueAt } from "../../data/values";
import { objectTitleOf } from "../../eks/kubernetes/object";
import { LOAD_BALANCER_TAGS, POD_SUBNET_TAG, subnetTags } from "../../eks/tags";
import { listAt, type Manifest, mapAt, manifestsOfKind, textAt } from "../../manifests/manifest";
import { type ObjectViolation, objectRule, type Rule } from "../rule";
import { nodeClasses } from "./node-classes";

/** A resource's tags. A trailing * in a value stands for a suffix that is unknown until the deploy. */
type Tags = Record<string, string>;

/** Whether a value in an EC2 filter, which may hold wildcards or be a list, could match the tag. */
function filterMayMatchTag(filterValue: unknown, tagValue: unknown): boolean {
  if (typeof tagValue !== "string") return false;
  if (typeof filterValue !== "string") return true;
  return [filterValue, ...filterValue.split(",")].some((each) => {
    const [literalPrefix = ""] = each.split(/[*?]/);
    const hasWildcard = literalPrefix !== each;
    if (tagValue.endsWith("*") && literalPrefix.startsWith(tagValue.slice(0, -1))) return true;
    return hasWildcard ? tagValue.startsWith(literalPrefix) : tagValue === each;
  });
}

interface SelectorTarget {
  what: string;
  fix: string;
  candidates(config: Config): Tags[];
}

function nodeSubnetTags({ name, tags }: Config): Tags[] {
  return (["private", "public"] as const).map((tier) => ({
    ...tags,
    Name: `${name}-${tier}-*`,
    ...subnetTags(name, tier),
  }));
}

const SELECTOR_TARGETS: Record<string, SelectorTarget> = {
  subnetSelectorTerms: {
    what: "subnet",
    fix: "write `subnetSelectorTerms: ${private_subnet_terms}`",
    candidates: nodeSubnetTags,
  },
  podSubnetSelectorTerms: {
    what: "subnet",
    fix: "set network.podCidr and remove these terms, which then follow from it",
    candidates: (config) => [
      ...nodeSubnetTags(config),
      ...(hasPodSubnets(config)
        ? [{ ...config.tags, Name: `${config.name}-pods-*`, [POD_SUBNET_TAG]: config.name }]
        : []),
    ],
  },
  securityGroupSelectorTerms: {
    what: "security group",
    fix: "write `- id: ${node_security_group_id}`",
    candidates: (config) => [
      {
        ...securityGroupTags(config),
        // EKS itself puts these tags on the cluster security group.
        Name: `eks-cluster-sg-${config.name}-*`,
        "aws:eks:cluster-name": config.name,
        [`kubernetes.io/cluster/${config.name}`]: "owned",
      },
      { ...config.tags, Name: `${config.name}-*` },
    ],
  },
};

function* unmatchedSelectorViolations(nodeClass: Manifest, config: Config): Iterable<ObjectViolation> {
  for (const [field, { what, fix, candidates }] of Object.entries(SELECTOR_TARGETS)) {
    const resources = candidates(config);
    const unmatchedTermTexts = listAt(nodeClass, ["spec", field]).map((term, index) => {
      const name = textAt(nodeClass, ["spec", field, index, "name"]);
      // A security group's name is also its Name tag. An id can only be checked against the AWS account.
      const termTags = Object.entries(name ? { Name: name } : mapAt(nodeClass, ["spec", field, index, "tags"]));
      const unmatchedTagsByResource = resources.map((tags) =>
        termTags.filter(([key, value]) => !filterMayMatchTag(value, valueAt(tags, [key]))),
      );
      if (valueAt(term, ["id"]) || unmatchedTagsByResource.some(({ length }) => length === 0)) return undefined;
      return termTags
        .map(([key, value]) => (name ? `the name ${name}` : `${key}=${JSON.stringify(value)}`))
        .join(" and ");
    });
    if (unmatchedTermTexts.length === 0 || unmatchedTermTexts.includes(undefined)) continue;
    yield {
      path: ["spec", field],
      message: `${objectTitleOf(nodeClass)} selects a ${what} with ${unmatchedTermTexts.join(", or ")}. The config creates none.\nThe class would never be Ready.`,
      fix: `${fix}. If you create or tag the ${what} yourself, waive this rule.`,
    };
  }
}

export const selectorRules: Rule[] = [
  objectRule(nodeClasses, {
    id: "selector-matches-nothing",
    severity: "error",
    about:
      "In a VPC that the config creates, a NodeClass must select subnets and a security group that the config creates.",
    reads: ["name", "network", "tags", "existingCluster"],
    check: (nodeClass, { config }) =>
      !config || config.existingCluster || "vpcId" in config.network
        ? []
        : unmatchedSelectorViolations(nodeClass, config),
  }),
  {
    id: "subnet-selector-shared",
    severity: "warning",
    about: "A load-balancer tag is on the subnets of every cluster, so it does not select this cluster's own.",
    *check({ manifests }) {
      const sharedTagKeys: string[] = Object.values(LOAD_BALANCER_TAGS);
      for (const manifest of manifestsOfKind(manifests, "NodeClass")) {
        for (const index of listAt(manifest, ["spec", "subnetSelectorTerms"]).keys()) {
          const path = ["spec", "subnetSelectorTerms", index];
          const keys = Object.keys(mapAt(manifest, [...path, "tags"]));
          if (keys.length === 0 || !keys.every((key) => sharedTagKeys.includes(key))) continue;
          yield {
            manifest,
            path,
            message: `${objectTitleOf(manifest)} selects subnets by ${keys.join(" and ")} alone.\nThat tag is not this cluster's own: it also matches subnets created for other clusters.`,
            fix: "write `subnetSelectorTerms: ${private_subnet_terms}`.",
          };
        }
      }
    },
  },
];
