import type { Construct } from "constructs";
import { recordOnce, terraformName } from "../../hcl/blocks";
import { type Expr, tf } from "../../hcl/expression";
import { Component } from "../component";

/**
 * In state of format 2, the hash in the name of a local chart's copy also covers the chart's ignored files. A new name
 * would upgrade the release, so the release keeps the old name until one of the chart's files changes.
 */
export class Format2ChartCopies extends Component {
  private isFormat2?: Expr;

  /** `lacksFormat3Records` is true in the first deploy of an empty state too. */
  constructor(
    scope: Construct,
    id: string,
    private readonly lacksFormat3Records: Expr,
  ) {
    super(scope, id);
  }

  /** Returns the chart path that the release must use: `path`, or `format2Path` if it was deployed with that one. */
  pathOf(release: string, path: string, format2Path: string): Expr {
    // State of format 2 already has this `terraform_data` record.
    this.isFormat2 ??= tf`${this.lacksFormat3Records} &&
      ${recordOnce(this, "objects_recorded", tf`plantimestamp()`)}.input != plantimestamp()`;
    const chartPath = tf`${this.isFormat2} ? ${format2Path} : ${path}`;
    return tf`${recordOnce(this, `chart_copy_${terraformName(release)}`, chartPath, [path, format2Path])}.input`;
  }
}
