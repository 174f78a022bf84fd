import { addonsOf } from "../../config/addons";
import { parseWithSchema, type SchemaProblem } from "../../diagnostics/schema-problems";
import { suggestSpelling } from "../../diagnostics/suggest";
import { NODE_LABEL } from "../../eks/kubernetes/labels";
import { objectTitleOf } from "../../eks/kubernetes/object";
import { ADDON_PROVISIONERS, AUTO_MODE_PROVISIONER, EBS_PARAMETERS } from "../../manifests/kinds/storage-class";
import { listAt, type Manifest, mapAt, manifestsOfKind, textAt } from "../../manifests/manifest";
import { configRule, type Rule } from "../rule";

const EBS_ADDON = "aws-ebs-csi-driver";
const PARAMETER_NAMES = Object.keys(EBS_PARAMETERS);

const usesAutoModeProvisioner = (manifest: Manifest): boolean =>
  textAt(manifest, ["provisioner"]) === AUTO_MODE_PROVISIONER;

/** The driver reads the names of its parameters without regard to case. */
const equalsIgnoringCase = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();

/** What is wrong with the parameters of a StorageClass on Auto Mode's driver. */
export function parameterProblems(manifest: Manifest): SchemaProblem[] {
  if (!usesAutoModeProvisioner(manifest)) return [];
  return Object.entries(mapAt(manifest, ["parameters"])).flatMap(([key, value]): SchemaProblem[] => {
    const path = ["parameters", key];
    const schema = Object.entries(EBS_PARAMETERS).find(([name]) => equalsIgnoringCase(name, key))?.[1];
    if (schema) return typeof value === "string" && value ? parseWithSchema(schema, value, path).problems : [];
    if (/^tagSpecification/.test(key)) return [];
    const suggestion = suggestSpelling(key, PARAMETER_NAMES);
    if (!suggestion && key.startsWith("csi.storage.k8s.io/")) return [];
    const message = `parameters.${key} is not a known parameter.`;
    const fix = suggestion ? `write "${suggestion}".` : `remove it, or use one of ${PARAMETER_NAMES.join(", ")}.`;
    return [{ kind: suggestion ? "misspelt" : "unknown", path, message, fix }];
  });
}

export const storageRules: Rule[] = [
  {
    id: "provisioner-misspelt",
    severity: "error",
    about: "A StorageClass's provisioner is a near miss of Auto Mode's.",
    *check({ manifests }) {
      for (const manifest of manifestsOfKind(manifests, "StorageClass")) {
        const name = textAt(manifest, ["provisioner"]) ?? "";
        // The names of the EFS and FSx drivers differ from Auto Mode's provisioner by as little as a typo does.
        if (usesAutoModeProvisioner(manifest) || /^(efs|fsx|s3)\./.test(name)) continue;
        if (!suggestSpelling(name, [AUTO_MODE_PROVISIONER, "ebs.csi.eks.aws.com"])) continue;
        const message = `No driver is called ${name}, so claims on ${objectTitleOf(manifest)} would stay Pending.`;
        yield { manifest, path: ["provisioner"], message, fix: `write ${AUTO_MODE_PROVISIONER}.` };
      }
    },
  },
  configRule({
    id: "storage-driver-absent",
    severity: "warning",
    about: "Auto Mode and the EBS add-on are two drivers. A StorageClass must name one that the cluster has.",
    reads: ["autoMode", "addons", "existingCluster"],
    *check(config, { manifests }) {
      const hasAddon = addonsOf(config).some(({ name }) => name === EBS_ADDON);
      for (const manifest of config.existingCluster ? [] : manifestsOfKind(manifests, "StorageClass")) {
        const name = textAt(manifest, ["provisioner"]);
        if (usesAutoModeProvisioner(manifest) ? config.autoMode : hasAddon || !ADDON_PROVISIONERS.includes(name))
          continue;
        const requiredFeature = usesAutoModeProvisioner(manifest) ? "Auto Mode" : `the add-on ${EBS_ADDON}`;
        yield {
          manifest,
          path: ["provisioner"],
          message: `${objectTitleOf(manifest)} uses ${name}, which comes with ${requiredFeature}. The config does not turn that on.\nIts claims would stay Pending.`,
          fix: config.autoMode
            ? `write ${AUTO_MODE_PROVISIONER}.`
            : `use ebs.csi.aws.com, and add ${EBS_ADDON} to addons.`,
        };
      }
    },
  }),
  {
    id: "storage-placement",
    severity: "warning",
    about: "An Auto Mode volume attaches only to an Auto Mode node in its own zone.",
    reads: ["nodeGroups"],
    *check({ manifests, config }) {
      const hasNodeGroups = Object.keys(config?.nodeGroups ?? {}).length > 0;
      for (const manifest of manifestsOfKind(manifests, "StorageClass").filter(usesAutoModeProvisioner)) {
        if ((manifest.object.volumeBindingMode ?? "Immediate") === "Immediate") {
          yield {
            manifest,
            path: ["volumeBindingMode"],
            message: `${objectTitleOf(manifest)} creates a volume before its pod has a node, perhaps in a zone where the pod cannot run.`,
            fix: "write `volumeBindingMode: WaitForFirstConsumer`.",
          };
        }
        if (
          hasNodeGroups &&
          !JSON.stringify(listAt(manifest, ["allowedTopologies"])).includes(NODE_LABEL.computeType)
        ) {
          yield {
            manifest,
            path: ["allowedTopologies"],
            message: `${objectTitleOf(manifest)} lets a pod land on a node group, where its volume cannot attach.`,
            fix: `add \`allowedTopologies: [{matchLabelExpressions: [{key: ${NODE_LABEL.computeType}, values: [auto]}]}]\`.`,
          };
        }
      }
    },
  },
];
