import type { TerraformResource } from "cdktf";
import type { Construct } from "constructs";
import { APPLIED_HASH_ANNOTATION_PREFIX } from "../../../src/eks/terraform-addresses";
import { IMMUTABLE_FIELDS } from "../../../src/eks/kubernetes/immutable-fields";
import { lossNameOf } from "../../../src/eks/kubernetes/loss-names";
import { objectTitleOf } from "../../../src/eks/kubernetes/object";
import { isSystemObject } from "../../../src/eks/kubernetes/system-objects";
import { allowLossHint } from "../../../src/eks/refusal-messages";
import { addBlocks, forEach, rawDataSource, recordOnce } from "../../hcl/blocks";
import { EACH_KEY, type Expr, tf } from "../../hcl/expression";
import { literals } from "../../hcl/text";
import { Component } from "../component";
import {
  changedImmutableFields,
  serverDefaultedKeysOf,
  immutableFieldsOf,
  immutableValuesOf,
} from "../objects/changed-fields";
import {
  type DeclaredObject,
  IS_APPLIED_BY_US,
  OBJECT_QUERY_ATTRIBUTES,
  objectQueryOf,
  resourceNameOf,
} from "../objects/object-identity";

export interface ImmutableFieldGuardProps {
  objects: readonly DeclaredObject[];
  allowLoss: readonly string[];
}

/**
 * Detects at plan the edits of immutable fields, which the API server would refuse at apply. The object is then
 * replaced, if that loses nothing or `allowLoss` lists it. Otherwise the plan fails.
 *
 * The provider reads only five objects a second. So an object is read only in a plan in which it is new or edited, and
 * the result is kept in the state until its next edit.
 */
export class ImmutableFieldGuard extends Component {
  private readonly checkedObjects = new Set<DeclaredObject>();
  private readonly changedFieldsByName: Expr;
  private readonly resultRecord: TerraformResource;

  constructor(
    scope: Construct,
    id: string,
    private readonly props: ImmutableFieldGuardProps,
  ) {
    super(scope, id);
    for (const object of props.objects) if (immutableFieldsOf(object).length) this.checkedObjects.add(object);
    const byName = (value: (object: DeclaredObject) => unknown, among = [...this.checkedObjects]): Expr =>
      tf`${Object.fromEntries(among.map((object) => [resourceNameOf(object), value(object)]))}`;

    const versions = this.local(
      "object_versions",
      byName((object) => {
        // The decision to replace an object is valid for one edit only, whichever field the next edit touches, so the
        // whole manifest is hashed. The annotation that the stack adds is sent too, so adding it also counts as an
        // edit.
        const whole = this.mayReplace(object) && [object.written, APPLIED_HASH_ANNOTATION_PREFIX];
        return tf`sha256(jsonencode(${[immutableValuesOf(object), whole]}))`;
      }),
    );
    const edited = forEach(versions, recordOnce(this, "object_edited", tf`plantimestamp()`, [tf`each.value`]));
    const queries = tf`{for name, query in ${byName(objectQueryOf)} : name => query if ${edited}[name].input == plantimestamp()}`;
    const read = forEach(
      this.local("edited_objects", queries),
      rawDataSource(this, "kubernetes_resources", "edited", OBJECT_QUERY_ATTRIBUTES),
    );
    const liveOf = (name: unknown): Expr => tf`try(${read}[${name}].objects, [])`;

    this.changedFieldsByName = this.local(
      "changed_fields",
      byName(
        (object) => tf`flatten([for live in ${liveOf(resourceNameOf(object))} : ${changedImmutableFields(object)}])`,
      ),
    );
    const isToReplace = tf`length(${this.changedFieldsByName}[each.key]) > 0`;
    const filledIn = tf`merge([for live in ${liveOf(EACH_KEY)} :
      {for key in each.value : key => live.spec[key] if try(live.spec[key], null) != null}]...)`;
    const remembered = [...this.checkedObjects].filter(
      (object) => this.mayReplace(object) || serverDefaultedKeysOf(object).length,
    );
    this.resultRecord = forEach(
      byName(serverDefaultedKeysOf, remembered),
      recordOnce(this, "object_found", tf`${{ replace: isToReplace, spec: filledIn }}`, [tf`${versions}[each.key]`]),
    );

    const refusals = [...this.checkedObjects].flatMap((object) =>
      this.errorMessageOf(object, liveOf(resourceNameOf(object))),
    );
    this.refuseFor("immutable_fields", tf`${refusals}`);
  }

  /** Returns the fields of `spec` that the API server filled in, which are sent although the manifest omits them. */
  serverDefaultsOf(object: DeclaredObject): Expr[] {
    const found = tf`${this.resultRecord}[${resourceNameOf(object)}].input`;
    if (serverDefaultedKeysOf(object).length === 0) return [];
    return [tf`{for key, value in ${found}.spec : key => value if !${found}.replace}`];
  }

  /** Makes Terraform replace the resource when an immutable field differs. */
  replaceIfNeeded(object: DeclaredObject, resource: TerraformResource): void {
    if (!this.checkedObjects.has(object) || !this.mayReplace(object)) return;
    const { apiVersion, kind, name, namespace } = object;
    resource.addOverride("force_new", tf`${this.resultRecord}[${resourceNameOf(object)}].input.replace`);
    // Terraform can replace only an object that is in its state. Importing one that is already there does nothing.
    const once = tf`toset(length(${this.changedFieldsByName}[${resourceNameOf(object)}]) > 0 ? ["once"] : [])`;
    const id = literals([apiVersion, kind, name, namespace].filter(Boolean).join("//"));
    addBlocks(resource, "import", [{ for_each: once.text, to: tf`${resource}`.source, id }]);
  }

  private mayReplace(object: DeclaredObject): boolean {
    // A NodeClass is deleted only when no node uses it, and its pools would wait for it in the meantime.
    if (object.kind === "NodeClass") return false;
    const isListed = this.props.allowLoss.includes(lossNameOf(object)) && !isSystemObject(object);
    return isListed || Boolean(IMMUTABLE_FIELDS[object.kind]?.isReplaceable);
  }

  /** Returns an expression for the error message, which is "" if the edit is allowed. */
  private errorMessageOf(object: DeclaredObject, live: Expr): Expr[] {
    const changed = tf`${this.changedFieldsByName}[${resourceNameOf(object)}]`;
    const isSystem = isSystemObject(object);
    if (this.mayReplace(object) && !isSystem) return [];
    // Once a system object has been taken over, Terraform never deletes it, even to recreate it.
    const applies = this.mayReplace(object) ? tf`anytrue([for live in ${live} : ${IS_APPLIED_BY_US}])` : tf`true`;
    const fix =
      object.kind === "NodeClass"
        ? "Restore it, or give the class a new name in its file and in its pools: their nodes are then replaced within their budgets."
        : isSystem
          ? "Restore it, or delete the object with kubectl first: ekstack never deletes the cluster's own system objects."
          : `Restore it. To delete the object and create it again, ${allowLossHint(lossNameOf(object))}`;
    const message = tf`format("%s: %s cannot change in place. %s", ${objectTitleOf(object)}, join(", ", ${changed}), ${fix})`;
    return [tf`length(${changed}) > 0 && ${applies} ? ${message} : ""`];
  }
}
