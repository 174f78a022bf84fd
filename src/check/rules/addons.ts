import { addonsOf } from "../../config/addons";
import { autoCreatedNamespaces } from "../../config/names";
import { nodeGroupsOf } from "../../config/node-groups";
import { suggestSpelling } from "../../diagnostics/suggest";
import { deploymentValuesPathOf } from "../../eks/addon-pods";
import { KNOWN_ADDONS, namespaceOfAddon } from "../../eks/addons";
import { BUILT_IN_NAMESPACES } from "../../eks/kubernetes/kinds";
import { objectTitleOf } from "../../eks/kubernetes/object";
import { hasNodeFor } from "../../fit/any-node";
import { addonWorkload } from "../../fit/configured-groups";
import { manifestsOfKind } from "../../manifests/manifest";
import { configRule, type Rule } from "../rule";

export const addonRules: Rule[] = [
  configRule({
    id: "addon-misspelt",
    severity: "error",
    about: "An add-on's name is a near miss of a known one.",
    *check({ addons }) {
      for (const name of Object.keys(addons)) {
        const suggestion = !Object.hasOwn(KNOWN_ADDONS, name) && suggestSpelling(name, Object.keys(KNOWN_ADDONS));
        if (suggestion)
          yield { path: ["addons", name], message: `EKS has no add-on "${name}".`, fix: `write "${suggestion}".` };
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
    reads: ["autoMode", "manifests", "nodeGroups", "fargateProfiles"],
    *check(config, { manifests }) {
      const objects = manifests.map(({ object }) => object);
      for (const addon of addonsOf(config)) {
        const { name, isImplied } = addon;
        const workload = addonWorkload(addon);
        if (!workload || hasNodeFor(workload, config, objects)) continue;
        const why = Object.keys(config.nodeGroups).length
          ? ": each node group is empty, full, tainted or not selected"
          : "";
        const key = ["addons", name, "configuration", ...deploymentValuesPathOf(name), "tolerations"].join(".");
        yield {
          path: isImplied ? [config.hybridNodes && !why ? "hybridNodes" : "nodeGroups"] : ["addons", name],
          message: `${name} has nowhere to run${why}. The deploy would wait 20 minutes for it, and fail.`,
          fix: `turn on a built-in pool, add a NodePool or a node group with room and no taint, or set ${key}.`,
        };
      }
    },
  }),
  configRule({
    id: "dns-missing",
    severity: "error",
    about:
      "Pods on node groups, Fargate and hybrid nodes resolve no name without CoreDNS. Only Auto Mode's nodes have it built in.",
    reads: ["autoMode", "manifests", "nodeGroups", "existingCluster", "adopted", "charts"],
    *check(config, { manifests }) {
      const groups = nodeGroupsOf(config);
      const otherNodeKind = Object.keys(config.fargateProfiles).length
        ? "Fargate"
        : config.hybridNodes && "a hybrid node";
      const nodeKind = groups.length ? "a node group" : otherNodeKind;
      if (config.addons.coredns !== false || !nodeKind || config.existingCluster || config.adopted) return;
      const hasCoreDnsChart = Object.values(config.charts).some(({ chart }) => chart.includes("coredns"));
      if (hasCoreDnsChart || manifestsOfKind(manifests, "Service").some(({ name }) => name === "kube-dns")) return;
      yield {
        path: ["addons", "coredns"],
        severity: config.autoMode || groups.every(({ size }) => size.initial === 0) ? "warning" : "error",
        message: `With CoreDNS off, no pod on ${nodeKind} can resolve a name.`,
        fix: "remove this line. If the groups are tainted, give it addons.coredns.configuration.tolerations.",
      };
    },
  }),
  configRule({
    id: "pod-identity-duplicate",
    severity: "error",
    about: "A service account can have one Pod Identity association, and an add-on with a role creates its own.",
    reads: ["addons", "serviceAccounts"],
    *check(config) {
      for (const { name, namespace = namespaceOfAddon(name), role, podIdentityRoles = {} } of addonsOf(config)) {
        for (const serviceAccount of role ? [role.serviceAccount] : Object.keys(podIdentityRoles)) {
          const key = `${namespace}/${serviceAccount}`;
          if (config.serviceAccounts[key]?.identity !== "podIdentity") continue;
          const message = `The add-on ${name} gives ${key} a role already, and EKS refuses a second.`;
          yield { path: ["serviceAccounts", key], message, fix: `move its permissions to addons.${name}.role.` };
        }
      }
    },
  }),
  configRule({
    id: "cni-object-ignored",
    severity: "warning",
    about: "Auto Mode's nodes read no SecurityGroupPolicy and no ENIConfig.",
    reads: ["autoMode", "nodeGroups"],
    *check({ autoMode, nodeGroups }, { manifests }) {
      if (!autoMode || Object.keys(nodeGroups).length) return;
      for (const manifest of manifests.filter(({ kind }) => ["SecurityGroupPolicy", "ENIConfig"].includes(kind))) {
        const fix = "set podSubnetSelectorTerms and podSecurityGroupSelectorTerms in a NodeClass.";
        yield { manifest, path: ["kind"], message: `Auto Mode ignores ${objectTitleOf(manifest)}.`, fix };
      }
    },
  }),
  configRule({
    id: "service-account-namespace",
    severity: "warning",
    about: "A ServiceAccount can only be created in a namespace that exists.",
    reads: ["manifests"],
    *check({ serviceAccounts, charts, secrets }, { manifests }) {
      const namespaces = [
        ...autoCreatedNamespaces({ charts, secrets }),
        ...BUILT_IN_NAMESPACES,
        ...manifestsOfKind(manifests, "Namespace").map(({ name }) => name),
      ];
      for (const [key, { create }] of Object.entries(serviceAccounts)) {
        const namespace = key.replace(/\/.*/, "");
        if (!create || namespaces.includes(namespace)) continue;
        yield {
          path: ["serviceAccounts", key],
          message: `No manifest creates the namespace "${namespace}". The deploy fails unless it exists already.`,
          fix: "add a Namespace to the manifests, or set `create: false` and let your chart create the ServiceAccount.",
        };
      }
    },
  }),
];
