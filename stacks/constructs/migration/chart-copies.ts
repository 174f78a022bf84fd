import type { Construct } from "constructs";
import { recordOnce, terraformName } from "../../hcl/blocks";
import { type Expr, tf } from "../../hcl/expression";
import { Component } from "../component";

/**
 * In state of format 2, the copy of a local chart is named after its ignored files too. A new name would upgrade the
 * release, so it keeps that name until one of its files changes.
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

  /** The path by which the release knows its chart. */
  pathOf(release: string, path: string, format2Path: string): Expr {
    // State of format 2 has this record already.
    this.isFormat2 ??= tf`${this.lacksFormat3Records} &&
      ${recordOnce(this, "objects_recorded", tf`plantimestamp()`)}.input != plantimestamp()`;
    const chosen = tf`${this.isFormat2} ? ${format2Path} : ${path}`;
    return tf`${recordOnce(this, `chart_copy_${terraformName(release)}`, chosen, [path, format2Path])}.input`;
  }
}
