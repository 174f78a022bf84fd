import { stringify } from "yaml";
import { importEksctl, type EksctlImportOptions } from "../../src/commands/convert/eksctl/import";
import { parseEksctl } from "../../src/commands/convert/eksctl/read";
import type { DeployedIds } from "../../src/commands/convert/export/deployed-ids";
import { exportEksctl } from "../../src/commands/convert/export/export";
import type { FieldReport } from "../../src/commands/convert/report";
import { addonsOf } from "../../src/config/addons";
import { fargateProfilesOf } from "../../src/config/fargate";
import { nodeGroupsOf } from "../../src/config/node-groups";
import { readConfig } from "../../src/config/read";
import type { Config } from "../../src/config/resolve";
import { isRecord, type KeyPath, formatKeyPath } from "../../src/data/values";
import { policyGrantsOf } from "../../src/eks/access";
import { parseYaml, documentFromValue } from "../../src/yaml/parse";

export const clusterConfig = (settings: object = {}) => ({
  apiVersion: "eksctl.io/v1alpha5",
  kind: "ClusterConfig",
  metadata: { name: "demo", region: "ap-northeast-1", version: "1.36" },
  ...settings,
});

/** Imports a file's text or data. `written` is the resulting eks.yaml, read back. */
export function imported(file: string | object, options: Partial<EksctlImportOptions> = {}) {
  const text = typeof file === "string" ? file : stringify(file, { version: "1.1", aliasDuplicateObjects: false });
  const result = importEksctl(parseEksctl(text, "in.yaml"), { source: "in.yaml", folder: ".", ...options });
  const [source] = parseYaml(result.files["eks.yaml"], "eks.yaml", "config").value;
  return { ...result, source, written: source.value as ReturnType<typeof JSON.parse>, ...reportOn(result.fields) };
}

export function exported(settings: object, deployed?: DeployedIds) {
  const source = documentFromValue(settings, "eks.yaml");
  const { value, findings } = readConfig(source);
  if (!value || findings.length) throw new Error(JSON.stringify(findings));
  const result = exportEksctl(value.config, source, deployed);
  return { ...result, config: value.config, ...reportOn(result.fields) };
}

export function reportOn(fields: FieldReport[]) {
  const having = (wanted: string) => fields.filter(({ status }) => status === wanted).map(({ path }) => path);
  const noteOf = (wanted: string) => fields.find(({ path }) => path === wanted)?.note;
  return { changed: having("changed"), unsupported: having("unsupported"), noteOf };
}

/** The scalars and empty collections of `data` for which the report has no field, or more than one. */
export function unreported(data: unknown, fields: FieldReport[], prefix = ""): string[] {
  const visit = (value: unknown, path: KeyPath): string[] => {
    const below = Array.isArray(value) ? [...value.entries()] : isRecord(value) ? Object.entries(value) : [];
    if (below.length) return below.flatMap(([key, item]) => visit(item, [...path, key]));
    const own = [path, ...(typeof path.at(-1) === "number" ? [path.slice(0, -1)] : [])].map(
      (p) => prefix + formatKeyPath(p),
    );
    return fields.filter((field) => own.includes(field.path)).length === 1 ? [] : [own[0]];
  };
  return visit(data, []);
}

/** What a config means, whichever of its short forms it uses. */
export function meaning(config: Config) {
  const { manifests, nodeGroups, addons, access, iam, ...rest } = config;
  const usesIrsa = Object.values(config.serviceAccounts).some(({ identity }) => identity === "irsa");
  return {
    ...rest,
    iam: { ...iam, oidcProvider: iam.oidcProvider || usesIrsa },
    access: access.map((entry) => [entry.principal, policyGrantsOf(entry), entry.groups, entry.username, entry.type]),
    fargateProfiles: fargateProfilesOf(config),
    addons: addonsOf(config).map(({ isImplied, ...addon }) => addon),
    groups: nodeGroupsOf(config).map(({ subnets = "private", metadataHopLimit = 1, ...group }) => ({
      ...group,
      subnets,
      metadataHopLimit,
    })),
  };
}

export function expectRoundTrip(settings: object) {
  const there = exported(settings);
  const back = imported(there.text, { existingCluster: there.config.existingCluster });
  const { value, findings } = readConfig(back.source);
  expect([there.unsupported, back.unsupported, findings]).toEqual([[], [], []]);
  expect(value && meaning(value.config)).toEqual(meaning(there.config));
}
