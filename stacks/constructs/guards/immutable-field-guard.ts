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
    const mapByResourceName = (
      valueOf: (object: DeclaredObject) => unknown,
      objectsToMap = [...this.checkedObjects],
    ): Expr => tf`${Object.fromEntries(objectsToMap.map((object) => [resourceNameOf(object), valueOf(object)]))}`;

    const objectHashes = this.local(
      "object_versions",
      mapByResourceName((object) => {
        // The decision to replace an object is valid for one edit only, whichever field the next edit touches, so the
        // whole manifest is hashed. The annotation that the stack adds is sent too, so adding it also counts as an
        // edit.
        const fullManifest = this.mayReplace(object) && [object.manifest, APPLIED_HASH_ANNOTATION_PREFIX];
        return tf`sha256(jsonencode(${[immutableValuesOf(object), fullManifest]}))`;
      }),
    );
    const editRecords = forEach(objectHashes, recordOnce(this, "object_edited", tf`plantimestamp()`, [tf`each.value`]));
    const queries = tf`{for name, query in ${mapByResourceName(objectQueryOf)} : name => query if ${editRecords}[name].input == plantimestamp()}`;
    const liveReads = forEach(
      this.local("edited_objects", queries),
      rawDataSource(this, "kubernetes_resources", "edited", OBJECT_QUERY_ATTRIBUTES),
    );
    const liveObjectsOf = (name: unknown): Expr => tf`try(${liveReads}[${name}].objects, [])`;

    this.changedFieldsByName = this.local(
      "changed_fields",
      mapByResourceName(
        (object) =>
          tf`flatten([for live in ${liveObjectsOf(resourceNameOf(object))} : ${changedImmutableFields(object)}])`,
      ),
    );
    const needsReplacement = tf`length(${this.changedFieldsByName}[each.key]) > 0`;
    const serverDefaults = tf`merge([for live in ${liveObjectsOf(EACH_KEY)} :
      {for key in each.value : key => live.spec[key] if try(live.spec[key], null) != null}]...)`;
    const recordedObjects = [...this.checkedObjects].filter(
      (object) => this.mayReplace(object) || serverDefaultedKeysOf(object).length,
    );
    this.resultRecord = forEach(
      mapByResourceName(serverDefaultedKeysOf, recordedObjects),
      recordOnce(this, "object_found", tf`${{ replace: needsReplacement, spec: serverDefaults }}`, [
        tf`${objectHashes}[each.key]`,
      ]),
    );

    const errorMessages = [...this.checkedObjects].flatMap((object) =>
      this.errorMessageOf(object, liveObjectsOf(resourceNameOf(object))),
    );
    this.refuseFor("immutable_fields", tf`${errorMessages}`);
  }

  /** Returns the fields of `spec` that the API server filled in, which are sent although the manifest omits them. */
  serverDefaultsOf(object: DeclaredObject): Expr[] {
    const recordedResult = tf`${this.resultRecord}[${resourceNameOf(object)}].input`;
    if (serverDefaultedKeysOf(object).length === 0) return [];
    return [tf`{for key, value in ${recordedResult}.spec : key => value if !${recordedResult}.replace}`];
  }

  /** Makes Terraform replace the resource when an immutable field differs. */
  replaceIfNeeded(object: DeclaredObject, resource: TerraformResource): void {
    if (!this.checkedObjects.has(object) || !this.mayReplace(object)) return;
    const { apiVersion, kind, name, namespace } = object;
    resource.addOverride("force_new", tf`${this.resultRecord}[${resourceNameOf(object)}].input.replace`);
    // Terraform can replace only an object that is in its state. Importing one that is already there does nothing.
    const importForEach = tf`toset(length(${this.changedFieldsByName}[${resourceNameOf(object)}]) > 0 ? ["once"] : [])`;
    const id = literals([apiVersion, kind, name, namespace].filter(Boolean).join("//"));
    addBlocks(resource, "import", [{ for_each: importForEach.text, to: tf`${resource}`.source, id }]);
  }

  private mayReplace(object: DeclaredObject): boolean {
    // A NodeClass is deleted only when no node uses it, and its pools would wait for it in the meantime.
    if (object.kind === "NodeClass") return false;
    const isLossAllowed = this.props.allowLoss.includes(lossNameOf(object)) && !isSystemObject(object);
    return isLossAllowed || Boolean(IMMUTABLE_FIELDS[object.kind]?.isReplaceable);
  }

  /** Returns an expression for the error message, which is "" if the edit is allowed. */
  private errorMessageOf(object: DeclaredObject, liveObjects: Expr): Expr[] {
    const changedFields = tf`${this.changedFieldsByName}[${resourceNameOf(object)}]`;
    const isSystem = isSystemObject(object);
    if (this.mayReplace(object) && !isSystem) return [];
    // Once a system object has been taken over, Terraform never deletes it, even to recreate it.
    const isRefused = this.mayReplace(object)
      ? tf`anytrue([for live in ${liveObjects} : ${IS_APPLIED_BY_US}])`
      : tf`true`;
    const fix =
      object.kind === "NodeClass"
        ? "Restore it, or give the class a new name in its file and in its pools: their nodes are then replaced within their budgets."
        : isSystem
          ? "Restore it, or delete the object with kubectl first: ekstack never deletes the cluster's own system objects."
          : `Restore it. To delete the object and create it again, ${allowLossHint(lossNameOf(object))}`;
    const message = tf`format("%s: %s cannot change in place. %s", ${objectTitleOf(object)}, join(", ", ${changedFields}), ${fix})`;
    return [tf`length(${changedFields}) > 0 && ${isRefused} ? ${message} : ""`];
  }
}
