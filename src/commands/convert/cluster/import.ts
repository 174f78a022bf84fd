import { configSchema } from "../../../config/schema";
import { documentFromValue } from "../../../yaml/parse";
import { OutputDraft } from "../output-draft";
import { InputValue } from "../input-value";
import type { ImportResult } from "../report";
import { formatConfigYaml, unsupportedFieldLines, formatYaml } from "../format-yaml";
import { importAccess } from "./access";
import { importAddons, importPodIdentities } from "./addons";
import { type ClusterImportContext, NOT_ADOPTED_NOTE } from "./context";
import { importControlPlane } from "./control-plane";
import { importFargateProfiles } from "./fargate";
import type { ImportSnapshot } from "./cluster-resources";
import { importNodeGroups } from "./node-groups";
import { ownerWarnings } from "./owners";
import { importSecurityGroupRules } from "./security-groups";
import { importIrsaRoles, offerAwsAuthEntries, reportOtherWorkloads } from "./workloads";

/** Converts a running cluster to a config with which a deploy adopts the cluster as it is. */
export function importCluster(snapshot: ImportSnapshot): ImportResult {
  const context = convertSnapshot(snapshot);
  context.warnings.push(...ownerWarnings(snapshot));
  return finishImport(context);
}

/** `importCharts` adds the Helm releases, which only the state of a Terraform root describes completely. */
export function convertSnapshot(
  snapshot: ImportSnapshot,
  importCharts?: (context: ClusterImportContext) => void,
): ClusterImportContext {
  // The round trip through JSON turns dates into strings and drops undefined values.
  const inputRoot = InputValue.of(documentFromValue(JSON.parse(JSON.stringify(snapshot.resources)), "AWS"));
  const config = new OutputDraft(configSchema);
  const context: ClusterImportContext = { snapshot, inputRoot, config, warnings: [...snapshot.unread] };

  importControlPlane(context);
  importNodeGroups(context);
  importFargateProfiles(context);
  importAccess(context);
  importAddons(context);
  importPodIdentities(context);
  importIrsaRoles(context);
  importSecurityGroupRules(context);
  importCharts?.(context);
  offerAwsAuthEntries(context);
  reportOtherWorkloads(context);
  for (const [key, reason] of Object.entries({
    identityProviders:
      "An identity provider is not taken over: associating it again would lock its users out in the meantime.",
    capabilities: "A capability is not taken over.",
    selfManagedGroups: "A self-managed group cannot be taken over without replacing its nodes.",
  })) {
    for (const item of inputRoot.at(key).items()) item.markUnsupported(`${item.text()}: ${reason} ${NOT_ADOPTED_NOTE}`);
  }
  return context;
}

export function finishImport({ inputRoot, config, warnings }: ClusterImportContext): ImportResult {
  const fields = inputRoot.reportFields(
    "ekstack has no such setting. See in `ekstack plan` whether a deploy would touch it.",
  );
  const header = ["Adopted from the running cluster by `ekstack import cluster`.", ...unsupportedFieldLines(fields)];
  const { adopted, ...settings } = config.data;
  const adoptedYaml = formatYaml({ adopted }, [
    "The resources that were adopted. The stacks derive their import blocks from this: keep it.",
  ]);
  return {
    files: { "eks.yaml": `${formatConfigYaml(settings, header, config.comments)}\n${adoptedYaml}` },
    fields,
    warnings,
  };
}
