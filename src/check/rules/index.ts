import type { Rule } from "../rule";
import { acceleratorRules } from "./accelerators";
import { accessRules } from "./access";
import { addonRules } from "./addons";
import { removedApiRules } from "./removed-apis";
import { applyRules } from "./apply";
import { capacityRules } from "./capacity";
import { chartValueRules } from "./chart-values";
import { classReferenceRules } from "./class-references";
import { clusterRules } from "./cluster";
import { diskRules } from "./disks";
import { devicePluginRules } from "./device-plugins";
import { fargateRules } from "./fargate";
import { fieldRules } from "./fields";
import { groupImageRules } from "./group-images";
import { hybridNodeRules } from "./hybrid-nodes";
import { iamRules } from "./iam";
import { ingressRules } from "./ingresses";
import { loadBalancingRules } from "./load-balancing";
import { networkRules } from "./network";
import { nodeClassRules } from "./node-classes";
import { nodeGroupRules } from "./node-groups";
import { nodePoolRules } from "./node-pools";
import { podNetworkRules } from "./pod-network";
import { selectorRules } from "./selectors";
import { storageRules } from "./storage";
import { windowsRules } from "./windows";

/** Every rule, under the heading that it has on the rules page. */
export const RULE_GROUPS: Record<string, Rule[]> = {
  Cluster: clusterRules,
  Network: [...networkRules, ...podNetworkRules],
  Access: accessRules,
  "Tags and policies": iamRules,
  "Node groups": [...nodeGroupRules, ...groupImageRules, ...acceleratorRules, ...devicePluginRules, ...windowsRules],
  "Fargate and hybrid nodes": [...fargateRules, ...hybridNodeRules],
  "Add-ons and service accounts": addonRules,
  "Applying manifests": applyRules,
  Fields: [...removedApiRules, ...fieldRules],
  NodeClass: nodeClassRules,
  NodePool: nodePoolRules,
  Capacity: [...classReferenceRules, ...selectorRules, ...capacityRules],
  Storage: [...storageRules, ...diskRules],
  "Load balancing": [...loadBalancingRules, ...ingressRules],
  "Values of charts": chartValueRules,
};

export const RULES: readonly Rule[] = Object.values(RULE_GROUPS).flat();
