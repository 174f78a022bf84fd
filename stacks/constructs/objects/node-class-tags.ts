import type { Construct } from "constructs";
import { forEach, rawDataSource } from "../../hcl/blocks";
import { type Expr, tf } from "../../hcl/expression";
import { Component } from "../component";
import { type DeclaredObject, OBJECT_QUERY_ATTRIBUTES, objectQueryOf } from "./object-identity";

/** The annotation that holds, as JSON, the tags that a NodeClass was given when it was created. */
const GIVEN_TAGS_ANNOTATION = "ekstack/given-tags";

export interface NodeClassTagsProps {
  classes: readonly DeclaredObject[];
  tags: Readonly<Record<string, string>>;
}

/**
 * Gives a new NodeClass these tags. An existing NodeClass keeps the tags that it has, because any edit of them replaces
 * all its nodes.
 */
export class NodeClassTags extends Component {
  private readonly tagsByClass: Expr;

  constructor(
    scope: Construct,
    id: string,
    private readonly props: NodeClassTagsProps,
  ) {
    super(scope, id);
    const queries = Object.fromEntries(props.classes.map((object) => [object.name, objectQueryOf(object)]));
    const liveClasses = forEach(
      tf`${queries}`,
      rawDataSource(this, "kubernetes_resources", "tagged_classes", OBJECT_QUERY_ATTRIBUTES),
    );
    const desiredTags = tf`jsonencode(${props.tags})`;
    this.tagsByClass = this.local(
      "given_tags",
      tf`{for name, read in ${liveClasses} : name => length(read.objects) == 0 ? ${desiredTags} : try(read.objects[0].metadata.annotations[${GIVEN_TAGS_ANNOTATION}], "{}")}`,
    );
    this.warnUnless(
      "node_tags",
      tf`alltrue([for tags in ${this.tagsByClass} : tags == ${desiredTags}])`,
      'A NodeClass keeps the tags that it was created with, which are not those of the config. To replace its nodes with ones that have them, annotate it with ekstack/cost-tags: "follow".',
    );
  }

  /** Returns `body` with the tags added, if the object is one of the NodeClasses. */
  withTags(object: DeclaredObject, body: Expr): Expr {
    if (!this.props.classes.includes(object)) return body;
    const creationTags = tf`${this.tagsByClass}[${object.name}]`;
    const onlyIfTagged = (fields: object): Expr =>
      tf`{for key, value in ${fields} : key => value if ${creationTags} != "{}"}`;
    const annotations = tf`merge(try(${body}.metadata.annotations, {}), ${{ [GIVEN_TAGS_ANNOTATION]: creationTags }})`;
    const tags = tf`merge(jsondecode(${creationTags}), try(${body}.spec.tags, {}))`;
    return tf`merge(${body}, {metadata = merge(${body}.metadata, ${onlyIfTagged({ annotations })}), spec = merge(${body}.spec, ${onlyIfTagged({ tags })})})`;
  }
}
