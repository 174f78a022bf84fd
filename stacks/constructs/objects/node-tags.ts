import type { Construct } from "constructs";
import { forEach, plainData } from "../../hcl/blocks";
import { type Expr, tf } from "../../hcl/expression";
import { Component } from "../component";
import { type DeclaredObject, QUERY, queryOf } from "./object";

/** The annotation that holds, as JSON, the tags that a NodeClass was given when it was created. */
const GIVEN_TAGS = "ekstack/given-tags";

export interface NodeTagsProps {
  classes: readonly DeclaredObject[];
  tags: Readonly<Record<string, string>>;
}

/**
 * Gives a new NodeClass these tags. An existing NodeClass keeps the tags that it has, because any edit of them replaces
 * all its nodes.
 */
export class NodeTags extends Component {
  private readonly given: Expr;

  constructor(
    scope: Construct,
    id: string,
    private readonly props: NodeTagsProps,
  ) {
    super(scope, id);
    const queries = Object.fromEntries(props.classes.map((object) => [object.name, queryOf(object)]));
    const read = forEach(tf`${queries}`, plainData(this, "kubernetes_resources", "tagged_classes", QUERY));
    const wanted = tf`jsonencode(${props.tags})`;
    this.given = this.local(
      "given_tags",
      tf`{for name, read in ${read} : name => length(read.objects) == 0 ? ${wanted} : try(read.objects[0].metadata.annotations[${GIVEN_TAGS}], "{}")}`,
    );
    this.warnUnless(
      "node_tags",
      tf`alltrue([for tags in ${this.given} : tags == ${wanted}])`,
      'A NodeClass keeps the tags that it was created with, which are not those of the config. To replace its nodes with ones that have them, annotate it with ekstack/cost-tags: "follow".',
    );
  }

  /** Returns `body` with the tags added, if the object is one of the NodeClasses. */
  into(object: DeclaredObject, body: Expr): Expr {
    if (!this.props.classes.includes(object)) return body;
    const given = tf`${this.given}[${object.name}]`;
    const ifAny = (fields: object): Expr => tf`{for key, value in ${fields} : key => value if ${given} != "{}"}`;
    const annotations = tf`merge(try(${body}.metadata.annotations, {}), ${{ [GIVEN_TAGS]: given }})`;
    const tags = tf`merge(jsondecode(${given}), try(${body}.spec.tags, {}))`;
    return tf`merge(${body}, {metadata = merge(${body}.metadata, ${ifAny({ annotations })}), spec = merge(${body}.spec, ${ifAny({ tags })})})`;
  }
}
