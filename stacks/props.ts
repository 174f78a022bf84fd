// Turns the parts of a project that both stacks read, or that need translating, into the props of constructs.
import type { Construct } from "constructs";
import { mapValues } from "es-toolkit/object/mapValues";
import { hasWindowsGroup } from "../src/config/addons";
import { securityGroupTags } from "../src/config/network";
import type { Config } from "../src/config/resolve";
import { escapeTokenMarkers } from "../src/data/tokens";
import type { KeyPath } from "../src/data/values";
import { formatLocation } from "../src/diagnostics/finding";
import type { StackName } from "../src/eks/names";
import { ACCOUNT_ID_PLACEHOLDER } from "../src/eks/placeholders";
import { type Manifest, manifestsOfKind, textAt } from "../src/manifests/manifest";
import { fillChartValues } from "../src/project/charts";
import type { Project } from "../src/project/project";
import type { SynthSources } from "../src/project/synth-sources";
import { stateLocation } from "../src/project/state";
import type { PlaceholderValues } from "../src/yaml/placeholders";
import type { BaseStackProps } from "./base";
import type { ChartOptions } from "./constructs/chart-options";
import { containsToken } from "./constructs/chart-release";
import type { Charts, ChartsProps } from "./constructs/charts";
import type { ControlPlaneProps } from "./constructs/control-plane-props";
import type { MadeNetworkProps } from "./constructs/made-network";
import type { Format2ChartCopies } from "./constructs/migration/chart-copies";
import type { IamSettings } from "./constructs/role";
import type { SecretReader } from "./constructs/secret-reader";
import { SubnetCidrLookup } from "./constructs/subnet-cidr-lookup";
import { addressOf } from "./hcl/expression";
import { chartReference, format2ChartReference } from "./local-charts";

/** Returns the config. Only one that an app passed in code can hold tokens, so markers from a file are escaped. */
export function configOf({ config, isFromCode }: Project): Config {
  return isFromCode ? config : escapeTokenMarkers(config);
}

export function baseProps(project: Project, stack: StackName, clusterStack: string): BaseStackProps {
  const { name, region, accountId, assumeRole, tags, protect } = configOf(project);
  const usesAccountId = JSON.stringify([project.config, volumeKeysOf(project.manifests)]).includes(
    ACCOUNT_ID_PLACEHOLDER,
  );
  const state = escapeTokenMarkers(stateLocation(project, stack));
  return { stack, clusterStack, target: { name, region, accountId, assumeRole }, tags, protect, state, usesAccountId };
}

export function iamSettings({ iam: { path, permissionsBoundary }, adopted }: Config): IamSettings {
  const existingRoles = Object.entries(adopted?.roles ?? {}).map(([name, role]) => {
    const entryArn = Object.keys(adopted?.accessEntries ?? {}).find((arn) => arn.endsWith(`:role${role.path}${name}`));
    return [name, { ...role, entryArn }] as const;
  });
  return { path, permissionsBoundary, existingRoles: new Map(existingRoles) };
}

/** Returns the config with each subnet that is given by its CIDR range replaced by the subnet's id. */
export function withSubnetIds(scope: Construct, config: Config): Config {
  const { network } = config;
  if (!("vpcId" in network)) return config;
  const subnetLookup = new SubnetCidrLookup(scope, "SubnetRanges", network.vpcId);
  const withIds = <T extends object>(section: T): T =>
    mapValues(section, (value, key) =>
      /subnets$/i.test(String(key)) && Array.isArray(value) ? subnetLookup.toSubnetIds(value) : value,
    ) as T;
  return { ...config, network: withIds(network), nodeGroups: mapValues(config.nodeGroups, withIds) };
}

export function madeNetworkProps(config: Config): MadeNetworkProps {
  const mapPublicIpOnLaunch = Object.values(config.nodeGroups).some(
    ({ type, subnets }) => type === "managed" && subnets === "public",
  );
  return { cluster: config, ipFamily: config.ipFamily, iam: iamSettings(config), mapPublicIpOnLaunch };
}

export function controlPlaneProps(project: Project): Omit<ControlPlaneProps, "network"> {
  const config = configOf(project);
  const { name, region, version = "", autoMode, ipFamily, serviceCidr, endpoint, secretsEncryption, logging } = config;
  const { upgradePolicy, authenticationMode, protect, allowLoss, iam, zonalShift, controlPlaneTier, hybridNodes } =
    config;
  return {
    name,
    region,
    version,
    autoMode,
    ipFamily,
    serviceCidr,
    endpoint,
    secretsEncryption,
    logging,
    upgradePolicy,
    authenticationMode,
    protect,
    allowLoss,
    zonalShift,
    controlPlaneTier,
    hybridNodes,
    iam: iamSettings(config),
    roleName: iam.clusterRoleName,
    roleArn: iam.clusterRoleArn,
    hasWindowsNodes: hasWindowsGroup(config),
    builtInNodeRoleName: iam.builtInNodeRoleName,
    // An adopted role already has permissions on the KMS key that the cluster was adopted with.
    grantSecretsKey: !config.adopted || secretsEncryption === true,
    volumeKeys: volumeKeysOf(project.manifests),
    securityGroupTags: securityGroupTags(config),
  };
}

/** Returns the KMS keys that NodeClasses and StorageClasses name, except those that have an unfilled placeholder. */
export function volumeKeysOf(manifests: readonly Manifest[]): string[] {
  return [
    ...manifestsOfKind(manifests, "NodeClass").map((manifest) =>
      textAt(manifest, ["spec", "ephemeralStorage", "kmsKeyID"]),
    ),
    ...manifestsOfKind(manifests, "StorageClass").map((manifest) => textAt(manifest, ["parameters", "kmsKeyId"])),
  ].flatMap((key) => (key && !/\$\{\w+\}/.test(key) ? key : []));
}

/** Returns the options of each chart. `builtIns` are known at plan, but `variables` may hold tokens that are not. */
export function chartProps(
  { charts, isFromCode }: Project,
  { builtIns, variables }: Record<"builtIns" | "variables", PlaceholderValues>,
  copies: Format2ChartCopies,
): ChartsProps["charts"] {
  const entries = charts.map((chart): [string, ChartOptions] => {
    const rawValues = isFromCode ? chart.valuesAsWritten : escapeTokenMarkers(chart.valuesAsWritten);
    const reference = chartReference(chart);
    const format2Reference = format2ChartReference(chart);
    const options = {
      ...chart,
      chart: reference,
      releasedChart: format2Reference && copies.pathOf(chart.name, reference, format2Reference).text,
      repository: chart.credentials ? undefined : chart.repository,
      values: fillChartValues(rawValues, { ...builtIns, ...variables }),
      areValuesKnown: !containsToken(fillChartValues(rawValues, variables)),
    };
    return [chart.name, options];
  });
  return Object.fromEntries(entries);
}

/** Maps the address of each block that reads a chart or a secret to its location in the config, and to a fix. */
export function blockSourceLocations(
  { locationOf }: Project,
  { releases }: Charts,
  { reads }: SecretReader,
): SynthSources["blocks"] {
  const locationEntry = (address: string, path: KeyPath, fix: string): [string, SynthSources["blocks"][string]] => [
    address,
    { place: formatLocation(locationOf(path)), fix },
  ];
  return Object.fromEntries([
    ...[...releases].map(([name, release]) =>
      locationEntry(
        addressOf(release),
        ["charts", name],
        `check its chart, repository and version. To move it to another namespace, list chart/${name} under allowLoss.`,
      ),
    ),
    ...reads.map(({ address, path, id }) =>
      locationEntry(
        address,
        path,
        `check that ${id} exists in the cluster's account and region, and that you may read it.`,
      ),
    ),
  ]);
}
