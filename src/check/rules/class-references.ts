import { roleNamesOf } from "../../config/names";
import { builtInPools } from "../../config/resolve";
import { valueAt } from "../../data/values";
import { suggestSpelling } from "../../diagnostics/suggest";
import { objectTitleOf } from "../../eks/kubernetes/object";
import { BUILT_IN_POOLS, DEFAULT_NODE_CLASS, MANAGED_BY_EKS } from "../../manifests/kinds/built-in-pools";
import { type Manifest, mapAt, manifestsOfKind, textAt } from "../../manifests/manifest";
import { autoModePools, NODE_CLASS_REF_PATH, isSelfManagedKarpenterPool } from "../pools";
import { describesWholeCluster, objectRule, type Rule } from "../rule";
import { nodeClasses } from "./node-classes";

/** Whether this is `kubectl get` output for an object that EKS owns, and not an object that is to be created. */
const isOwnedByEks = (manifest: Manifest): boolean =>
  Boolean(manifest.isLoose) &&
  Object.entries(MANAGED_BY_EKS).every(([key, value]) => textAt(manifest, ["metadata", "labels", key]) === value);

export const classReferenceRules: Rule[] = [
  {
    id: "nodeclass-missing",
    severity: "error",
    about: "A NodePool's class must exist. EKS creates `default` only while a built-in pool is on.",
    reads: ["autoMode", "manifests", "existingCluster"],
    *check({ manifests, config }) {
      const classes = new Map(nodeClasses(manifests).map((nodeClass) => [nodeClass.name, nodeClass]));
      const [onlyClassName = ""] = classes.size === 1 ? classes.keys() : [];
      const suggestionByName = new Map<string, string | undefined>();
      for (const pool of autoModePools(manifests)) {
        const path = [...NODE_CLASS_REF_PATH, "name"];
        const name = textAt(pool, path);
        if (!name || classes.has(name) || textAt(pool, [...NODE_CLASS_REF_PATH, "kind"]) !== "NodeClass") continue;
        const isDefault = name === DEFAULT_NODE_CLASS;
        if (isDefault && (!describesWholeCluster(config) || builtInPools(config).length)) continue;

        if (!suggestionByName.has(name)) suggestionByName.set(name, suggestSpelling(name, classes.keys()));
        const suggestedClass = classes.get(
          suggestionByName.get(name) ?? (classes.has(pool.name) ? pool.name : onlyClassName),
        );
        const useClassFix = suggestedClass
          ? `use "${suggestedClass.name}" (${suggestedClass.locationOf([]).file})`
          : undefined;
        const why = isDefault ? "EKS creates only when a built-in pool is on" : "is not among the manifests";
        const affectedPods = describesWholeCluster(config) ? "Its pods" : "Unless the cluster has it, the pool's pods";
        yield {
          manifest: pool,
          path,
          severity: describesWholeCluster(config) ? "error" : "warning",
          message: `${objectTitleOf(pool)} uses NodeClass "${name}", which ${why}.\n${affectedPods} would stay Pending.`,
          fix: isDefault
            ? `${useClassFix ?? "add a NodeClass of your own and use it"}, or add a pool to autoMode.builtInPools.`
            : `${useClassFix ? `${useClassFix}, or ` : ""}add a NodeClass "${name}".`,
        };
      }
    },
  },
  objectRule(autoModePools, {
    id: "nodeclass-ref-invalid",
    severity: "error",
    about: "A pool's `nodeClassRef` must have the group and kind of Auto Mode's NodeClass. Neither can change later.",
    *check(pool) {
      const { group, kind } = mapAt(pool, NODE_CLASS_REF_PATH);
      if (typeof group !== "string" || typeof kind !== "string" || !group || !kind) return;
      if (group === "eks.amazonaws.com" && kind === "NodeClass") return;
      const isHalfConverted = kind === "EC2NodeClass" || group === "karpenter.k8s.aws";
      yield {
        path: [...NODE_CLASS_REF_PATH, kind === "NodeClass" ? "group" : "kind"],
        message: `${objectTitleOf(pool)} refers to the kind ${kind} of ${group}, which does not exist.\nIt would never launch a node.`,
        fix: `write \`group: eks.amazonaws.com\` and \`kind: NodeClass\`.${isHalfConverted ? " `ekstack import karpenter` converts a whole pool and its class." : ""}`,
      };
    },
  }),
  objectRule((manifests) => manifests.filter(isSelfManagedKarpenterPool), {
    id: "nodepool-not-auto-mode",
    severity: "error",
    about: "A pool on an EC2NodeClass needs a Karpenter of your own. It only warns where node groups could run one.",
    reads: ["nodeGroups", "existingCluster"],
    *check(pool, { config }) {
      const kind = textAt(pool, [...NODE_CLASS_REF_PATH, "kind"]) ?? "EC2NodeClass";
      yield {
        path: [...NODE_CLASS_REF_PATH, "kind"],
        severity: describesWholeCluster(config) && Object.keys(config.nodeGroups).length === 0 ? "error" : "warning",
        message: `${objectTitleOf(pool)} refers to an ${kind}, so it is not Auto Mode capacity.\nOnly a Karpenter that you run yourself would launch its nodes.`,
        fix: "convert the pool and its class with `ekstack import karpenter PATH`.",
      };
    },
  }),
  objectRule(nodeClasses, {
    id: "role-without-entry",
    severity: "error",
    about: "Nodes can join only if their class's role has an `EC2` access entry.",
    reads: ["name", "region", "iam", "autoMode", "existingCluster"],
    *check(nodeClass, { config }) {
      const path = ["spec", "role"];
      const role = textAt(nodeClass, path);
      if (!describesWholeCluster(config) || !config.autoMode || !role || role.startsWith("arn:")) return;
      const { nodes, builtInNodes } = roleNamesOf(config);
      if (role === nodes || valueAt(nodeClass.objectAsWritten, path) === "${node_role_name}") return;
      if (role === builtInNodes && builtInPools(config).length) return;
      const why =
        role === builtInNodes
          ? "has an access entry only while a built-in pool is on"
          : "gets no access entry from this config";
      yield {
        path,
        message: `${objectTitleOf(nodeClass)} uses the role "${role}", which ${why}.\nThe class would not be Ready (UnauthorizedNodeRole), and its pods would stay Pending.`,
        fix: "write `role: ${node_role_name}`. If you create the role's EC2 entry yourself, waive this rule.",
      };
    },
  }),
  {
    id: "name-reserved",
    severity: "error",
    about: "EKS owns the NodeClass `default`, and each built-in pool that is on.",
    reads: ["autoMode", "existingCluster"],
    *check({ manifests, config }) {
      const path = ["metadata", "name"];
      for (const manifest of manifestsOfKind(manifests, "NodeClass")) {
        if (manifest.name !== DEFAULT_NODE_CLASS || isOwnedByEks(manifest)) continue;
        const message = `The name of ${objectTitleOf(manifest)} is that of the class that EKS creates and overwrites.`;
        yield { manifest, path, message, fix: "rename it, and the nodeClassRef of its pools." };
      }
      const reservedNames = describesWholeCluster(config) ? builtInPools(config) : Object.keys(BUILT_IN_POOLS);
      for (const manifest of autoModePools(manifests)) {
        if (!reservedNames.includes(manifest.name) || isOwnedByEks(manifest)) continue;
        yield {
          manifest,
          path,
          severity: describesWholeCluster(config) ? "error" : "warning",
          message: `${objectTitleOf(manifest)} has the name of a built-in pool${describesWholeCluster(config) ? " that is on" : ""}. While that is on, EKS owns the name.`,
          fix: `rename it, or leave ${manifest.name} out of autoMode.builtInPools.`,
        };
      }
    },
  },
];
