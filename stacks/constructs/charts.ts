import { TerraformProvider, type TerraformResource, TerraformStack } from "cdktf";
import type { Construct } from "constructs";
import { CHART_PREFIX, CHART_TYPE, PROTECTED_CHARTS } from "../../src/eks/addresses";
import { LazyBlocks, NamedBlock, plainResource, terraformName } from "../hcl/blocks";
import { addressOf, type Block, tf } from "../hcl/expression";
import { literals } from "../hcl/text";
import { Component, referenceTo } from "./component";
import type { Connection } from "./kubernetes-providers";
import { lossRecord } from "./guards/loss-guard";
import { idsOf } from "./objects/objects";

export interface ChartOptions {
  /** A name in `repository`, an `oci://` address, or a path from the stack's folder. */
  readonly chart: string;
  readonly repository?: string;
  readonly version: string;
  /** It has to exist. */
  readonly namespace: string;
  /** Their text stays text, and a token may stand for any value. @default none */
  readonly values?: object;
  /** The names of other charts. @default none */
  readonly after?: readonly string[];
  /** @default 300 */
  readonly timeoutSeconds?: number;
}

export interface ChartsProps {
  readonly connection: Connection;
  /** By the name of the release. */
  readonly charts: Readonly<Record<string, ChartOptions>>;
  /** Refuse to remove a release. @default true */
  readonly protect?: boolean;
  /** What may go all the same, as `chart/NAME`. @default nothing */
  readonly allowLoss?: readonly string[];
}

const MOST_REVISIONS = 10;

/** Helm releases. One that fails is rolled back. */
export class Charts extends Component {
  readonly releases = new Map<string, TerraformResource>();
  private readonly before?: NamedBlock;

  constructor(scope: Construct, id: string, { connection, charts, protect = true, allowLoss = [] }: ChartsProps) {
    super(scope, id);
    const going = allowLoss.filter((each) => each.startsWith("chart/"));
    const names = Object.keys(charts).sort();
    const guarded = names.map((name) => `chart/${name}`).filter((name) => !going.includes(name));
    const hasProvider = names.length + going.length > 0;
    // Without its settings the provider would forget a release, and leave it running. So the last one has to be listed.
    const guard = lossRecord(this, PROTECTED_CHARTS, {
      names: guarded,
      going,
      preventDestroy: protect || !hasProvider,
    });
    if (!hasProvider) return;
    this.addProvider(connection);

    const before = (this.before = new NamedBlock(this, "locals", "before_charts", []));
    for (const name of names) {
      const { chart, repository, version, namespace, values = {}, timeoutSeconds = 300 } = charts[name] as ChartOptions;
      const attributes = {
        ...literals({ name, chart, repository, version, namespace }),
        values: [tf`jsonencode(${values})`],
        timeout: timeoutSeconds,
        ...{ atomic: true, cleanup_on_fail: true, max_history: MOST_REVISIONS },
        // It takes over a release that is there, as after a lost state.
        upgrade_install: true,
      };
      const lifecycle = { preventDestroy: (protect && guarded.includes(`chart/${name}`)) || undefined };
      this.releases.set(
        name,
        plainResource(this, CHART_TYPE, CHART_PREFIX + terraformName(name), attributes, { lifecycle }),
      );
    }
    for (const [name, release] of this.releases) {
      const earlier = (charts[name]?.after ?? []).flatMap((other) => this.releases.get(other) ?? []);
      release.dependsOn = [referenceTo(before).source, ...[guard, ...earlier].map(addressOf)];
    }
  }

  /** Has every release wait for these, and for no others. */
  waitFor(blocks: readonly Block[]): void {
    if (this.before) this.before.body = idsOf(blocks);
  }

  private addProvider({ host, certificate, token }: Connection): void {
    const settings = {
      kubernetes: { host, cluster_ca_certificate: certificate, token },
      // With the user's own list, Helm fails for any repository whose index is not cached.
      repository_config_path: ".terraform/helm/repositories.yaml",
      repository_cache: ".terraform/helm/cache",
    };
    const isAppsOwn = (each: Construct): boolean =>
      each instanceof TerraformProvider && each.terraformResourceType === "helm" && !each.alias;
    new LazyBlocks(this, () =>
      TerraformStack.of(this).node.findAll().some(isAppsOwn)
        ? {}
        : {
            terraform: { required_providers: { helm: { source: "hashicorp/helm", version: "~> 3.1.1" } } },
            provider: { helm: [settings] },
          },
    );
  }
}
