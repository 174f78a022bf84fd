import { type TerraformResource, TerraformStack, Token } from "cdktf";
import type { Construct } from "constructs";
import { isRecord, mapScalars } from "../../src/data/values";
import { CHART_PREFIX, CHART_RESOURCE_TYPE } from "../../src/eks/terraform-addresses";
import { VALUES_REUSED_HINT } from "../../src/eks/refusal-messages";
import { rawResource, terraformName } from "../hcl/blocks";
import { addressOf, type Expr, tf } from "../hcl/expression";
import { literals } from "../hcl/text";
import { ChartCrds } from "./chart-crds";
import { ChartSecretValues } from "./chart-secret-values";
import { ChartGuard, type ChartGuardProps } from "./guards/chart-guard";
import type { SecretReader } from "./secret-reader";

export interface ReleaseProps extends Omit<ChartGuardProps, "secretVersionsHash"> {
  /** What the release and its CRDs wait for. */
  dependsOn: string[];
  secretReader?: SecretReader;
}

const MAX_RELEASE_HISTORY = 10;

/**
 * Adds one `helm_release`, with its guard, its CRDs and its secret values. The next plan reads the returned `summary`.
 * Any change of an attribute upgrades the release, so an attribute may change only when the chart's settings do.
 */
export function addRelease(scope: Construct, props: ReleaseProps): { resource: TerraformResource; summary: Expr } {
  const { guard, name, chart: options, deployed, objectsToKeep, dependsOn, secretReader: reader } = props;
  const { chart, releasedChart = chart, repository, version, namespace, values = {}, secretValues = [] } = options;
  const { timeoutSeconds = 300, areValuesKnown = !containsToken(values) } = options;
  const secrets =
    reader && secretValues.length > 0
      ? new ChartSecretValues(scope, `SecretValues.${name}`, {
          name,
          namespace,
          values,
          secretValues,
          reader,
          deployed,
        })
      : undefined;
  const chartGuard = new ChartGuard(scope, `Guard.${name}`, { ...props, secretVersionsHash: secrets?.versionsHash });
  // Terraform must know at plan which CRDs there are. They are not templates, so a placeholder does not change them.
  const template = areValuesKnown ? chartGuard.template : chartGuard.render(withPlaceholders(values), "crds");
  const crds = new ChartCrds(scope, `Crds.${name}`, { name, chartGuard, template, deployed, objectsToKeep });

  // Helm reuses the previous values if it is given none. `reset_values` is set only once there are previous values to
  // drop, and then stays set.
  const hasNoValues = isRecord(values) && Object.keys(values).length === 0;
  const resetsValues = hasNoValues ? tf`try(${deployed}.has_values || ${deployed}.resets_values, false)` : undefined;
  const inputs = {
    name,
    chart: releasedChart,
    repository,
    version,
    namespace,
    values: [tf`jsonencode(${values})`],
    reset_values: resetsValues,
    timeout: timeoutSeconds,
    atomic: tf`!${chartGuard.adoptsObjects}`,
    take_ownership: chartGuard.takesOwnership,
    cleanup_on_fail: true,
    max_history: MAX_RELEASE_HISTORY,
    // This takes over a release that already exists, for example after the state was lost.
    upgrade_install: true,
  };
  const preconditions = [...chartGuard.preconditions];
  if (secrets) preconditions.push(...secrets.preconditions(tf`join("", ${chartGuard.template}[*].notes)`));
  const lifecycle = {
    preventDestroy: (guard.protect && !guard.allowLoss.includes(`chart/${name}`)) || undefined,
    precondition: preconditions.length ? preconditions : undefined,
  };
  const resource = rawResource(scope, CHART_RESOURCE_TYPE, CHART_PREFIX + terraformName(name), literals(inputs), {
    lifecycle,
  });
  resource.dependsOn = [...dependsOn, addressOf(chartGuard.keepAnnotations), addressOf(crds.resource)];
  crds.resource.dependsOn = [...dependsOn];

  // Taking over a release ignores `reset_values`, so the values that remain are read from the release.
  const hasValues = hasNoValues ? tf`${resource}.metadata.values != "{}"` : true;
  if (resetsValues && guard.props.deployedOutputs)
    failIfValuesReused(scope, name, tf`${hasValues} && !${resetsValues}`);
  const summary = {
    ...chartGuard.summary,
    crds: crds.bodies,
    secret_revision: secrets?.addTo(resource, inputs),
    has_values: hasValues,
    resets_values: resetsValues ?? false,
  };
  // The revision is unknown until Helm has finished, so a deploy that fails keeps the earlier summary.
  return { resource, summary: tf`[${summary}][min(0, ${resource}.metadata.revision)]` };
}

/**
 * Fails the apply if Helm reused old values, but only after the chart's summary is saved, because the summary tells the
 * next plan to reset them. An output's precondition does this without a resource, and a null output is neither stored
 * nor printed.
 */
function failIfValuesReused(scope: Construct, name: string, areReused: Expr): void {
  const errorMessage = `Chart ${name} has no values in the config, but Helm reused those of the release. ${VALUES_REUSED_HINT}`;
  // `timestamp()` is unknown at plan, so the condition waits for the apply.
  const condition = tf`!(${areReused}) || timestamp() == ""`.text;
  // A `TerraformOutput` would leave out the precondition, and the cdktf CLI crashes on one whose value is null.
  TerraformStack.of(scope).addOverride(`output.${terraformName("chart", name, "values")}`, {
    value: tf`null`.text,
    precondition: [{ condition, error_message: errorMessage }],
  });
}

/** Returns the values with a constant in place of each token. A token for a whole mapping or list is left out. */
function withPlaceholders(values: object): object {
  const replaceToken = (value: unknown): unknown => {
    if (!Token.isUnresolved(value)) return value;
    if (typeof value === "string") return "unknown";
    return typeof value === "number" ? 1 : null;
  };
  return (mapScalars(values, replaceToken, (key) => String(replaceToken(key))) as object | null) ?? {};
}

export function containsToken(values: object): boolean {
  let isFound = false;
  mapScalars(
    values,
    (value) => (isFound ||= Token.isUnresolved(value)),
    (key) => {
      isFound ||= Token.isUnresolved(key);
      return key;
    },
  );
  return isFound;
}
