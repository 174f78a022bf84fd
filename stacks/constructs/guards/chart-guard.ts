import type { TerraformCondition, TerraformResource } from "cdktf";
import type { Construct } from "constructs";
import { mapValues } from "es-toolkit/object/mapValues";
import { withoutTokens } from "../../../src/data/tokens";
import { KEEP_SUFFIX, OBJECT_RESOURCE_TYPE } from "../../../src/eks/terraform-addresses";
import { SUCCESSOR_APIS } from "../../../src/eks/kubernetes/removed-apis";
import { shortHash } from "../../../src/eks/names";
import { forEach, onlyIf, rawDataSource, rawResource, terraformName } from "../../hcl/blocks";
import { type Block, type Expr, tf } from "../../hcl/expression";
import { literals } from "../../hcl/text";
import type { ChartOptions } from "../chart-options";
import { Component } from "../component";
import { OBJECT_QUERY_ATTRIBUTES } from "../objects/object-identity";
import { describeChartObject, yamlDocumentsOf } from "./chart-objects";
import { listableKinds, listLiveObjects } from "./live-objects";
import type { LossGuard } from "./loss-guard";
import { claimsLostByScaleDown } from "./scale-down";

export interface ChartGuardProps {
  guard: LossGuard;
  /** The name of the release. */
  name: string;
  chart: ChartOptions;
  /** What the last deploy of this chart wrote as its `summary`, or an empty object. */
  deployed: Expr;
  /** A list of the objects, named as `allowLoss` names them, that must keep running if the chart drops them. */
  objectsToKeep: Expr;
  kubernetesVersion?: Expr;
  /** Changes when a secret value of the chart is rotated, which counts as an edit. */
  secretVersionsHash?: Expr;
}

/**
 * Compares the objects of a release with those that its chart will render, and refuses an upgrade that would delete a
 * protected object. The release's objects are known from the summary of its last deploy and from the cluster, which
 * also covers a release that is taken over. All of this is read only in a plan that follows an edit of the chart's
 * settings.
 */
export class ChartGuard extends Component {
  readonly preconditions: TerraformCondition[] = [];
  /** Annotates the objects that must stay in the cluster when the chart drops them. The release must depend on it. */
  readonly keepAnnotations: TerraformResource;
  /** Whether the release takes ownership of an object that was retained. */
  readonly takesOwnership: Expr;
  /** Whether the release adopts any object that already exists. A rollback would delete that object. */
  readonly adoptsObjects: Expr;
  readonly summary: Record<string, unknown>;
  readonly isEdited: Expr;
  /**
   * The `helm_template`, which has an instance only after an edit. Its rendered text stays in the state until the next
   * deploy.
   */
  readonly template: Block;
  readonly liveObjects: Expr;

  constructor(
    scope: Construct,
    id: string,
    private readonly props: ChartGuardProps,
  ) {
    super(scope, id);
    const { guard, name, chart, deployed: deployedSummary, objectsToKeep, secretVersionsHash } = props;
    const { chart: source, repository, version, namespace, values, timeoutSeconds } = chart;
    const settingsHash = shortHash(
      withoutTokens(JSON.stringify([source, repository, version, namespace, values, timeoutSeconds])),
    );
    const hash = secretVersionsHash ? tf`format("%s-%s", ${settingsHash}, ${secretVersionsHash})` : settingsHash;
    this.isEdited = this.chartLocal("edited", tf`try(${deployedSummary}.hash, "") != ${hash}`);
    this.template = this.render(values ?? {});
    const renderedObjects = this.renderedObjects();
    const liveObjects = (this.liveObjects = this.readLiveObjects());
    const recordedObjects = this.chartLocal("recorded", tf`try(${deployedSummary}.objects, {})`);
    const belongsToRelease = (object: Expr): Expr => tf`${object}.release == ${`${namespace}/${name}`}`;
    const releaseObjects = this.chartLocal(
      "held",
      tf`merge(${recordedObjects}, {for id, object in ${liveObjects} : id => object if ${belongsToRelease(tf`object`)} && object.hook == ""})`,
    );
    const mustBeKept = tf`(contains(${objectsToKeep}, object.id) || contains(${objectsToKeep}, object.lossName))`;
    this.keepAnnotations = this.addKeepAnnotations(
      tf`{for id, object in ${releaseObjects} : id => object if ${this.isEdited} && ${mustBeKept}}`,
    );

    // A release that moves to another namespace is uninstalled first, so the loss is that of the whole chart.
    const isReinstalled = tf`try(${deployedSummary}.namespace, ${namespace}) != ${namespace}`;
    const reinstallLosses = tf`[for name in ${[`chart/${name}`]} : name if ${isReinstalled}]`;
    const protectedObjects = this.chartLocal(
      "protected",
      tf`{for id, object in ${releaseObjects} : id => object if ${this.isEdited} && object.isProtected && !(${isReinstalled})}`,
    );
    const droppedObjects = tf`[for id, object in ${protectedObjects} : object.lossName
      if !object.isKept && !${mustBeKept} && try(${renderedObjects}[id].hook, "absent") != ""]`;
    const lostLoadBalancers = tf`[for id, object in ${protectedObjects} : object.lossName if !try(${renderedObjects}[id].isProtected, true)]`;
    // Helm deletes the object of a hook before it creates that object again.
    const recreatedHookObjects = tf`[for id, object in ${renderedObjects} : object.lossName
      if object.isProtected && strcontains(object.hook, "-upgrade") && can(${liveObjects}[id])]`;
    const replicas = tf`try(coalesce(${renderedObjects}[id].spec.replicas), try(${recordedObjects}[id].setsReplicas, false) ? 1 : live.spec.replicas)`;
    const scaleDownLosses = tf`flatten([for id, object in ${liveObjects} : [for live in [object.whole] :
      ${claimsLostByScaleDown(tf`${renderedObjects}[id].spec`, replicas)}] if object.kind == "StatefulSet" && can(${renderedObjects}[id])])`;
    if (guard.protect) {
      const unretainableLosses = tf`concat(${reinstallLosses}, ${lostLoadBalancers}, ${recreatedHookObjects}, ${scaleDownLosses})`;
      this.preconditions.push(
        guard.lossPrecondition(terraformName("chart", name, "dropped"), droppedObjects),
        guard.lossPrecondition(terraformName("chart", name, "changed"), unretainableLosses, { canBeRetained: false }),
      );
    }

    // `takesOwnership` and `adoptsObjects` keep their values until the next edit, because a change would upgrade the release.
    const flagKeptUntilEdit = (key: string, objectCondition: Expr): Expr =>
      this.chartLocal(
        key,
        tf`${this.isEdited} ? anytrue([for id, object in ${renderedObjects} : ${objectCondition} if object.hook == "" && !can(${recordedObjects}[id])])
          : try(${deployedSummary}[${key}], false)`,
      );
    const isRetained = tf`(contains(${guard.retain}, id) || contains(${guard.retain}, object.lossName))`;
    const exists = tf`try(can(${deployedSummary}.hash) || !(${belongsToRelease(tf`${liveObjects}[id]`)}), false) && can(${liveObjects}[id])`;
    this.takesOwnership = flagKeptUntilEdit("takes_ownership", isRetained);
    this.adoptsObjects = flagKeptUntilEdit("adopts", tf`${isRetained} || ${exists}`);
    const objects = tf`{for id, object in ${renderedObjects} : id => {for key, value in object : key => value if key != "spec"}
      if object.hook == ""}`;
    this.summary = {
      hash,
      namespace,
      objects: tf`[${recordedObjects}, ${objects}][${this.isEdited} ? 1 : 0]`,
      takes_ownership: this.takesOwnership,
      adopts: this.adoptsObjects,
    };
  }

  private chartLocal(suffix: string, value: Expr): Expr {
    return this.local(terraformName("chart", this.props.name, suffix.replaceAll("_", "-")), value);
  }

  /** Adds a `helm_template` of the chart with these values. A second one needs a suffix for its name. */
  render(values: object, ...suffix: string[]): Block {
    const { name, chart: options, kubernetesVersion } = this.props;
    const { chart, repository, version, namespace } = options;
    const template = rawDataSource(this, "helm_template", terraformName("chart", name, ...suffix), {
      ...literals({ name, chart, repository, version, namespace }),
      values: [tf`jsonencode(${values})`],
      skip_tests: true,
      api_versions: SUCCESSOR_APIS,
      kube_version: kubernetesVersion,
    });
    return onlyIf(this.isEdited, template);
  }

  /** Returns the objects and hooks that the chart renders, by id. */
  private renderedObjects(): Expr {
    const { namespace } = this.props.chart;
    const documents = yamlDocumentsOf(tf`join("", ${this.template}[*].manifest)`);
    const objectDescription = describeChartObject(tf`document`, tf`document.apiVersion`, tf`document.kind`, namespace);
    const spec = tf`try(document.kind == "StatefulSet" ? document.spec : null, null)`;
    const objects = tf`[for document in ${documents} : merge(${objectDescription}, {spec = ${spec}})
      if can([document.apiVersion, document.kind, document.metadata.name])]`;
    return this.chartLocal("rendered", tf`merge([for object in ${objects} : {(object.id) = object}]...)`);
  }

  /** Returns the live objects that a release in this namespace could own, whoever created them, by id. */
  private readLiveObjects(): Expr {
    const { name, chart } = this.props;
    const { namespace } = chart;
    const labels = "app.kubernetes.io/managed-by=Helm";
    const queries = {
      ...mapValues(listableKinds("cluster"), (apiVersion, kind) => ({ kind, apiVersion, labels })),
      // Namespaced kinds are not filtered by label, because the object of a hook has no Helm label.
      ...mapValues(listableKinds("namespaced"), (apiVersion, kind) => ({ kind, apiVersion, namespace })),
    };
    const activeQueries = tf`{for kind, query in ${queries} : kind => query if ${this.isEdited}}`;
    const objectLists = listLiveObjects(this, terraformName("chart", name), activeQueries);
    const objectDescription = describeChartObject(tf`found`, tf`read.api_version`, tf`read.kind`, namespace);
    const objects = tf`flatten([for read in ${objectLists} : [for found in read.objects : merge(${objectDescription}, {whole = found})]])`;
    return this.chartLocal("live", tf`{for object in ${objects} : object.id => object}`);
  }

  /**
   * Adds `helm.sh/resource-policy: keep` to the objects, so that an upgrade leaves them in the cluster. Objects that
   * are found not to exist are skipped, because the apply would create them.
   */
  private addKeepAnnotations(objects: Expr): TerraformResource {
    const name = terraformName("chart", this.props.name) + KEEP_SUFFIX;
    const keptObjects = this.chartLocal("staying", objects);
    // A Secret is not read, because its data would be kept in the state.
    const queries = tf`{for id, object in ${keptObjects} : id => object if object.kind != "Secret"}`;
    const existingObjects = forEach(
      queries,
      rawDataSource(this, "kubernetes_resources", name, OBJECT_QUERY_ATTRIBUTES),
    );
    const metadata = tf`{for key, value in ${{
      name: tf`each.value.name`,
      namespace: tf`each.value.namespace`,
      annotations: { "helm.sh/resource-policy": "keep" },
    }} : key => value if value != ""}`;
    const body = { apiVersion: tf`each.value.apiVersion`, kind: tf`each.value.kind`, metadata };
    return forEach(
      tf`{for id, object in ${keptObjects} : id => object if try(length(${existingObjects}[id].objects) > 0, true)}`,
      rawResource(this, OBJECT_RESOURCE_TYPE, name, {
        yaml_body: tf`jsonencode(${body})`,
        server_side_apply: true,
        wait_for_rollout: false,
        apply_only: true,
        field_manager: "ekstack-keep",
      }),
    );
  }
}
