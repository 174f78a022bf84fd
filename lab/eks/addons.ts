import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type {
  Addon,
  AddonIssue,
  AddonPodIdentityAssociations,
  CreateAddonRequest,
  Update,
  UpdateAddonRequest,
} from "@aws-sdk/client-eks";
import type { Clock } from "../clock";
import type { AddonInstaller, AddonSettings } from "../cluster-view";
import { AWS_DURATION_SECONDS } from "../durations";
import { defaultAddonNamespaceOf } from "../kube/addons/objects";
import { inUse, invalidParameter, invalidRequest, notFound } from "./errors";
import type { OwningCluster } from "./owning-cluster";
import { checkResolveConflicts, validateAddonVersion, parseAddonConfiguration } from "./rules/addons";
import { checkPodIdentityRole } from "./rules/pod-identity";
import { checkTags } from "./rules/tags";
import { newUpdate } from "./updates";

/** An add-on stays CREATING, UPDATING or DELETING at least this long, so that a client must wait as on EKS. */
const MIN_TRANSITION_MS = 300;

interface AddonRecord {
  addon: Addon;
  /** The settings of the last install. */
  settings: AddonSettings;
  updates: Update[];
}

type AddonChanges = Omit<UpdateAddonRequest, "clusterName" | "addonName">;

const isSettled = ({ status }: Addon): boolean => status === "ACTIVE" || status === "DEGRADED";

/** The add-ons of one cluster. */
export class Addons {
  private readonly records = new Map<string, AddonRecord>();

  constructor(
    private readonly cluster: OwningCluster,
    private readonly clock: Clock,
    private readonly installer: () => AddonInstaller,
  ) {}

  all(): Addon[] {
    return [...this.records.values()].map(({ addon }) => addon);
  }

  updatesOf(name: string): Update[] {
    return this.get(name).updates;
  }

  /** Health is read from the cluster at each call, so an add-on that loses its pods is DEGRADED again. */
  async describe(name: string): Promise<Addon> {
    const { addon, settings } = this.get(name);
    if (!isSettled(addon) || this.cluster.description.status === "DELETING") return addon;
    const issues = await this.installer().issues(settings);
    if (isSettled(addon)) Object.assign(addon, { status: issues.length ? "DEGRADED" : "ACTIVE", health: { issues } });
    return addon;
  }

  async create(request: CreateAddonRequest): Promise<Addon> {
    const { addonName: name = "", tags = {}, resolveConflicts } = request;
    checkResolveConflicts(resolveConflicts, "create");
    checkTags(tags);
    const namespace = request.namespaceConfig?.namespace ?? defaultAddonNamespaceOf(name);
    const settings = await this.validateSettings(name, namespace, request);
    if (this.records.has(name)) throw inUse("Addon already exists.");
    const addon: Addon = {
      addonName: name,
      clusterName: this.cluster.name,
      addonArn: `${this.cluster.arn.replace(":cluster/", ":addon/")}/${name}/${randomUUID()}`,
      addonVersion: settings.version,
      configurationValues: request.configurationValues,
      serviceAccountRoleArn: settings.roleArn,
      namespaceConfig: { namespace },
      status: "CREATING",
      health: { issues: [] },
      createdAt: this.clock.now(),
      modifiedAt: this.clock.now(),
      tags,
    };
    this.replacePodIdentities(addon, request.podIdentityAssociations);
    this.records.set(name, { addon, settings, updates: [] });
    void this.install(settings, resolveConflicts).then((issues) => {
      if (addon.status !== "CREATING") return;
      Object.assign(addon, { status: issues.length ? "CREATE_FAILED" : "DEGRADED", health: { issues } });
    });
    return addon;
  }

  async update(name: string, changes: AddonChanges): Promise<Update> {
    const record = this.get(name);
    const { addon } = record;
    checkResolveConflicts(changes.resolveConflicts, "update");
    const {
      addonVersion = addon.addonVersion,
      configurationValues = addon.configurationValues,
      serviceAccountRoleArn = addon.serviceAccountRoleArn,
    } = changes;
    const settings = await this.validateSettings(name, record.settings.namespace, {
      ...changes,
      addonVersion,
      configurationValues,
      serviceAccountRoleArn,
    });
    if (!isSettled(addon) && addon.status !== "UPDATE_FAILED") {
      throw inUse(`Addon ${name} cannot be updated as it is currently in ${addon.status} state`);
    }
    this.replacePodIdentities(addon, changes.podIdentityAssociations);
    const update = newUpdate("AddonUpdate", [{ type: "AddonVersion", value: settings.version }], this.clock);
    record.updates.push(update);
    addon.status = "UPDATING";
    void this.install(settings, changes.resolveConflicts).then((issues) => {
      const failed = issues.length > 0;
      update.status = failed ? "Failed" : "Successful";
      update.errors = issues.map(({ code, message }) => ({
        errorCode: code === "ConfigurationConflict" ? code : "Unknown",
        errorMessage: message,
      }));
      if (addon.status !== "UPDATING") return;
      Object.assign(addon, { status: failed ? "UPDATE_FAILED" : "DEGRADED", health: { issues } });
      if (failed) return;
      record.settings = settings;
      Object.assign(addon, { addonVersion, configurationValues, serviceAccountRoleArn: settings.roleArn });
      addon.modifiedAt = this.clock.now();
    });
    return update;
  }

  /** Starts deleting the add-on. With `preserve`, its objects and Pod Identity associations stay, with no owner. */
  delete(name: string, preserve: boolean): Addon {
    const { addon, settings } = this.get(name);
    if (addon.status === "DELETING") return addon;
    // If the create failed, the objects that it conflicted with belong to someone else and must not be deleted.
    const shouldUninstall = !preserve && addon.status !== "CREATE_FAILED";
    addon.status = "DELETING";
    const { podIdentities } = this.cluster;
    const remove = async (): Promise<void> => {
      await sleep(MIN_TRANSITION_MS);
      if (shouldUninstall) await this.installer().remove(settings);
      for (const association of podIdentities.ownedBy(addon.addonArn)) {
        if (preserve) association.ownerArn = undefined;
        else podIdentities.remove(association);
      }
      this.records.delete(name);
    };
    remove().catch((error) =>
      Object.assign(addon, { status: "DELETE_FAILED", health: { issues: internalFailureIssues(error) } }),
    );
    return addon;
  }

  private get(name: string): AddonRecord {
    const record = this.records.get(name);
    if (!record) throw notFound(`No addon: ${name} found in cluster: ${this.cluster.name}`);
    return record;
  }

  private async validateSettings(name: string, namespace: string, request: AddonChanges): Promise<AddonSettings> {
    const { account, description } = this.cluster;
    if (description.status !== "ACTIVE" && description.status !== "UPDATING") {
      throw invalidRequest(`Cluster ${description.name} is ${description.status}.`);
    }
    const version = validateAddonVersion(name, description.version ?? "", request.addonVersion);
    const values = parseAddonConfiguration(name, request.configurationValues);
    const roleArn = request.serviceAccountRoleArn || undefined;
    if (roleArn && !(await account.role(roleArn))) throw invalidParameter(`Role with arn: ${roleArn} does not exist.`);
    for (const association of request.podIdentityAssociations ?? [])
      checkPodIdentityRole(association.roleArn, await account.role(association.roleArn));
    return { name, version, namespace, values, roleArn };
  }

  /** Replaces the add-on's Pod Identity associations. No list leaves them unchanged, and an empty list removes them. */
  private replacePodIdentities(addon: Addon, requestedAssociations?: AddonPodIdentityAssociations[]): void {
    if (!requestedAssociations) return;
    const { podIdentities } = this.cluster;
    const { addonArn: ownerArn } = addon;
    const namespace = addon.namespaceConfig?.namespace ?? "";
    for (const { serviceAccount } of requestedAssociations)
      podIdentities.checkNotAssociated(namespace, serviceAccount, ownerArn);
    if (
      new Set(requestedAssociations.map(({ serviceAccount }) => serviceAccount)).size < requestedAssociations.length
    ) {
      throw invalidParameter("A service account can have only one association.");
    }
    for (const oldAssociation of podIdentities.ownedBy(ownerArn)) podIdentities.remove(oldAssociation);
    addon.podIdentityAssociations = requestedAssociations.map(
      ({ serviceAccount, roleArn }) =>
        podIdentities.add({ namespace, serviceAccount, roleArn, ownerArn }).associationArn ?? "",
    );
  }

  private install(
    settings: AddonSettings,
    conflicts: AddonChanges["resolveConflicts"] = "NONE",
  ): Promise<AddonIssue[]> {
    return sleep(MIN_TRANSITION_MS)
      .then(() => this.clock.simulateDuration(AWS_DURATION_SECONDS.addonChange))
      .then(() => this.installer().install(settings, conflicts))
      .catch(internalFailureIssues);
  }
}

function internalFailureIssues(error: unknown): AddonIssue[] {
  return [{ code: "InternalFailure", message: String(error) }];
}
