import type { Construct } from "constructs";
import { scopeOf } from "../../../src/eks/kubernetes/kinds";
import { isProtected, lossNameOf, PROTECTED_KINDS } from "../../../src/eks/kubernetes/loss";
import { forEach, plainData, recordOnce, terraformData } from "../../hcl/blocks";
import { type Expr, tf } from "../../hcl/expression";
import { Component } from "../component";
import type { Guard } from "../guards/guard";
import type { LossGuardProps } from "../guards/loss-guard";
import { IS_OURS } from "../objects/object";

export interface UnrecordedObjectsProps extends Omit<LossGuardProps, "losesAutoMode"> {
  guard: Guard;
  hasAutoMode: Expr;
}

/**
 * Guards the one deploy that `LossGuard` cannot: the first on a state of format 1, which has no record of its objects.
 * Terraform cannot list its own state, so the cluster is asked what Terraform has applied.
 */
export class UnrecordedObjects extends Component {
  constructor(scope: Construct, id: string, props: UnrecordedObjectsProps) {
    super(scope, id);
    const since = recordOnce(this, "objects_recorded", tf`plantimestamp()`);
    if (!props.protect) return;
    const isDue = this.local("objects_unrecorded", tf`${props.guard.isOfFormat1} && ${since}.input == plantimestamp()`);
    const kindsOf = (wanted: string): Record<string, string> =>
      Object.fromEntries(
        Object.entries(PROTECTED_KINDS).filter(([kind, api]) => scopeOf(api.replace(/\/?v1$/, ""), kind) === wanted),
      );

    const ofCluster = forEach(
      tf`{for kind, api in ${kindsOf("cluster")} : kind => api if ${isDue} && (kind != "NodePool" || ${props.hasAutoMode})}`,
      plainData(this, "kubernetes_resources", "unrecorded", { kind: tf`each.key`, api_version: tf`each.value` }),
    );
    const ofNamespaces = forEach(
      tf`merge([for namespace in try(${ofCluster}["Namespace"].objects[*].metadata.name, []) :
        {for kind, api in ${kindsOf("namespaced")} :
          join("/", [kind, namespace]) => {kind = kind, api = api, namespace = namespace}}]...)`,
      plainData(this, "kubernetes_resources", "unrecorded_in_namespaces", {
        kind: tf`each.value.kind`,
        api_version: tf`each.value.api`,
        namespace: tf`each.value.namespace`,
      }),
    );
    const applied = tf`flatten([for place, read in merge(${ofCluster}, ${ofNamespaces}) : [for live in read.objects :
      join("/", [place, live.metadata.name])
      if (${IS_OURS} || read.kind == "Namespace" && ${IS_BARE}) && (read.kind != "Service" || try(live.spec.type, "") == "LoadBalancer")]])`;
    const staying = props.objects.filter((object) => object.kind !== "Service" || isProtected(object)).map(lossNameOf);
    const lost = this.local(
      "unrecorded_losses",
      tf`sort(setsubtract(${applied}, ${[...staying, ...props.allowLoss].sort()}))`,
    );
    const refusal = tf`length(${lost}) == 0 ? [] : [format(${MESSAGE}, join(${"\n  "}, ${lost}), join(", ", ${lost}))]`;
    const precondition = [this.conditionFor("unrecorded_objects", refusal)];
    props.guard.comesBefore(terraformData(this, "check_unrecorded_objects", {}, { lifecycle: { precondition } }));
  }
}

/** A Namespace that was applied with nothing but its name has no manager. One made any other way has one for this label. */
const IS_BARE = tf`!anytrue([for entry in try(live.metadata.managedFields[*], []) : entry.operation == "Apply"
  || can(entry.fieldsV1["f:metadata"]["f:labels"]["f:kubernetes.io/metadata.name"])])`;

const MESSAGE = [
  "This deploy would delete what the manifests no longer hold, and protect is on:\n  %s",
  "Restore their manifests. To let them go, add to the config:\n  allowLoss: [%s]",
  "An object that another Terraform configuration applies is named too. Listing it does not delete it.",
].join("\n");
