import type { TerraformResource } from "cdktf";
import type { Construct } from "constructs";
import { groupBy } from "es-toolkit/array/groupBy";
import { partition } from "es-toolkit/array/partition";
import { memoize } from "es-toolkit/function/memoize";
import { toMerged } from "es-toolkit/object/toMerged";
import {
  APPLIED_HASH_ANNOTATION_PREFIX,
  DELETION_SUFFIX,
  FIELD_MANAGER,
  IF_ABSENT_SUFFIX,
  OBJECT_LOCAL_PREFIX,
  OBJECT_RESOURCE_TYPE,
  TEMPLATE_FIELDS_ANNOTATION,
} from "../../../src/eks/terraform-addresses";
import { BUILT_IN_NAMESPACES } from "../../../src/eks/kubernetes/kinds";
import { lossNameOf } from "../../../src/eks/kubernetes/loss-names";
import { objectKeyOf, isKind, type KubernetesObject } from "../../../src/eks/kubernetes/object";
import { isSystemObject } from "../../../src/eks/kubernetes/system-objects";
import { NamedBlock, rawResource, terraformName } from "../../hcl/blocks";
import { addressOf, type Block, type Expr, tf } from "../../hcl/expression";
import { literals } from "../../hcl/text";
import { Component, referenceTo } from "../component";
import { AutoscaledWorkloads, setsReplicas } from "./autoscaled-workloads";
import { templateHashOf } from "./changed-fields";
import { NodeClassReadiness } from "./node-class-readiness";
import { ImmutableFieldGuard } from "../guards/immutable-field-guard";
import { LossGuard, type LossPolicy } from "../guards/loss-guard";
import { ObjectGuard } from "../guards/object-guard";
import { forgetFormat1Objects, moveFormat2Object } from "../migration/object-addresses";
import { NodeClassTags } from "./node-class-tags";
import {
  type DeclaredObject,
  deletionResourceNameOf,
  identifyManifest,
  identifyManifests,
  type IdentifiedObject,
  isBuiltInKind,
  resourceNameOf,
} from "./object-identity";
import { retainObjects } from "./retained";

/** The kinds that pods and NodePools refer to, and that must therefore exist first, also before the pods of charts. */
const PREREQUISITE_KINDS =
  /Class(Params)?$|Role(Binding)?$|^(ServiceAccount|ConfigMap|Secret|LimitRange|ResourceQuota|PersistentVolume(Claim)?)$/;

/**
 * Returns the stage in which an object is created. Terraform deletes in reverse order, so a NodePool drains before its
 * NodeClass is deleted.
 */
function applyStageOf(object: KubernetesObject): "namespaces" | "classes" | "pools" | "workloads" {
  if (isKind(object, "Namespace")) return "namespaces";
  if (isKind(object, "NodePool")) return "pools";
  const isReferredTo =
    isKind(object, "CustomResourceDefinition") || (PREREQUISITE_KINDS.test(object.kind) && isBuiltInKind(object));
  return isReferredTo ? "classes" : "workloads";
}

export interface ObjectsProps extends LossPolicy {
  /** The manifests, as data. Strings are taken literally, and any value except a name may be a token. */
  readonly manifests: readonly object[];
  /** The stack's guard, which takes the place of `protect`, `allowLoss` and `retain`. @internal */
  readonly guard?: LossGuard;
  /** Whether Auto Mode is being turned off, which deletes its NodePools in any case. @default false */
  readonly losesAutoMode?: boolean;
  /** Namespaces to create if no manifest does. They are never deleted. @default none */
  readonly namespaces?: readonly string[];
  /**
   * Whether the stack has charts. A chart may create a namespace that the stack does not, so the objects in such a
   * namespace are applied with the workloads.
   * @default false
   */
  readonly hasCharts?: boolean;
  /** Tags that these NodeClasses get when they are created, and keep. @default none */
  readonly nodeTags?: { readonly classes: readonly string[]; readonly tags: Readonly<Record<string, string>> };
}

/**
 * Kubernetes objects, each applied with server-side apply as a `kubectl_manifest`. HashiCorp's `kubernetes_manifest` is
 * not used, because it fails whenever the server stores anything other than what it sent, refuses an object that
 * exists, and does not detect an edited label.
 */
export class Objects extends Component {
  readonly objects: readonly KubernetesObject[];
  /** The objects that have a manifest, and that `retain` takes out of the stack. */
  readonly retained: readonly KubernetesObject[];
  /** The resources that workloads depend on: namespaces, the objects that pods refer to, and NodePools. */
  readonly capacity: Block[];
  /** The part of `capacity` that an add-on may need. */
  readonly beforeAddons: Block[];

  private readonly guard: ObjectGuard;
  private readonly retain: readonly string[];
  private readonly deletionNames = new Set<string>();
  private readonly immutable?: ImmutableFieldGuard;
  private readonly autoscalers?: AutoscaledWorkloads;
  private readonly nodeTags?: NodeClassTags;
  private readonly namespaces = new Map<string, TerraformResource>();
  private readonly beforeWorkloads = new NamedBlock(this, "locals", "before_workloads", undefined);
  private readonly bodies = new Map<string, NamedBlock>();
  private readonly appliedObjects: AppliedObject[] = [];

  constructor(scope: Construct, id: string, props: ObjectsProps) {
    super(scope, id);
    const guard = props.guard ?? new LossGuard(this, "Policy", props);
    const { allowLoss, retain } = guard;
    this.retain = retain;
    const [retainedObjects, managedObjects] = partition(identifyManifests(props.manifests), (object) =>
      this.isRetained(object),
    );
    this.retained = retainedObjects;
    retainObjects(this, retain, retainedObjects);
    const objects = (this.objects = managedObjects
      .sort((a, b) => (objectKeyOf(a) < objectKeyOf(b) ? -1 : 1))
      .map((object) => this.declare(object)));
    // In a stack of the user's own, this construct id is part of the addresses of the guard's `terraform_data` records.
    this.guard = new ObjectGuard(this, "LossGuard", { guard, objects });
    if (objects.length) this.immutable = new ImmutableFieldGuard(this, "ImmutableFields", { objects, allowLoss });
    if (objects.some(setsReplicas)) this.autoscalers = new AutoscaledWorkloads(this, "Autoscalers", { objects });
    const classesToTag = objects.filter(
      (object) => isKind(object, "NodeClass") && props.nodeTags?.classes.includes(object.name),
    );
    if (classesToTag.length)
      this.nodeTags = new NodeClassTags(this, "NodeTags", { classes: classesToTag, tags: props.nodeTags?.tags ?? {} });
    const knownNamespaces = [
      ...BUILT_IN_NAMESPACES,
      ...(props.namespaces ?? []),
      ...objects.filter((each) => isKind(each, "Namespace")).map(({ name }) => name),
    ];
    const awaitsChart = ({ namespace }: KubernetesObject): boolean =>
      Boolean(props.hasCharts && namespace && !knownNamespaces.includes(namespace));
    const stages = groupBy(objects, (object) => (awaitsChart(object) ? "workloads" : applyStageOf(object)));
    const applyAll = (
      stage: ReturnType<typeof applyStageOf>,
      dependencies: (object: KubernetesObject) => string[],
    ): AppliedObject[] => (stages[stage] ?? []).map((object) => this.apply(object, dependencies(object)));

    const { namespaces } = this;
    for (const { name, resource } of applyAll("namespaces", () => [])) namespaces.set(name, resource);
    for (const name of props.namespaces ?? [])
      if (!namespaces.has(name) && !BUILT_IN_NAMESPACES.includes(name))
        namespaces.set(name, this.createNamespaceIfAbsent(name));
    const classes = applyAll("classes", ({ namespace }) => this.namespaceOf(namespace).map(addressOf));
    const nodeClasses = classes.filter((object) => isKind(object, "NodeClass"));
    const readinessChecks = nodeClasses.length
      ? [new NodeClassReadiness(this, "Readiness", { classes: nodeClasses }).finalRead]
      : [];
    const pools = applyAll("pools", () => readinessChecks.map(addressOf)).map(({ resource }) => resource);

    const prerequisitesByNamespace = groupBy(classes, ({ namespace = "" }) => `/${namespace}`);
    const prerequisitesIn = (name: string): Block[] =>
      (prerequisitesByNamespace[`/${name}`] ?? []).map(({ resource }) => resource);
    this.capacity = [...pools, ...readinessChecks, ...classes.map(({ resource }) => resource), ...namespaces.values()];
    this.beforeAddons = [...pools, ...readinessChecks, ...prerequisitesIn(""), ...prerequisitesIn("kube-system")];
    this.holdWorkloadsFor([]);
    // An object depends on one local for all that it waits for, so the JSON grows only linearly with the objects.
    const namespaceDependenciesOf = memoize((namespace: string): string[] => {
      const namespaceResources = namespace ? [...this.namespaceOf(namespace), ...prerequisitesIn(namespace)] : [];
      return namespaceResources.length
        ? [this.local(terraformName("namespace", namespace), dependencyIdsOf(namespaceResources)).source]
        : [];
    });
    applyAll("workloads", ({ namespace = "" }) => [
      referenceTo(this.beforeWorkloads).source,
      ...namespaceDependenciesOf(namespace),
    ]);

    forgetFormat1Objects(this, objects);
  }

  /** Returns the resource that creates the namespace, if the stack creates it. */
  namespaceOf(name = ""): Block[] {
    return [this.namespaces.get(name) ?? []].flat();
  }

  /** Makes the workloads wait for these resources too. */
  holdWorkloadsFor(addons: readonly Block[]): void {
    this.beforeWorkloads.body = dependencyIdsOf([...this.beforeAddons, ...addons]);
  }

  /**
   * Creates a ServiceAccount before the workloads of its namespace. If the manifests already declare it, the metadata
   * is merged into that manifest.
   */
  addServiceAccount(namespace: string, name: string, metadata: object, create: boolean): void {
    const metadataPatch = { metadata };
    const account = identifyManifest(
      toMerged({ apiVersion: "v1", kind: "ServiceAccount", metadata: { name, namespace } }, metadataPatch),
    );
    const existingBody = this.bodies.get(resourceNameOf(account));
    if (existingBody) existingBody.body = toMerged(existingBody.body as object, literals(metadataPatch));
    if (existingBody || !create || this.isRetained(account)) return;
    const { resource } = this.apply(this.declare(account), this.namespaceOf(namespace).map(addressOf));
    this.capacity.push(resource);
    for (const each of this.appliedObjects) {
      if (each.namespace === namespace && applyStageOf(each) === "workloads")
        each.resource.dependsOn?.push(addressOf(resource));
    }
  }

  private isRetained(object: KubernetesObject): boolean {
    return this.retain.includes(lossNameOf(object));
  }

  private createNamespaceIfAbsent(name: string): TerraformResource {
    const body = { apiVersion: "v1", kind: "Namespace", metadata: { name } };
    const attributes = {
      ...APPLY_ATTRIBUTES,
      apply_only: true,
      yaml_body: tf`jsonencode(${body})`,
      field_manager: "ekstack",
    };
    return rawResource(this, OBJECT_RESOURCE_TYPE, terraformName("namespace", name) + IF_ABSENT_SUFFIX, attributes);
  }

  private declare(object: IdentifiedObject): DeclaredObject {
    const hash = templateHashOf(object);
    const annotatedObject = hash
      ? toMerged(object.object, { metadata: { annotations: { [TEMPLATE_FIELDS_ANNOTATION]: hash } } })
      : object.object;
    const name = resourceNameOf(object);
    const body = new NamedBlock(this, "locals", OBJECT_LOCAL_PREFIX + name, literals(annotatedObject));
    this.bodies.set(name, body);
    return { ...object, manifest: referenceTo(body) };
  }

  private apply(object: DeclaredObject, dependencies: string[]): AppliedObject {
    const name = resourceNameOf(object);
    const isDeletable = !isSystemObject(object);
    const body = this.bodyOf(object);
    const resource = rawResource(this, OBJECT_RESOURCE_TYPE, name, {
      ...APPLY_ATTRIBUTES,
      yaml_body: tf`jsonencode(${withAppliedAnnotation(body, object.manifest)})`,
      // The manifests take precedence, even for a field that a controller or kubectl has changed since.
      field_manager: FIELD_MANAGER,
      force_conflicts: true,
      ...(isDeletable && isBuiltInKind(object) ? DELETE_ATTRIBUTES : { apply_only: true }),
      // A NodeClass is deleted only after its last node, which can take hours. The provider would wait 20 minutes, and
      // its token lasts 15.
      ...(isKind(object, "NodeClass") && { wait: false }),
    });
    const dependsOn = [...dependencies, ...this.guard.guardRecordsOf(object).map(addressOf)];
    if (dependsOn.length) resource.dependsOn = dependsOn;
    resource.lifecycle = {
      preventDestroy: (isBuiltInKind(object) && this.guard.needsPreventDestroy(object)) || undefined,
      precondition: this.guard.preconditionsOf(object, body),
      // A NodeClass cannot be deleted while nodes use it, so on a rename its pools must move to the new one first.
      createBeforeDestroy: isKind(object, "NodeClass") || undefined,
    };
    this.immutable?.replaceIfNeeded(object, resource);
    if (isDeletable && !isBuiltInKind(object)) this.addDeletionResource(object, resource);
    const appliedObject = { ...object, resource };
    this.appliedObjects.push(appliedObject);
    return appliedObject;
  }

  private bodyOf(object: DeclaredObject): Expr {
    const manifest = this.nodeTags?.withTags(object, object.manifest) ?? object.manifest;
    const isAutoscaled = setsReplicas(object) && this.autoscalers?.autoscalerOwnsReplicas(object);
    const serverDefaults = this.immutable?.serverDefaultsOf(object) ?? [];
    if (!isAutoscaled && serverDefaults.length === 0) return manifest;
    const manifestSpec = isAutoscaled
      ? tf`{for key, value in ${manifest}.spec : key => value if key != "replicas" || !${isAutoscaled}}`
      : tf`try(${manifest}.spec, {})`;
    return tf`merge(${manifest}, {spec = merge(${[manifestSpec, ...serverDefaults]}...)})`;
  }

  /**
   * Adds the resource that deletes a custom object. The provider replaces an object whose apiVersion changes, as a
   * custom object's does when its CRD matures. So one resource applies the object and never deletes it, and this second
   * resource, which sets no field and never changes, deletes it.
   */
  private addDeletionResource(object: DeclaredObject, applyResource: TerraformResource): void {
    const { manifest } = object;
    const metadata = tf`{for key, value in ${manifest}.metadata : key => value if contains(["name", "namespace"], key)}`;
    const body = { apiVersion: tf`${manifest}.apiVersion`, kind: tf`${manifest}.kind`, metadata };
    const attributes = {
      ...APPLY_ATTRIBUTES,
      ...DELETE_ATTRIBUTES,
      yaml_body: tf`jsonencode(${body})`,
      field_manager: "ekstack",
    };
    const preventDestroy = this.guard.needsPreventDestroy(object) || undefined;
    const meta = { dependsOn: [applyResource], lifecycle: { ignoreChanges: ["yaml_body"], preventDestroy } };
    // Two API groups may have the same kind, with objects of the same name.
    const isNameTaken = this.deletionNames.has(deletionResourceNameOf(object));
    const name = isNameTaken ? resourceNameOf(object) + DELETION_SUFFIX : deletionResourceNameOf(object);
    this.deletionNames.add(name);
    rawResource(this, OBJECT_RESOURCE_TYPE, name, attributes, meta);
    moveFormat2Object(this, object, name);
  }
}

function withAppliedAnnotation(body: Expr, manifest: Expr): Expr {
  const key = tf`format("%s%.10s", ${APPLIED_HASH_ANNOTATION_PREFIX}, sha256(jsonencode(${manifest})))`;
  const annotations = tf`merge(try(body.metadata.annotations, {}), {(${key}) = "true"})`;
  return tf`[for body in [${body}] : merge(body, {metadata = merge(body.metadata, {annotations = ${annotations}})})][0]`;
}

type AppliedObject = KubernetesObject & { resource: TerraformResource };

const APPLY_ATTRIBUTES = { server_side_apply: true, wait_for_rollout: false };
/** A deletion is waited for, finalizers included. */
const DELETE_ATTRIBUTES = { wait: true, delete_cascade: "Background" };

export function dependencyIdsOf(blocks: readonly Block[]): Expr {
  return tf`${blocks.map((block) => (block.terraformResourceType === "kubernetes_resource" ? tf`keys(${block})` : tf`${block}[*].id`))}`;
}
