import { parse as parseToml, TomlError } from "smol-toml";
import { suggestSpelling } from "../../diagnostics/suggest";
import { INSTANCE_TYPES, findInstanceType } from "../../eks/instance-types";
import { NODE_GROUP_LABELS } from "../../eks/node-groups";
import { amiHardwareOf } from "../../eks/resolve-node-group";
import { groupRule, type Rule } from "../rule";
import { groupConflictRule } from "./group-conflicts";

// EC2 accepts 16 KB of user data, and the bootstrap data needs about 3 KB of that.
const MAX_SCRIPT_BYTES = 13_000;

export const nodeGroupRules: Rule[] = [
  groupRule({
    id: "instance-type-unknown",
    severity: "warning",
    about: "An instance type is misspelt, or newer than the catalog.",
    *check({ instanceTypes }) {
      for (const [index, name] of instanceTypes.entries()) {
        if (findInstanceType(name)) continue;
        const family = name.replace(/\..*/, ".");
        const typesInFamily = INSTANCE_TYPES.map((type) => type.name).filter((known) => known.startsWith(family));
        const suggestion = suggestSpelling(name, typesInFamily);
        const { arch, devices } = amiHardwareOf(name);
        // AWS also adds new sizes to a family, but their names follow this pattern.
        const isMisspelt = !/\.(nano|micro|small|medium|\d*x?large|metal(-\d+xl)?)$/.test(name);
        yield {
          path: ["instanceTypes", index],
          severity: isMisspelt ? "error" : "warning",
          message: `${name} is not in the catalog.${isMisspelt ? "" : ` By its name it gets the ${devices} ${arch} image.`}`,
          fix: suggestion
            ? `write "${suggestion}", or waive this if the type is new.`
            : "check its spelling, or waive this if it is new.",
        };
      }
    },
  }),
  groupRule({
    id: "instance-types-mixed",
    severity: "error",
    about: "A group has one image, so its instance types must share an architecture and a kind of accelerator.",
    *check({ instanceTypes, image, ami, amiType }) {
      for (const [index, name] of instanceTypes.entries()) {
        const { arch, devices } = amiHardwareOf(name);
        if (arch === image.arch && (devices === image.devices || ami || amiType)) continue;
        yield {
          path: ["instanceTypes", index],
          message: `${name} needs the ${devices} ${arch} image, but ${instanceTypes[0]} the ${image.devices} ${image.arch} one.`,
          fix: "put it in a group of its own.",
        };
      }
    },
  }),
  groupConflictRule,
  groupRule({
    id: "group-rename-conflict",
    severity: "error",
    about: "`renamedFrom` must name a group that has left the config, and only one group may name it.",
    *check({ key, renamedFrom }, { nodeGroups }) {
      if (!renamedFrom) return;
      const path = ["renamedFrom"];
      const otherGroupName = Object.keys(nodeGroups).find(
        (name) => name !== key && nodeGroups[name]?.renamedFrom === renamedFrom,
      );
      if (Object.hasOwn(nodeGroups, renamedFrom)) {
        yield {
          path,
          message: `Group "${key}" is renamed from "${renamedFrom}", which is still in the config.`,
          fix: renamedFrom === key ? "give the former name." : `remove group "${renamedFrom}", or remove renamedFrom.`,
        };
      } else if (otherGroupName) {
        yield {
          path,
          message: `Groups "${key}" and "${otherGroupName}" are both renamed from "${renamedFrom}", and each would start at its size.`,
          fix: "keep renamedFrom on one of them, and give the other a size.",
        };
      }
    },
  }),
  groupRule({
    id: "group-zone-missing",
    severity: "error",
    about: "A group's zones must be zones of the network.",
    reads: ["region", "network"],
    *check({ zones = [] }, { region, network }) {
      const networkZones = "zones" in network && Array.isArray(network.zones) ? network.zones : undefined;
      for (const [index, zone] of zones.entries()) {
        if (networkZones ? networkZones.includes(zone) : zone.slice(0, -1) === region) continue;
        const fix = networkZones ? `choose among ${networkZones.join(", ")}.` : `list zones of ${region}.`;
        yield { path: ["zones", index], message: `The network has no subnet in ${zone}.`, fix };
      }
    },
  }),
  groupRule({
    id: "group-label-invalid",
    severity: "error",
    about: "The kubelet may not give itself labels of Kubernetes' own domains, and EKS has limits of its own.",
    *check({ key: name, type, taints }, { nodeGroups }) {
      for (const [key, value] of Object.entries(nodeGroups[name]?.labels ?? {})) {
        const path = ["labels", key];
        const isReserved =
          /^([^/]*\.)?(kubernetes\.io|k8s\.io|eks\.amazonaws\.com)\//.test(key) &&
          !/^([^/]*\.)?(node|kubelet)\.kubernetes\.io\//.test(key);
        if (isReserved || key === NODE_GROUP_LABELS.key) {
          const fix = `use a key of your own, such as "${key.replace(/.*\//, "")}".`;
          yield { path, message: `A node cannot be given the label ${key}: its prefix is reserved.`, fix };
        } else if (type === "managed" && (key.length > 63 || !value)) {
          const message = "EKS wants a label's key and value to have 1 to 63 characters each.";
          yield { path, message, fix: value ? "shorten the key." : 'give it a value, such as "true".' };
        }
      }
      for (const [index, { key, effect }] of taints.entries()) {
        if (type === "managed" && key.length > 63)
          yield {
            path: ["taints"],
            message: `EKS takes at most 63 characters in a taint's key: ${key}.`,
            fix: "shorten it.",
          };
        if (taints[index - 1]?.key !== key || taints[index - 1]?.effect !== effect) continue;
        yield { path: ["taints"], message: `The taint ${key}:${effect} is listed twice.`, fix: "keep one." };
      }
    },
  }),
  groupRule({
    id: "user-data-invalid",
    severity: "error",
    about: "User data must fit EC2's limit, and be a script on AL2023, TOML on Bottlerocket and PowerShell on Windows.",
    *check({ userData = "", bootstrapCommand = "", os }) {
      const path = [userData ? "userData" : "bootstrapCommand"];
      const text = userData + bootstrapCommand;
      const bytes = Math.ceil(Buffer.byteLength(text) * (/[^\t\n -~]/.test(text) ? 1.36 : 1));
      if (bytes > MAX_SCRIPT_BYTES) {
        const message = `The user data takes ${bytes} bytes, and EC2 leaves it about ${MAX_SCRIPT_BYTES}.`;
        yield { path, message, fix: "fetch the long part from S3 at boot, or build it into an image." };
      }
      if (os === "windows") {
        const message = "userData holds a shell script or <powershell> tags, and Windows takes plain PowerShell.";
        if (/^\s*#!|<\/?powershell>/i.test(userData)) yield { path, message, fix: "keep only PowerShell's commands." };
        return;
      }
      if (os === "al2023") {
        if (/^\s*(MIME-Version:|Content-Type:|(---\s+)?apiVersion:)/i.test(userData)) {
          const fix = "keep only the script. Kubelet settings go under kubelet.";
          yield { path, message: "userData holds a MIME document or a NodeConfig, which ekstack writes itself.", fix };
        } else if (/^[^#\n]*\/etc\/eks\/bootstrap\.sh/m.test(userData)) {
          const message = "AL2023 has no bootstrap.sh, so the script would fail.";
          yield { path, message, fix: "remove the call. For an ami of your own that has it, use bootstrapCommand." };
        }
        return;
      }
      try {
        parseToml(userData);
      } catch (error) {
        if (!(error instanceof TomlError)) throw error;
        const message = `Bottlerocket takes TOML settings, and line ${error.line} of userData is not TOML.`;
        yield { path, message, fix: "correct it. To run a script there, use a bootstrap container." };
      }
    },
  }),
  groupRule({
    id: "node-role-out-of-reach",
    severity: "note",
    about: "By default pods cannot use their node's role, so a group's policies serve only the node itself.",
    *check({ policies, statements, metadataHopLimit, launchTemplate }) {
      if (policies.length + statements.length === 0 || metadataHopLimit || launchTemplate !== true) return;
      yield {
        path: [policies.length ? "policies" : "statements"],
        message: "These permissions reach the node and pods on its host network, but no other pod.",
        fix: "for pods, use serviceAccounts, or set metadataHopLimit: 2, which rolls the nodes. 1 silences this note.",
      };
    },
  }),
];
