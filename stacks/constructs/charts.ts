import { TerraformOutput, TerraformProvider, type TerraformResource, TerraformStack } from "cdktf";
import type { Construct } from "constructs";
import { CHART_PREFIX, CHART_RESOURCE_TYPE, CHARTS_OUTPUT } from "../../src/eks/terraform-addresses";
import { parseObjectLossName } from "../../src/eks/kubernetes/loss-names";
import { removeFromState, LazyBlocks, NamedBlock, terraformName } from "../hcl/blocks";
import { addressOf, type Block, type Expr, tf } from "../hcl/expression";
import type { ChartOptions } from "./chart-options";
import { addRelease } from "./chart-release";
import { Component, referenceTo } from "./component";
import { LossGuard, type LossPolicy, withEmptyHashes } from "./guards/loss-guard";
import type { Connection } from "./kubernetes-providers";
import { dependencyIdsOf } from "./objects/objects";
import type { SecretReader } from "./secret-reader";

export interface ChartsProps extends LossPolicy {
  readonly connection: Connection;
  /** The charts, by release name. */
  readonly charts: Readonly<Record<string, ChartOptions>>;
  /** The stack's guard, which takes the place of `protect`, `allowLoss` and `retain`. @internal */
  readonly guard?: LossGuard;
  /**
   * The objects of the manifests, as `allowLoss` names them. If a chart stops rendering one of them, it is kept in the
   * cluster.
   * @default none
   */
  readonly manifestNames?: readonly string[];
  /** The Kubernetes version with which the charts are rendered at plan. @default Helm's own */
  readonly kubernetesVersion?: Expr;
  /** Reads the `secretValues` of the charts. @internal */
  readonly secretReader?: SecretReader;
}

const UNINSTALL_LOSS_MESSAGE = [
  "Uninstalling chart %s would delete %s, which the manifests declare or retain lists.",
  "Deploy the chart without those objects first, or list the whole chart under retain.",
].join("\n");

/** Helm releases. A release that fails is rolled back. */
export class Charts extends Component {
  readonly releases = new Map<string, TerraformResource>();
  private readonly before?: NamedBlock;

  constructor(scope: Construct, id: string, props: ChartsProps) {
    super(scope, id);
    const guard = props.guard ?? new LossGuard(this, "LossGuard", props);
    const chartNamesIn = (list: readonly string[]): string[] =>
      list.flatMap((each) => /^chart\/(.*)/.exec(each)?.[1] ?? []);
    const retainedCharts = chartNamesIn(guard.retain);
    const charts = Object.entries(props.charts)
      .filter(([name]) => !retainedCharts.includes(name))
      .sort(([a], [b]) => (a < b ? -1 : 1));
    const names = charts.map(([name]) => name);
    const hasProvider = names.length + chartNamesIn(guard.unprotectedNames).length > 0;
    // Without its provider's settings, a removed release would be dropped from the state and left running. So the last
    // chart must be listed under `allowLoss` or `retain`, even when `protect` is off.
    const hashes = withEmptyHashes(names.map((name) => `chart/${name}`));
    const record = guard.record(this, "charts", hashes, guard.protect || !hasProvider);
    if (!hasProvider) return;
    this.addProvider(props.connection);
    removeFromState(
      this,
      retainedCharts.map((name) => `${CHART_RESOURCE_TYPE}.${CHART_PREFIX}${terraformName(name)}`),
    );

    const { deployedOutputs } = guard.props;
    const deployedSummaries = this.local(
      "deployed_charts",
      deployedOutputs ? tf`try(${deployedOutputs}[${CHARTS_OUTPUT}], {})` : {},
    );
    const objectsToKeep = this.local(
      "staying_objects",
      tf`${[...(props.manifestNames ?? []), ...guard.retain.filter(parseObjectLossName)].sort()}`,
    );
    this.refuseUninstalling(deployedSummaries, [...names, ...retainedCharts], objectsToKeep);

    const prerequisites = (this.before = new NamedBlock(this, "locals", "before_charts", []));
    const summaries: Record<string, Expr> = {};
    for (const [name, chart] of charts) {
      const { resource, summary } = addRelease(this, {
        guard,
        name,
        chart,
        deployed: tf`try(${deployedSummaries}[${name}], {})`,
        objectsToKeep,
        dependsOn: [referenceTo(prerequisites).source, addressOf(record)],
        kubernetesVersion: props.kubernetesVersion,
        secretReader: props.secretReader,
      });
      this.releases.set(name, resource);
      summaries[name] = summary;
    }
    for (const [name, { after = [] }] of charts) {
      const dependencies = after.flatMap((other) => this.releases.get(other) ?? []);
      this.releases.get(name)?.dependsOn?.push(...dependencies.map(addressOf));
    }
    if (!deployedOutputs) return;
    new TerraformOutput(TerraformStack.of(this), CHARTS_OUTPUT, {
      description: "The objects that each chart held at its last deploy",
      value: tf`${summaries}`.text,
      // This only keeps the list out of what a deploy prints.
      sensitive: true,
    });
  }

  /** Makes every release wait for these blocks, in place of those of an earlier call. */
  waitFor(blocks: readonly Block[]): void {
    if (this.before) this.before.body = dependencyIdsOf(blocks);
  }

  /**
   * Refuses to uninstall a chart that holds an object which must be kept. `helm uninstall` reads only the annotations
   * that the chart rendered, so annotating the live object cannot keep it.
   */
  private refuseUninstalling(deployedSummaries: Expr, keptCharts: string[], objectsToKeep: Expr): void {
    const lostObjects = tf`[for object in chart.objects : object.lossName
      if !object.isKept && (contains(${objectsToKeep}, object.id) || contains(${objectsToKeep}, object.lossName))]`;
    this.refuseFor(
      "uninstall",
      tf`[for name, chart in ${deployedSummaries} : format(${UNINSTALL_LOSS_MESSAGE}, name, join(", ", ${lostObjects}))
        if !contains(${keptCharts}, name) && length(${lostObjects}) > 0]`,
    );
  }

  private addProvider({ host, certificate, token }: Connection): void {
    const settings = {
      kubernetes: { host, cluster_ca_certificate: certificate, token },
      // With the user's own list, Helm fails for any repository whose index is not cached.
      repository_config_path: ".terraform/helm/repositories.yaml",
      repository_cache: ".terraform/helm/cache",
    };
    const isAppHelmProvider = (each: Construct): boolean =>
      each instanceof TerraformProvider && each.terraformResourceType === "helm" && !each.alias;
    new LazyBlocks(this, () =>
      TerraformStack.of(this).node.findAll().some(isAppHelmProvider)
        ? {}
        : {
            terraform: { required_providers: { helm: { source: "hashicorp/helm", version: "~> 3.1.1" } } },
            provider: { helm: [settings] },
          },
    );
  }
}
