import type { TerraformResource } from "cdktf";
import type { Construct } from "constructs";
import { CRDS_FIELD_MANAGER, CRDS_SUFFIX, OBJECT_RESOURCE_TYPE } from "../../src/eks/terraform-addresses";
import { forEach, rawResource, terraformName } from "../hcl/blocks";
import { type Block, type Expr, tf } from "../hcl/expression";
import { Component } from "./component";
import type { ChartGuard } from "./guards/chart-guard";
import { yamlDocumentsOf } from "./guards/chart-objects";

export interface ChartCrdsProps {
  /** The name of the release. */
  name: string;
  chartGuard: ChartGuard;
  /** A `helm_template` of the chart that Terraform can read at plan. */
  template: Block;
  /** What the last deploy of this chart wrote as its summary, or an empty object. */
  deployed: Expr;
  /** A list of the objects that are in the manifests or under `retain`, named as `allowLoss` names them. */
  objectsToKeep: Expr;
}

/** Applies the CRDs in a chart's `crds/`, which Helm installs once and never upgrades. It never deletes one. */
export class ChartCrds extends Component {
  /** The resource that applies the CRDs. The release must depend on it. */
  readonly resource: TerraformResource;
  /** The JSON of each CRD, for the chart's summary. The chart is rendered only after an edit. */
  readonly bodies: Expr;

  constructor(
    scope: Construct,
    id: string,
    { name, chartGuard, template, deployed: deployedSummary, objectsToKeep }: ChartCrdsProps,
  ) {
    super(scope, id);
    const documents = yamlDocumentsOf(tf`join(${"\n---\n"}, flatten(${template}[*].crds))`);
    // A subchart may repeat a CRD, and Helm then installs the first.
    const bodiesById = tf`{for document in ${documents} : format("CustomResourceDefinition/%s", document.metadata.name) =>
      jsonencode(document)... if try(document.kind, "") == "CustomResourceDefinition"}`;
    const isOwnedByRelease = tf`try(${chartGuard.liveObjects}[id].release, "/") != "/"`;
    const renderedCrds = tf`{for id, bodies in ${bodiesById} : id => bodies[0] if !(${isOwnedByRelease})}`;
    this.bodies = this.local(
      terraformName("chart", name, "crds"),
      tf`[try(${deployedSummary}.crds, {}), ${renderedCrds}][${chartGuard.isEdited} ? 1 : 0]`,
    );
    // The provider records a failed update as done. With a hash in the key, each new body is planned as a creation,
    // which is retried if it fails.
    const instances = tf`{for id, body in ${this.bodies} : format("%s %s", id, substr(sha256(body), 0, 8)) => body
      if !contains(${objectsToKeep}, id)}`;
    const attributes = {
      yaml_body: tf`each.value`,
      server_side_apply: true,
      force_conflicts: true,
      field_manager: CRDS_FIELD_MANAGER,
      wait_for_rollout: false,
      apply_only: true,
      // Operators edit their own CRDs, and two charts may hold the same one.
      ignore_fields: ["metadata", "spec", "status"],
    };
    this.resource = forEach(
      instances,
      rawResource(this, OBJECT_RESOURCE_TYPE, terraformName("chart", name) + CRDS_SUFFIX, attributes),
    );
  }
}
