// What the API server refuses to change in an object, from Kubernetes 1.34's validation and Auto Mode's CRDs.

export interface ImmutableField {
  path: string;
  /**
   * The value that an object gets if it is created without the field. Unset if the server or a controller chooses it.
   */
  otherwise?: string | number | null;
  /** The server chooses it once, at creation, and an update that leaves it out would erase it. */
  isFilledIn?: boolean;
  /** The server generates the value for this one object, so it can be neither erased nor sent again. */
  isGenerated?: boolean;
  /** The server adds defaults at any depth, so the object has more than was written. */
  isTemplate?: boolean;
  /** The paths within it that may change after all. */
  except?: RegExp;
}

export interface ImmutableKind {
  fields: readonly ImmutableField[];
  /** The object can be deleted and immediately recreated without losing anything. */
  isReplaceable?: boolean;
}

/** Builds the entries for fields that have no default: each is absent unless the manifest sets it. */
const fieldsWithoutDefault = (...paths: string[]): ImmutableField[] => paths.map((path) => ({ path, otherwise: null }));
const serverChosenFields = (...paths: string[]): ImmutableField[] => paths.map((path) => ({ path }));
const immutableSelector = { fields: serverChosenFields("spec.selector") };
const immutableRoleRef = { isReplaceable: true, fields: serverChosenFields("roleRef") };

/** The immutable fields, by kind. Secrets are left out, because comparing them would copy their data into the state. */
export const IMMUTABLE_FIELDS: Readonly<Record<string, ImmutableKind | undefined>> = {
  ClusterRoleBinding: immutableRoleRef,
  RoleBinding: immutableRoleRef,
  StorageClass: {
    isReplaceable: true,
    fields: [
      ...fieldsWithoutDefault("provisioner", "parameters"),
      { path: "reclaimPolicy", otherwise: "Delete" },
      { path: "volumeBindingMode", otherwise: "Immediate" },
    ],
  },
  CSIDriver: {
    isReplaceable: true,
    fields: [{ path: "spec.attachRequired", otherwise: "true" }, ...serverChosenFields("spec.volumeLifecycleModes")],
  },
  PriorityClass: {
    isReplaceable: true,
    fields: [
      { path: "value", otherwise: 0 },
      { path: "preemptionPolicy", otherwise: "PreemptLowerPriority" },
    ],
  },
  RuntimeClass: { isReplaceable: true, fields: serverChosenFields("handler") },
  ResourceQuota: { isReplaceable: true, fields: fieldsWithoutDefault("spec.scopes") },
  // Only with `immutable: true`.
  ConfigMap: { isReplaceable: true, fields: fieldsWithoutDefault("data", "binaryData") },

  CustomResourceDefinition: { fields: serverChosenFields("spec.scope", "spec.names.kind") },
  IngressClass: { fields: serverChosenFields("spec.controller") },
  VolumeAttributesClass: { fields: fieldsWithoutDefault("driverName", "parameters") },
  NodeClass: { fields: fieldsWithoutDefault("spec.role", "spec.instanceProfile") },
  NodePool: {
    fields: serverChosenFields("spec.template.spec.nodeClassRef.group", "spec.template.spec.nodeClassRef.kind"),
  },
  Deployment: immutableSelector,
  DaemonSet: immutableSelector,
  ReplicaSet: immutableSelector,
  StatefulSet: {
    fields: [
      ...fieldsWithoutDefault("spec.selector", "spec.serviceName"),
      { path: "spec.podManagementPolicy", otherwise: "OrderedReady" },
      { path: "spec.volumeClaimTemplates", otherwise: null, isTemplate: true },
    ],
  },
  Job: {
    fields: [
      ...fieldsWithoutDefault(
        "spec.podFailurePolicy",
        "spec.successPolicy",
        "spec.backoffLimitPerIndex",
        "spec.managedBy",
      ),
      { path: "spec.selector", isGenerated: true },
      { path: "spec.completions" },
      { path: "spec.completionMode", otherwise: "NonIndexed" },
      { path: "spec.template", isTemplate: true },
    ],
  },
  Pod: {
    fields: [
      { path: "spec", isTemplate: true, except: /\.image$|^spec\.(tolerations|activeDeadlineSeconds|schedulingGates)/ },
    ],
  },
  Service: { fields: [{ path: "spec.clusterIP" }, { path: "spec.loadBalancerClass", isFilledIn: true }] },
  // It can change, but an Ingress that lost its default class would lose its load balancer.
  Ingress: { fields: [{ path: "spec.ingressClassName", isFilledIn: true, except: /./ }] },
  PersistentVolumeClaim: {
    fields: [
      ...fieldsWithoutDefault("spec.accessModes", "spec.selector"),
      ...serverChosenFields("spec.volumeName", "spec.dataSource", "spec.dataSourceRef"),
      { path: "spec.storageClassName", isFilledIn: true },
      { path: "spec.volumeMode", otherwise: "Filesystem" },
    ],
  },
  PersistentVolume: {
    fields: [
      {
        path: "spec",
        isTemplate: true,
        except:
          /^spec\.(accessModes|capacity|claimRef|mountOptions|persistentVolumeReclaimPolicy|(storage|volumeAttributes)ClassName)/,
      },
    ],
  },
};
