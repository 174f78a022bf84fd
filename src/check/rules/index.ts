import type { Rule } from "../rule";
import { accessRules } from "./access";
import { addonRules } from "./addons";
import { applyRules } from "./apply";
import { capacityRules } from "./capacity";
import { classReferenceRules } from "./class-references";
import { clusterRules } from "./cluster";
import { fieldRules } from "./fields";
import { loadBalancingRules } from "./load-balancing";
import { networkRules } from "./network";
import { nodeClassRules } from "./node-classes";
import { nodeGroupRules } from "./node-groups";
import { nodePoolRules } from "./node-pools";
import { selectorRules } from "./selectors";
import { storageRules } from "./storage";
import { apiRules } from "./apis";

/** Every rule, under the heading that it has on the rules page. */
export const RULE_GROUPS: Record<string, Rule[]> = {
  Cluster: clusterRules,
  Network: networkRules,
  Access: accessRules,
  "Node groups": nodeGroupRules,
  "Add-ons and service accounts": addonRules,
  "Applying manifests": applyRules,
  Fields: [...apiRules, ...fieldRules],
  NodeClass: nodeClassRules,
  NodePool: nodePoolRules,
  Capacity: [...classReferenceRules, ...selectorRules, ...capacityRules],
  Storage: storageRules,
  "Load balancing": loadBalancingRules,
};

export const RULES: readonly Rule[] = Object.values(RULE_GROUPS).flat();
