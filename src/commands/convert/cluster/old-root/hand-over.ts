// Imports a cluster together with the state of the Terraform root that created it.
import { partition } from "es-toolkit/array/partition";
import { valueAt } from "../../../../data/values";
import { formatCount, formatList } from "../../../../diagnostics/wording";
import { ADOPTED_RESOURCE_PREFIX } from "../../../../eks/adopted-resources";
import type { ImportResult } from "../../report";
import { type ImportSnapshot, nameInArn } from "../cluster-resources";
import type { ClusterImportContext } from "../context";
import { convertSnapshot, finishImport } from "../import";
import { plainNameOf } from "../terraform-names";
import { convertRelease } from "./charts";
import { clusterPartOf, decideFates, type Fate, type Fates } from "./fates";
import { type BrokenReference, findBrokenReferences } from "./references";
import { addressesToRemove, referenceLines, type RemovedFileInput, removedFileText } from "./removed-file";
import { findClusterResource, managedResourcesOf, type OldRoot, type StateResource } from "./state";
import { type Units, unitsOf } from "./units";

export interface HandOverResult extends ImportResult {
  resources: { address: string; fate: Fate }[];
  references: BrokenReference[];
}

export function importWithOldRoot(snapshot: ImportSnapshot, oldRoot: OldRoot, configFolder: string): HandOverResult {
  const clusterName = snapshot.resources.cluster.name ?? "";
  const cluster = findClusterResource(oldRoot, snapshot.resources.cluster.arn);
  const units = unitsOf(oldRoot, cluster);
  const { context, fates } = convertUntilSettled(withForeignRoles(snapshot, oldRoot), oldRoot, units, configFolder);
  context.config.set(["adopted", "fromTerraformState"], true);
  writeSupportingResources(context, fates.supportingResources);

  const [staying, leaving] = partition(oldRoot.resources, (resource) => fates.byResource.get(resource) === "stays");
  const removedFile: RemovedFileInput = {
    clusterName,
    leavingUnits: [...new Set(leaving.map(units.of))],
    stayingUnits: staying.map(units.of),
    references: findBrokenReferences(oldRoot, cluster, leaving),
    keepsKubernetesResources: staying.some(({ type }) => /^(kubernetes|kubectl|helm)_/.test(type)),
  };
  const unmanaged = leaving.filter((resource) => fates.byResource.get(resource) === "unmanaged");
  if (unmanaged.length) {
    const headline = `These leave the old root with ${units.cluster} and keep working, but no state holds them afterwards. The config cannot express them, or something else needs them:`;
    context.warnings.unshift([headline, ...unmanaged.map(({ address }) => `  ${address}`)].join("\n"));
  }
  context.warnings.push(releaseSteps(removedFile, staying.length));
  const result = finishImport(context);
  return {
    ...result,
    files: { ...result.files, "removed.tf": removedFileText(removedFile) },
    resources: [...fates.byResource].map(([{ address }, fate]) => ({ address, fate })),
    references: [...removedFile.references],
  };
}

/** Returns the snapshot with each role that the old root does not hold as shared, because something else owns it. */
function withForeignRoles(snapshot: ImportSnapshot, oldRoot: OldRoot): ImportSnapshot {
  const ownRoles = managedResourcesOf(oldRoot).filter(({ type }) => type === "aws_iam_role");
  const foreignRoles = Object.keys(snapshot.resources.roles)
    .filter((role) => !ownRoles.some(({ values }) => values.name === role))
    .map((role) => ({ role, cluster: "its owner outside the old root" }));
  return { ...snapshot, rolesOfOthers: snapshot.rolesOfOthers?.concat(foreignRoles) };
}

/**
 * A module other than the cluster's leaves only if everything in it gets an owner. Otherwise it stays, and the
 * conversion is repeated without anything that it holds, so that nothing has two owners.
 */
function convertUntilSettled(
  snapshot: ImportSnapshot,
  oldRoot: OldRoot,
  units: Units,
  configFolder: string,
  reasonsByStayingUnit = new Map<string, string>(),
): { context: ClusterImportContext; fates: Fates } {
  const [kept, available] = partition(managedResourcesOf(oldRoot), (each) => reasonsByStayingUnit.has(units.of(each)));
  const convertedReleases: string[] = [];
  const context = convertSnapshot(withoutResources(snapshot, kept), (each) => {
    convertedReleases.push(...importReleases(each, oldRoot, available, configFolder));
  });
  const adopted = context.config.data.adopted ?? {};
  const fates = decideFates({ oldRoot, units, snapshot: context.snapshot, adopted, convertedReleases });
  const blockers = available.filter(
    (resource) => fates.byResource.get(resource) === "unmanaged" && units.of(resource) !== units.cluster,
  );
  if (blockers.length === 0) {
    context.warnings.push(...reasonsByStayingUnit.values());
    return { context, fates };
  }
  for (const unit of new Set(blockers.map(units.of))) {
    const types = new Set(blockers.filter((each) => units.of(each) === unit).map(({ type }) => type));
    const reason = `${unit} stays in the old root with all that it holds, because its ${formatList([...types], "and")} cannot be adopted.`;
    reasonsByStayingUnit.set(unit, reason);
  }
  return convertUntilSettled(snapshot, oldRoot, units, configFolder, reasonsByStayingUnit);
}

/** Returns the snapshot without the parts of the cluster that stay in the old root, and with their roles as shared. */
function withoutResources(original: ImportSnapshot, kept: readonly StateResource[]): ImportSnapshot {
  const snapshot = structuredClone(original);
  const { resources } = snapshot;
  for (const resource of kept) {
    const { type, address, values } = resource;
    const [section, key = ""] = clusterPartOf(resource, resources.cluster.name) ?? [];
    if (section) Reflect.deleteProperty(resources[section] ?? {}, key);
    const roleName = type === "aws_iam_role" ? values.name : values.node_role_arn;
    if (typeof roleName === "string") snapshot.rolesOfOthers?.push({ role: nameInArn(roleName), cluster: address });
    if (values.arn && values.arn === resources.oidcProvider) delete resources.oidcProvider;
    const role = type === "aws_iam_role_policy_attachment" ? resources.roles[String(values.role)] : undefined;
    if (role) role.policies = role.policies.filter((arn) => arn !== values.policy_arn);
  }
  return snapshot;
}

/** Writes this cluster's Helm releases under `charts`, and returns their addresses. */
function importReleases(
  { snapshot, config, warnings }: ClusterImportContext,
  oldRoot: OldRoot,
  resources: readonly StateResource[],
  configFolder: string,
): string[] {
  // The state does not say which cluster a release is in.
  const isOnlyCluster = managedResourcesOf(oldRoot).filter(({ type }) => type === "aws_eks_cluster").length === 1;
  const isInCluster = ({ values }: StateResource): boolean =>
    snapshot.kubernetes?.releases.includes(`${String(values.namespace)}/${String(values.name)}`) ?? true;
  const releases = resources.filter((each) => each.type === "helm_release" && isInCluster(each));
  const folders = { oldRoot: oldRoot.folder, config: configFolder };
  return releases.flatMap((resource) => {
    const release = !isOnlyCluster
      ? "The root has several clusters, and its state does not say which one this release is in."
      : valueAt(config.data, ["charts", String(resource.values.name)])
        ? "A release of that name in another namespace is under `charts` already."
        : convertRelease(resource, snapshot.resources.cluster.name ?? "", folders);
    if (typeof release === "string") {
      warnings.push(`${resource.address} is not converted. ${release}`);
      return [];
    }
    const { name, settings, secret } = release;
    config.set(["charts", name], settings);
    if (secret.keys.length) {
      warnings.push(
        `The secret values of chart ${name} were not copied. Before you deploy, create ${secret.name} in Secrets Manager, as a JSON object with the keys ${formatList(secret.keys, "and", Infinity)}.`,
      );
    }
    return resource.address;
  });
}

function writeSupportingResources({ config }: ClusterImportContext, resources: readonly StateResource[]): void {
  for (const { type, name, values } of resources) {
    const plainName = plainNameOf(String(values.name ?? name), []).replace(/[^\w-]/g, "-");
    const baseAddress = `${type}.${ADOPTED_RESOURCE_PREFIX}${plainName}`;
    let address = baseAddress;
    for (let count = 2; valueAt(config.data, ["adopted", "resources", address]); count++)
      address = `${baseAddress}-${count}`;
    config.set(["adopted", "resources", address], type.startsWith("aws_iam_") ? values.arn : values.id);
  }
}

function releaseSteps(removedFile: RemovedFileInput, stayingCount: number): string {
  const references = referenceLines(removedFile);
  return [
    `Before you deploy, release the cluster from the old root, which keeps ${formatCount(stayingCount, "resource")}:`,
    "  1. terraform state pull > backup.tfstate",
    `  2. Move removed.tf there, and delete the code of ${formatList(addressesToRemove(removedFile), "and", 10)}.`,
    "  3. Run terraform init and terraform validate, and replace each reference to the deleted code.",
    ...references.map((line) => `       ${line}`),
    "  4. terraform apply, once its plan shows 0 to change and 0 to destroy.",
  ].join("\n");
}
