import { configSchema } from "../../../config/schema";
import { unsourced } from "../../../yaml/parse";
import { Draft } from "../draft";
import { Input } from "../input";
import type { Imported } from "../report";
import { configYaml, lossLines, tidyYaml } from "../tidy-yaml";
import { importAccess } from "./access";
import { importAddons, importPodIdentities } from "./addons";
import { type Context, LEFT_OUT } from "./context";
import { importControlPlane } from "./control-plane";
import { importFargateProfiles } from "./fargate";
import type { Survey } from "./found";
import { importGroups } from "./node-groups";
import { ownerWarnings } from "./owners";

/** Converts a running cluster to a config with which a deploy adopts the cluster as it is. */
export function importCluster(survey: Survey): Imported {
  // The round trip through JSON turns dates into strings and drops undefined values.
  const root = Input.of(unsourced(JSON.parse(JSON.stringify(survey.found)), "AWS"));
  const config = new Draft(configSchema);
  const context: Context = { survey, root, config, warnings: [...survey.unread] };

  importControlPlane(context);
  importGroups(context);
  importFargateProfiles(context);
  importAccess(context);
  importAddons(context);
  importPodIdentities(context);
  for (const [key, why] of Object.entries({
    identityProviders:
      "An identity provider is not taken over: associating it again would lock its users out in the meantime.",
    capabilities: "A capability is not taken over.",
    selfManagedGroups: "A self-managed group cannot be taken over without replacing its nodes.",
  })) {
    for (const item of root.at(key).items()) item.unsupported(`${item.text()}: ${why} ${LEFT_OUT}`);
  }

  const fields = root.fields("ekstack has no such setting. See in `ekstack plan` whether a deploy would touch it.");
  const header = ["Adopted from the running cluster by `ekstack import cluster`.", ...lossLines(fields)];
  const { adopted, ...settings } = config.data;
  const record = tidyYaml({ adopted }, [
    "The resources that were adopted. The stacks derive their import blocks from this: keep it.",
  ]);
  return {
    files: { "eks.yaml": `${configYaml(settings, header, config.comments)}\n${record}` },
    fields,
    warnings: [...context.warnings, ...ownerWarnings(survey)],
  };
}
