import { addonsOf } from "../../config/addons";
import { nearMiss } from "../../diagnostics/suggest";
import { ADDONS } from "../../eks/addons";
import { BUILT_IN_NAMESPACES } from "../../eks/kubernetes/kinds";
import { hasNodeFor, podWith } from "../../fit/any-node";
import { ofKind } from "../../manifests/manifest";
import { configRule, type Rule } from "../rule";
import { madeNamespaces } from "../../config/names";

export const addonRules: Rule[] = [
  configRule({
    id: "addon-misspelt",
    severity: "error",
    about: "An add-on's name is a near miss of a known one.",
    *check({ addons }) {
      for (const name of Object.keys(addons)) {
        const near = !Object.hasOwn(ADDONS, name) && nearMiss(name, Object.keys(ADDONS));
        if (near) yield { path: ["addons", name], message: `EKS has no add-on "${name}".`, fix: `write "${near}".` };
      }
    },
  }),
  configRule({
    id: "addon-role-incomplete",
    severity: "error",
    about: "An add-on's role needs a service account and some permissions.",
    *check(config) {
      for (const { name, role } of addonsOf(config)) {
        const path = ["addons", name, "role"];
        if (role && !role.serviceAccount) {
          const fix = "set role.serviceAccount. `aws eks describe-addon-configuration` lists it.";
          yield { path, message: `The service account of ${name} is not known.`, fix };
        } else if (role && role.policies.length + role.statements.length === 0) {
          yield { path, message: `The role of ${name} would allow nothing.`, fix: "give it policies or statements." };
        }
      }
    },
  }),
  configRule({
    id: "addon-without-nodes",
    severity: "error",
    about:
      "An add-on that runs as a Deployment stays DEGRADED, and fails the deploy, in a cluster with no node for it.",
    reads: ["autoMode", "manifests", "nodeGroups"],
    *check(config, { manifests }) {
      const deployments = addonsOf(config).filter(({ stack }) => stack === "kube");
      // AWS's add-ons tolerate this one taint.
      const pod = podWith({ tolerations: [{ key: "CriticalAddonsOnly", operator: "Exists" }] });
      if (
        !deployments.length ||
        hasNodeFor(
          pod,
          config,
          manifests.map(({ object }) => object),
        )
      )
        return;
      for (const { name, isImplied } of deployments) {
        const why = Object.keys(config.nodeGroups).length ? ": each node group is empty or tainted" : "";
        yield {
          path: isImplied ? ["nodeGroups"] : ["addons", name],
          message: `${name} has nowhere to run${why}. The deploy would wait 20 minutes for it, and fail.`,
          fix: "turn on a built-in pool, or add a NodePool, or a node group with a node and no taint.",
        };
      }
    },
  }),
  configRule({
    id: "service-account-namespace",
    severity: "warning",
    about: "A ServiceAccount can only be made in a namespace that exists.",
    reads: ["manifests"],
    *check({ serviceAccounts, charts, secrets }, { manifests }) {
      const namespaces = [
        ...madeNamespaces({ charts, secrets }),
        ...BUILT_IN_NAMESPACES,
        ...ofKind(manifests, "Namespace").map(({ name }) => name),
      ];
      for (const [key, { create }] of Object.entries(serviceAccounts)) {
        const namespace = key.replace(/\/.*/, "");
        if (!create || namespaces.includes(namespace)) continue;
        yield {
          path: ["serviceAccounts", key],
          message: `No manifest makes the namespace "${namespace}". The deploy fails unless it exists already.`,
          fix: "add a Namespace to the manifests, or set `create: false` and let your chart make the ServiceAccount.",
        };
      }
    },
  }),
];
