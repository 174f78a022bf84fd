import { isRecord } from "../../data/values";
import { formatLocation } from "../../diagnostics/finding";
import { lossNameOf } from "../../eks/kubernetes/loss-names";
import { objectKeyOf, needsAutoMode, objectTitleOf } from "../../eks/kubernetes/object";
import { COST_TAGS_ANNOTATION, costTagsModeOf, costTagsPatch } from "../../manifests/cost-tags";
import { type Manifest, manifestsOfKind } from "../../manifests/manifest";
import { isSelfManagedKarpenterPool } from "../pools";
import { configRule, type Rule } from "../rule";

/** Builds a rule about what the `kube` stack can apply. It checks only the project's own manifests. */
function applyRule(rule: Parameters<typeof configRule>[0]): Rule {
  return configRule({
    ...rule,
    check: (config, input) =>
      rule.check(config, { ...input, manifests: input.manifests.filter(({ isLoose }) => !isLoose) }),
  });
}

export const applyRules: Rule[] = [
  applyRule({
    id: "object-duplicate",
    severity: "error",
    about: "Two manifests describe the same object.",
    *check({ secrets }, { manifests }) {
      for (const manifest of manifestsOfKind(manifests, "Secret").filter(({ namespace, name }) =>
        Object.hasOwn(secrets, `${namespace}/${name}`),
      ))
        yield {
          manifest,
          path: ["metadata", "name"],
          message: `${objectTitleOf(manifest)} is also under secrets in the config.`,
          fix: "remove one of them.",
        };
      const manifestByKey = new Map<string, Manifest>();
      for (const manifest of manifests) {
        const earlierManifest = manifestByKey.get(objectKeyOf(manifest));
        if (!earlierManifest) manifestByKey.set(objectKeyOf(manifest), manifest);
        else {
          const path = ["metadata", "name"];
          const message = `${objectTitleOf(manifest)} is also at ${formatLocation(earlierManifest.locationOf(path))}.`;
          yield { manifest, path, message, fix: "remove or rename one of them." };
        }
      }
    },
  }),
  configRule({
    id: "auto-mode-off",
    severity: "error",
    about: "The Auto Mode kinds exist only while Auto Mode is on.",
    reads: ["autoMode", "existingCluster"],
    *check({ autoMode, existingCluster }, { manifests }) {
      if (autoMode || existingCluster) return;
      for (const manifest of manifests.filter((each) => needsAutoMode(each) && !isSelfManagedKarpenterPool(each))) {
        yield {
          manifest,
          path: ["kind"],
          message: `${objectTitleOf(manifest)} needs Auto Mode, which the config turns off.`,
          fix: "turn autoMode on. To turn it off, first remove these objects and deploy, then set `autoMode: false`.",
        };
      }
    },
  }),
  applyRule({
    id: "secret-in-manifests",
    severity: "error",
    about: "A Secret's data would be copied into the synthesized JSON, the plan and the state.",
    *check(_config, { manifests }) {
      for (const manifest of manifestsOfKind(manifests, "Secret")) {
        const hasEntries = (key: string, data = manifest.object[key]): boolean =>
          isRecord(data) && Object.keys(data).length > 0;
        const key = ["data", "stringData"].find((name) => hasEntries(name));
        if (!key) continue;
        yield {
          manifest,
          path: [key],
          message: `${objectTitleOf(manifest)} holds data, which Terraform would keep in plain text.`,
          fix: "keep its values in Secrets Manager or Parameter Store, and name them under `secrets` in the config.",
        };
      }
    },
  }),
  applyRule({
    id: "cost-tags-invalid",
    severity: "error",
    about: "`ekstack/cost-tags` has a value, or is on a kind, for which it would do nothing.",
    *check(_config, { manifests }) {
      for (const manifest of manifests) {
        const mode = costTagsModeOf(manifest);
        if (mode === undefined || (["true", "follow", "false"].includes(mode) && costTagsPatch(manifest, {}))) continue;
        const fix = 'write "true" or "follow", on a NodeClass, a StorageClass, an IngressClassParams or a Service.';
        yield {
          manifest,
          path: ["metadata", "annotations", COST_TAGS_ANNOTATION],
          message: `${objectTitleOf(manifest)} would get no tags from this annotation.`,
          fix,
        };
      }
    },
  }),
  configRule({
    id: "loss-allowed",
    severity: "note",
    about: "An object that `allowLoss` lists is not protected, even while the manifests still hold it.",
    reads: ["allowLoss"],
    *check({ allowLoss, charts, fargateProfiles }, { manifests }) {
      const declaredNames = new Set(
        allowLoss.length
          ? [
              ...manifests.map(lossNameOf),
              ...Object.keys(charts).map((name) => `chart/${name}`),
              ...Object.keys(fargateProfiles).map((name) => `FargateProfile/${name}`),
            ]
          : [],
      );
      for (const [index, name] of allowLoss.entries()) {
        if (!declaredNames.has(name)) continue;
        const message = `${name} is still in the config or manifests. While it is listed here, a deploy may replace it, and deletes it if it is removed from them.`;
        yield { path: ["allowLoss", index], message, fix: "remove it from the list once the change is deployed." };
      }
    },
  }),
];
