import { join } from "node:path";
import type { TerraformRemoteState, TerraformResource, TerraformStack } from "cdktf";
import { addCustomSynthesis } from "cdktf/lib/synthesize/synthesizer";
import type { Construct } from "constructs";
import { omitBy } from "es-toolkit/object/omitBy";
import { addonsOf } from "../src/config/addons";
import { autoCreatedNamespaces } from "../src/config/names";
import type { Config } from "../src/config/resolve";
import { escapeTokenMarkers } from "../src/data/tokens";
import { lossNameOf } from "../src/eks/kubernetes/loss-names";
import { needsAutoMode } from "../src/eks/kubernetes/object";
import { serviceAccountRoleName } from "../src/eks/names";
import { keepsCreationTags, allowedNodeClassTags, withCostTags } from "../src/manifests/cost-tags";
import { type BuiltInPlaceholder, fillManifest } from "../src/manifests/placeholders";
import { exitIfUnfilled, offlinePlaceholderValues, type Project } from "../src/project/project";
import {
  serviceAccountMetadata,
  shouldCreateServiceAccount,
  withServiceAccounts,
} from "../src/project/service-accounts";
import { writeSynthSources } from "../src/project/synth-sources";
import type { PlaceholderValues } from "../src/yaml/placeholders";
import { BaseStack } from "./base";
import type { ClusterStack } from "./cluster";
import { Addons } from "./constructs/addons";
import { Adoption } from "./constructs/adoption";
import { Charts } from "./constructs/charts";
import { ClusterOutputs } from "./constructs/cluster-outputs";
import { volumeKeyStatements } from "./constructs/cluster-role";
import { ControlPlane } from "./constructs/control-plane";
import { AccountGuard } from "./constructs/guards/account-guard";
import { type Connection, KubernetesProviders } from "./constructs/kubernetes-providers";
import { RESOLVED_IDENTITY } from "./constructs/objects/object-identity";
import { Objects } from "./constructs/objects/objects";
import { Format2ChartCopies } from "./constructs/migration/chart-copies";
import { LegacyObjectGuard } from "./constructs/migration/legacy-object-guard";
import { FirstDeployRecord } from "./constructs/first-deploy-record";
import { SecretReader } from "./constructs/secret-reader";
import { Secrets } from "./constructs/secrets";
import { type Block, type Expr, tf } from "./hcl/expression";
import { copyLocalCharts } from "./local-charts";
import { baseProps, blockSourceLocations, chartProps, configOf, volumeKeysOf } from "./props";

const WEBHOOK_RETRIES = 6;

export interface KubeStackOptions {
  /** The stack's name for `cdktf`. Each cluster of an app needs its own. @default "kube" */
  readonly id?: string;
  /** Values for the manifests' placeholders, which override all other values. They may be tokens. @default none */
  readonly variables?: PlaceholderValues;
}

/** Stack `kube`: the manifests, the charts, the Secrets, and the add-ons that need nodes. */
export class KubeStack extends BaseStack {
  /** The outputs of stack `cluster`. */
  readonly outputs: ClusterOutputs;
  /** The connection settings for any provider that calls the cluster. */
  readonly connection: Connection;
  /** The namespaces, classes and NodePools. Use it as `dependsOn` of a resource that needs nodes. */
  readonly capacity: Block[];

  /** The `helm_release` of each chart of the config. */
  readonly charts: ReadonlyMap<string, TerraformResource>;

  private readonly beforeCharts: Block[];
  private readonly config: Config;
  private readonly addons: Addons;

  constructor(
    scope: Construct,
    project: Project,
    private readonly cluster: ClusterStack,
    { id = "kube", variables = {} }: KubeStackOptions = {},
  ) {
    exitIfUnfilled(project, variables);
    super(scope, id, baseProps(project, "kube", cluster.node.id));
    this.addDependency(cluster);
    const config = (this.config = configOf(project));
    const { name, region, state, adopted, protect, allowLoss, retain } = config;
    const outputs = (this.outputs = new ClusterOutputs(this, "Outputs", {
      cluster: config,
      state: cluster.state,
      useTfeOutputs: state.backend === "cloud" && state.outputs === "tfe_outputs",
      needsAutoMode: project.manifests.some(needsAutoMode),
      isAdopted: Boolean(adopted),
      deployCommand: this.deployCommand,
    }));
    new AccountGuard(this, "AccountGuard", {
      name,
      accountId: config.accountId,
      callerAccount: tf`${this.caller}.account_id`,
      deployedName: outputs.get("cluster_name"),
      deployedRoleArn: outputs.get("node_role_arn"),
      deployedEndpoint: outputs.get("cluster_endpoint"),
    });
    this.connection = new KubernetesProviders(this, "Providers", {
      clusterName: outputs.get("cluster_name").text,
      endpoint: outputs.get("cluster_endpoint").text,
      certificateAuthority: outputs.get("cluster_ca").text,
      retries: project.charts.length ? WEBHOOK_RETRIES : undefined,
    }).connection;
    if (adopted)
      new Adoption(this, "Adoption", { ...adopted, cluster: config, liveEndpoint: outputs.get("cluster_endpoint") });

    const losesAutoMode = !config.autoMode && allowLoss.includes("autoMode");
    const placeholders = this.placeholders(project, variables);
    const values = { ...placeholders.builtIns, ...placeholders.variables };
    const origin = new FirstDeployRecord(this, "Origin", "losses_recorded");
    const deployedOutputs = this.readDeployedOutputs(origin.isFirstDeploy);
    const lossGuard = this.guardLosses({ protect, allowLoss, retain, losesAutoMode, deployedOutputs });
    const manifestObjects = new Objects(this, "Objects", {
      guard: lossGuard,
      manifests: this.filledManifests(project, values, variables),
      namespaces: autoCreatedNamespaces(config),
      hasCharts: project.charts.length > 0,
      nodeTags: {
        classes: project.manifests.filter(keepsCreationTags).map(({ name }) => name),
        tags: allowedNodeClassTags(config.tags),
      },
    });
    if (protect) {
      const objects = [...manifestObjects.objects, ...manifestObjects.retained];
      const lacksLossRecords = origin.isFirstDeploy;
      new LegacyObjectGuard(this, "UnrecordedObjects", {
        objects,
        guard: this.guard,
        losses: lossGuard,
        lacksLossRecords,
      });
    }
    this.capacity = manifestObjects.capacity;
    if (Object.keys(variables).length) this.grantVolumeKeys(project, variables);

    const attributes = { name: outputs.get("cluster_name"), version: outputs.get("cluster_version") };
    this.addons = new Addons(this, "Addons", {
      cluster: { name, region, attributes, roleArn: (roleName) => this.roleArn(roleName) },
      onlyIfMissing: config.existingCluster,
      dependsOn: manifestObjects.beforeAddons,
    });
    this.addons.install(addonsOf(config).filter(({ stack }) => stack === "kube"));
    const managedSecrets = omitBy(config.secrets, (_, key) => retain.includes(`Secret/${key}`)) as Config["secrets"];
    const secretReader = new SecretReader(this, "SecretReader", {
      region,
      accountId: tf`${this.caller}.account_id`.text,
    });
    const secrets = Object.keys(managedSecrets).length
      ? new Secrets(this, "Secrets", {
          secrets: managedSecrets,
          reader: secretReader,
          dependsOn: (name) => manifestObjects.namespaceOf(name),
        })
      : undefined;
    const charts = new Charts(this, "Charts", {
      connection: this.connection,
      guard: lossGuard,
      manifestNames: manifestObjects.objects.map(lossNameOf),
      kubernetesVersion: outputs.get("cluster_version"),
      charts: chartProps(project, placeholders, new Format2ChartCopies(this, "ChartCopies", origin.isFirstDeploy)),
      secretReader,
    });
    this.charts = charts.releases;
    this.beforeCharts = [...this.addons.resources, ...(secrets?.resources ?? [])];
    charts.waitFor([...this.capacity, ...this.beforeCharts]);
    manifestObjects.holdWorkloadsFor([...this.beforeCharts, ...this.charts.values()]);

    cluster.followAddedServiceAccounts((key, account) => {
      const [namespace = "", accountName = ""] = key.split("/");
      const metadata = serviceAccountMetadata(account, () => this.roleArnOf(key, account));
      manifestObjects.addServiceAccount(
        namespace,
        accountName,
        metadata,
        shouldCreateServiceAccount(accountName, account),
      );
      charts.waitFor([...this.capacity, ...this.beforeCharts]);
    });
    addCustomSynthesis(this, {
      onSynthesize: ({ outdir, manifest }) => {
        copyLocalCharts(project.charts, join(outdir, manifest.forStack(this).workingDirectory));
        writeSynthSources(project, outdir, cluster.node.id, () => blockSourceLocations(project, charts, secretReader));
      },
    });
  }

  /** `capacity` together with the add-ons, Secrets and charts. Use it as `dependsOn` of a workload. */
  get ready(): Block[] {
    return [...this.capacity, ...this.beforeCharts, ...this.charts.values()];
  }

  /**
   * Routes every reference to stack `cluster` through `outputs`, which reports a clear error when that stack is not
   * deployed.
   */
  override registerIncomingCrossStackReference(from: TerraformStack): TerraformRemoteState {
    // CDKTF calls only `getString` on the result.
    return from === this.cluster
      ? (this.outputs as unknown as TerraformRemoteState)
      : super.registerIncomingCrossStackReference(from);
  }

  private placeholders(
    project: Project,
    variables: PlaceholderValues,
  ): Record<"builtIns" | "variables", PlaceholderValues> {
    const { outputs, config } = this;
    const builtIns: Record<BuiltInPlaceholder, Expr | string> = {
      cluster_name: outputs.get("cluster_name"),
      region: config.region,
      partition: config.partition,
      account_id: config.accountId ?? tf`${this.caller}.account_id`,
      vpc_id: outputs.get("vpc_id"),
      node_role_name: outputs.get("node_role_name"),
      node_security_group_id: outputs.get("node_security_group_id"),
      private_subnet_terms: tf`[for id in ${outputs.get("private_subnet_ids")} : {id = id}]`,
    };
    return {
      builtIns,
      variables: { ...escapeTokenMarkers(project.variables), ...project.variablesFromCode, ...variables },
    };
  }

  private filledManifests(project: Project, values: PlaceholderValues, variables: PlaceholderValues): object[] {
    const escapedManifests = project.manifests.map((manifest) => ({
      ...manifest,
      objectAsWritten: escapeTokenMarkers(manifest.objectAsWritten),
    }));
    return withServiceAccounts({ ...project, config: this.config, manifests: escapedManifests }, (key, account) =>
      this.roleArnOf(key, account),
    ).map((manifest) => {
      const { objectAsWritten, apiVersion, group, kind, name, namespace } = manifest;
      const objectId = { apiVersion, group, kind, name, namespace };
      const isNamedByCodeVariable = Object.keys({ ...project.variablesFromCode, ...variables }).some((each) =>
        JSON.stringify(objectAsWritten.metadata, ["name", "namespace"]).includes(`\${${each}}`),
      );
      return {
        ...withCostTags(manifest, fillManifest(objectAsWritten, values).object, this.config.tags),
        [RESOLVED_IDENTITY]: isNamedByCodeVariable ? undefined : escapeTokenMarkers(objectId),
      };
    });
  }

  /**
   * Grants the cluster role the KMS keys that a NodeClass or StorageClass names through one of this stack's variables.
   * Stack `cluster` could not know those keys.
   */
  private grantVolumeKeys(
    { manifests, config, variables: projectVariables }: Project,
    variables: PlaceholderValues,
  ): void {
    const values = offlinePlaceholderValues(config, { ...projectVariables, ...variables });
    const grantedKeys = volumeKeysOf(manifests);
    const keys = volumeKeysOf(
      manifests.map((manifest) => ({ ...manifest, object: fillManifest(manifest.objectAsWritten, values).object })),
    );
    const { controlPlane } = this.cluster;
    if (!(controlPlane instanceof ControlPlane) || config.iam.clusterRoleArn) return;
    controlPlane.role.addInlinePolicy(
      "more-volume-keys",
      volumeKeyStatements(
        config,
        keys.filter((key) => !grantedKeys.includes(key)),
      ),
    );
  }

  private roleArnOf(key: string, { roleArn, roleName }: Config["serviceAccounts"][string]): string {
    return roleArn ?? this.roleArn(roleName ?? serviceAccountRoleName(this.config, key)).text;
  }

  /**
   * Returns the ARN of a role of stack `cluster`. It is built from the name, so that this stack can be planned before
   * the role is created.
   */
  private roleArn(name: string): Expr {
    const { partition, iam } = this.config;
    return tf`format("arn:%s:iam::%s:role%s", ${partition}, ${this.caller}.account_id, ${iam.path + name})`;
  }
}
