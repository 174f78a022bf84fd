import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { IamOpenidConnectProvider } from "@cdktf/provider-aws/lib/iam-openid-connect-provider";
import { Annotations } from "cdktf";
import { addCustomSynthesis } from "cdktf/lib/synthesize/synthesizer";
import type { Construct } from "constructs";
import { omit } from "es-toolkit/object/omit";
import { addonsOf } from "../src/config/addons";
import { nodeGroupsWithAdoptedTemplates } from "../src/config/adopted-templates";
import { fargateProfilesOf } from "../src/config/fargate";
import { drainSeconds, refusesUndrainedDeletion } from "../src/config/node-groups";
import { accessEntriesOf } from "../src/config/access-entries";
import type { Config } from "../src/config/resolve";
import { upgradeCheckInputOf } from "../src/config/upgrade-check";
import { isWaived } from "../src/config/waivers";
import { parseServiceAccountOptions } from "../src/config/workload-identity";
import { formatFinding } from "../src/diagnostics/finding";
import { permissionSetPlaceholderArn } from "../src/eks/placeholders";
import { REACHABILITY_RULE } from "../src/eks/reachability";
import { podAddressingOf } from "../src/eks/vpc-cni";
import { manifestsOfKind } from "../src/manifests/manifest";
import { formerClusters, recordClusterInHistory } from "../src/project/former-clusters";
import { restrictLocalState } from "../src/project/private-state";
import type { Project } from "../src/project/project";
import { BaseStack } from "./base";
import { Access } from "./constructs/access";
import { Addons } from "./constructs/addons";
import { AccountGuard } from "./constructs/guards/account-guard";
import { AdminGuard } from "./constructs/guards/admin-guard";
import { AdoptedResources } from "./constructs/adopted-resources";
import { Adoption } from "./constructs/adoption";
import { AutoMode } from "./constructs/auto-mode";
import { Capabilities } from "./constructs/capabilities";
import type { Cluster } from "./constructs/cluster";
import { declareOutputs } from "./constructs/cluster-outputs";
import { ControlPlane } from "./constructs/control-plane";
import { ExistingCluster } from "./constructs/existing-cluster";
import { ExistingNetwork } from "./constructs/existing-network";
import { FargateProfiles } from "./constructs/fargate-profiles";
import { HybridNodes } from "./constructs/hybrid-nodes";
import { IdentityProviders } from "./constructs/identity-providers";
import { KubernetesProviders } from "./constructs/kubernetes-providers";
import { LostStateGuard } from "./constructs/guards/lost-state-guard";
import { MadeNetwork } from "./constructs/made-network";
import { format2ProfileHashes } from "./constructs/migration/fargate-output";
import type { Network } from "./constructs/network";
import { NodeGroups } from "./constructs/node-groups/node-groups";
import { FirstDeployRecord } from "./constructs/first-deploy-record";
import { OwnershipGuard } from "./constructs/guards/ownership-guard";
import { PermissionSets } from "./constructs/permission-sets";
import { LeftoverLogGroupImport } from "./constructs/leftover-log-group";
import { Role } from "./constructs/role";
import { SecurityGroupRules } from "./constructs/security-group-rules";
import { RunningNodesGuard } from "./constructs/guards/running-nodes-guard";
import { UpgradeGuard } from "./constructs/guards/upgrade-guard";
import {
  createAddonRole,
  type ServiceAccountOptions,
  type ServiceAccountRole,
  WorkloadIdentity,
} from "./constructs/workload-identity";
import { type Expr, tf } from "./hcl/expression";
import { baseProps, configOf, controlPlaneProps, iamSettings, madeNetworkProps, withSubnetIds } from "./props";

export interface ClusterStackOptions {
  /** The stack's name for `cdktf`. Each cluster of an app needs its own. @default "cluster" */
  readonly id?: string;
}

export interface AddedServiceAccount extends ServiceAccountOptions {
  /** Whether stack `kube` creates the ServiceAccount. Turn this off when a chart creates it. @default true */
  readonly create?: boolean;
  /** The labels of the ServiceAccount. @default none */
  readonly labels?: Record<string, string>;
  readonly annotations?: Record<string, string>;
}

/** Stack `cluster`: the network, the roles, the EKS cluster, who may use it, and its node groups. */
export class ClusterStack extends BaseStack {
  readonly network: Network;
  readonly controlPlane: Cluster;
  readonly nodeGroups: NodeGroups;
  readonly fargateProfiles: FargateProfiles;
  /** The IAM role for your NodeClasses. Its name and ARN are empty while Auto Mode is off. */
  readonly nodeRole: { readonly name: Expr; readonly arn: Expr };
  /** The roles of service accounts, by `NAMESPACE/NAME`. */
  readonly serviceAccounts: ReadonlyMap<string, ServiceAccountRole>;

  private config: Config;
  private readonly identity: WorkloadIdentity;
  private readonly addons: Addons;
  private readonly addedServiceAccountKeys: string[] = [];
  private onAdded?: (key: string, account: Config["serviceAccounts"][string]) => void;

  constructor(scope: Construct, project: Project, { id = "cluster" }: ClusterStackOptions = {}) {
    super(scope, id, baseProps(project, "cluster", id));
    const config = (this.config = withSubnetIds(this, configOf(project)));
    const { name, region, existingCluster, adopted } = config;

    new OwnershipGuard(this, "Ownership", { existingCluster });
    const origin = new FirstDeployRecord(this, "Origin");
    const cluster = (this.controlPlane = existingCluster
      ? new ExistingCluster(this, "ControlPlane", { name, region, iam: iamSettings(config) })
      : new ControlPlane(this, "ControlPlane", { ...controlPlaneProps(project), network: this.createNetwork() }));
    this.network = cluster.network;
    const autoMode = new AutoMode(this, "AutoMode", {
      cluster,
      roleName: config.iam.nodeRoleName,
      mayRenameRole:
        config.allowLoss.includes("nodeRole") && manifestsOfKind(project.manifests, "NodeClass").length === 0,
    });
    this.nodeRole = { name: autoMode.nodeRoleName, arn: autoMode.nodeRoleArn };
    declareOutputs(this, cluster, autoMode);

    const deployedOutputs = this.readDeployedOutputs(origin.isFirstDeploy);
    const { protect, allowLoss, retain } = config;
    const lossGuard = this.guardLosses(
      { protect, allowLoss, retain, deployedOutputs },
      Object.keys(adopted?.roles ?? {}),
    );
    lossGuard.addDeployed(format2ProfileHashes(deployedOutputs));
    const accountGuard = new AccountGuard(this, "AccountGuard", {
      name,
      accountId: config.accountId,
      callerAccount: tf`${this.caller}.account_id`,
      deployedRoleArn: tf`${deployedOutputs}.node_role_arn`,
      deployedEndpoint: tf`${deployedOutputs}.cluster_endpoint`,
      clusterStack: {
        isFirstDeploy: origin.isFirstDeploy,
        liveEndpoint: cluster instanceof ControlPlane ? cluster.live.get("endpoint") : tf`${cluster.cluster}.endpoint`,
      },
    });
    const names = config.access.flatMap(({ permissionSet }) => permissionSet ?? []);
    for (const [permissionSetName, arn] of new PermissionSets(this, "PermissionSets", { names }).roleArns)
      this.placeholderValues.set(permissionSetPlaceholderArn(config.partition, permissionSetName), arn);
    const { creatorAdmin } = config;
    const callerArn = tf`${this.caller}.arn`;
    const access = new Access(this, "Access", {
      cluster,
      entries: accessEntriesOf(config),
      creatorAdmin,
      callerArn: callerArn.text,
    });
    new AdminGuard(this, "Admins", {
      access,
      callerArn,
      deployedOutputs,
      wasDeployed: tf`!${origin.isFirstDeploy} && ${cluster.isRunning}`,
      predatesRecords: accountGuard.isRecordNew,
      hasCreatorAdmin: creatorAdmin,
      hasOtherAdmins: existingCluster,
    });

    const { serviceAccounts, iam } = config;
    this.identity = new WorkloadIdentity(this, "WorkloadIdentity", {
      cluster,
      serviceAccounts,
      oidcProvider: iam.oidcProvider,
    });
    this.serviceAccounts = this.identity.serviceAccounts;
    const addons = addonsOf(config);
    for (const addon of addons.filter(({ stack }) => stack === "kube")) createAddonRole(this.identity, cluster, addon);
    this.addons = new Addons(this, "Addons", { cluster, onlyIfMissing: existingCluster });
    this.installPendingAddons();

    const rules = new SecurityGroupRules(this, "SecurityGroupRules", { cluster, rules: config.securityGroupRules });
    const timeoutSeconds = drainSeconds(config);
    const { accountId, assumeRole } = config;
    const cni = addons.find((addon) => addon.name === "vpc-cni");
    this.nodeGroups = new NodeGroups(this, "NodeGroups", {
      cluster,
      origin,
      tags: config.tags,
      groups: nodeGroupsWithAdoptedTemplates(config),
      existingNames: adopted?.nodeGroups,
      protect: refusesUndrainedDeletion(config),
      cniHasRole: Boolean(cni?.role ?? cni?.serviceAccountRoleArn ?? cni?.podIdentityRoles),
      cniHasPrefixes: podAddressingOf(cni?.configuration, config.ipFamily).prefixes,
      addons: [...this.addons.resources, ...rules.resources],
      access: [access.propagated, ...autoMode.nodeAccess, ...rules.resources],
      drain: timeoutSeconds !== undefined && {
        timeoutSeconds,
        accountId,
        assumeRole,
        skipReachabilityCheck: isWaived(config.waivers, REACHABILITY_RULE) || undefined,
        command: `node ./${CLI_FILE} drain`,
      },
    });

    const { hybridNodes, identityProviders: providers, capabilities } = config;
    this.fargateProfiles = new FargateProfiles(this, "FargateProfiles", {
      cluster,
      profiles: fargateProfilesOf(config),
      guard: lossGuard,
    });
    if (protect) {
      const groups = Object.keys(config.nodeGroups).sort();
      new RunningNodesGuard(this, "RunningNodes", {
        cluster,
        groups,
        addons: addons.map(({ name }) => name),
        allowLoss: lossGuard.unprotectedNames,
      });
    }
    if (hybridNodes) new HybridNodes(this, "HybridNodes", { ...hybridNodes, cluster });
    const { resources } = new Capabilities(this, "Capabilities", { cluster, capabilities });
    const dependsOn = [...resources, this.nodeGroups.managed ?? [], this.fargateProfiles.resource ?? []].flat();
    new IdentityProviders(this, "IdentityProviders", { cluster, providers, dependsOn });

    const usesTerraformCloud = config.state.backend === "cloud";
    const projectWithStackId = { ...project, stackId: id };
    new LostStateGuard(this, "LostState", {
      name,
      isFirstDeploy: origin.isFirstDeploy,
      isUnfinished: existingCluster ? undefined : tf`${cluster.isRunning} && !can(${deployedOutputs}.cluster_endpoint)`,
      roleNames: this.node.findAll().flatMap((role) => (role instanceof Role && !role.existing ? role.props.name : [])),
      formerClusters: formerClusters(projectWithStackId),
    });
    if (cluster instanceof ControlPlane) {
      if (adopted) {
        const { resources: dependencies } = new AdoptedResources(
          this,
          "AdoptedResources",
          omit(adopted.resources, retain),
        );
        new Adoption(this, "Adoption", {
          ...adopted,
          cluster,
          dependencies,
          liveEndpoint: cluster.live.get("endpoint"),
        });
      } else
        new LeftoverLogGroupImport(this, "RemadeLogGroup", {
          controlPlane: cluster,
          isFirstDeploy: origin.isFirstDeploy,
        });
      if (!isWaived(config.waivers, "upgrade-unchecked", { kind: "Version", name: config.version ?? "" })) {
        const command = usesTerraformCloud ? undefined : `node ./${CLI_FILE} check-upgrade`;
        new UpgradeGuard(this, "UpgradeGuard", { controlPlane: cluster, input: upgradeCheckInputOf(config), command });
      }
    }

    addCustomSynthesis(this, {
      onSynthesize: ({ outdir, manifest }) => {
        recordClusterInHistory(projectWithStackId);
        restrictLocalState(project, formerClusters(projectWithStackId));
        // Terraform may not find `ekstack` or `npx ekstack`, so provisioners run this file, which loads the CLI.
        const cliLoaderScript = `require(${JSON.stringify(require.resolve("#cli"))});\n`;
        if (timeoutSeconds || !usesTerraformCloud)
          writeFileSync(join(outdir, manifest.forStack(this).workingDirectory, CLI_FILE), cliLoaderScript);
      },
    });
    // Findings are reported as annotations, because cdktf labels everything that an app prints as an error.
    for (const finding of project.findings) {
      Annotations.of(this)[finding.severity === "note" ? "addInfo" : "addWarning"](formatFinding(finding));
    }
  }

  /** The cluster's OIDC provider in IAM. It is created on first use. */
  get oidcProvider(): IamOpenidConnectProvider {
    return this.identity.oidcProvider;
  }

  /**
   * Adds a service account like an entry of `serviceAccounts` in the config, except that any value may be a token.
   * `key` is `NAMESPACE/NAME`.
   */
  addServiceAccount(key: string, options: AddedServiceAccount = {}): ServiceAccountRole {
    const account = parseServiceAccountOptions(key, options);
    const role = this.identity.addServiceAccount(key, account);
    this.config = { ...this.config, serviceAccounts: { ...this.config.serviceAccounts, [key]: account } };
    this.installPendingAddons();
    this.addedServiceAccountKeys.push(key);
    this.onAdded?.(key, account);
    return role;
  }

  /** Calls the listener of `KubeStack` for each service account that the app has added or adds later. @internal */
  followAddedServiceAccounts(listener: NonNullable<ClusterStack["onAdded"]>): void {
    this.onAdded = listener;
    for (const [key, account] of Object.entries(this.config.serviceAccounts))
      if (this.addedServiceAccountKeys.includes(key)) listener(key, account);
  }

  private createNetwork(): Network {
    const { config } = this;
    const { network, ipFamily } = config;
    return "vpcId" in network
      ? new ExistingNetwork(this, "Network", { ...network, cluster: config, ipFamily })
      : new MadeNetwork(this, "Network", { ...network, ...madeNetworkProps(config) });
  }

  /**
   * Installs the add-ons of this stack that are not installed yet. It runs again when a service account is added,
   * because a role for pods makes node groups need the Pod Identity agent.
   */
  private installPendingAddons(): void {
    const installedNames = this.addons.installed.map(({ addon }) => addon.name);
    const pendingAddons = addonsOf(this.config).filter(
      ({ name, stack }) => stack === "cluster" && !installedNames.includes(name),
    );
    if (this.config.existingCluster && pendingAddons.length && !installedNames.length) {
      const { cluster } = this.controlPlane;
      new KubernetesProviders(this, "Providers", {
        clusterName: cluster.name,
        endpoint: cluster.endpoint,
        certificateAuthority: tf`${cluster}.certificate_authority[0].data`.text,
        kubectl: false,
      });
    }
    this.addons.install(pendingAddons);
  }
}

const CLI_FILE = "ekstack.cjs";
