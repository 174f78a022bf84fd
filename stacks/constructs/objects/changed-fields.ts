// Expressions that compare an object's immutable fields with those of `live`, the object in the cluster.
import { withoutTokens } from "../../../src/data/tokens";
import { isRecord, type KeyPath, formatKeyPath, valueAt } from "../../../src/data/values";
import { TEMPLATE_FIELDS_ANNOTATION } from "../../../src/eks/terraform-addresses";
import { IMMUTABLE_FIELDS, type ImmutableField } from "../../../src/eks/kubernetes/immutable-fields";
import type { KubernetesObject } from "../../../src/eks/kubernetes/object";
import { quantityValue } from "../../../src/eks/kubernetes/quantity";
import { shortHash } from "../../../src/eks/names";
import { Expr, tf } from "../../hcl/expression";
import { type DeclaredObject, isBuiltInKind, OUR_MANAGED_FIELDS } from "./object-identity";

/** The maps to which the API server adds no keys. */
const EXACTLY_COMPARED_MAPS: readonly unknown[] = ["matchLabels", "parameters", "data", "binaryData"];
const QUANTITY_UNITS = Object.fromEntries(
  ["k", "M", "G", "T", "P", "Ki", "Mi", "Gi", "Ti", "Pi"].map((unit) => [unit, quantityValue(`1${unit}`)]),
);
const STORAGE_REQUEST_PATH = ["spec", "resources", "requests", "storage"];

const fieldPathOf = ({ path }: ImmutableField): KeyPath => path.split(".");

export function immutableFieldsOf(object: KubernetesObject): readonly ImmutableField[] {
  const fieldValue = (...path: string[]): unknown => valueAt(object.object, path);
  if (!isBuiltInKind(object) || (object.kind === "ConfigMap" && fieldValue("immutable") !== true)) return [];
  const fields = IMMUTABLE_FIELDS[object.kind]?.fields ?? [];
  if (object.kind !== "Service") return fields;
  // Only a LoadBalancer has a class.
  return fields.filter((field) =>
    field.isFilledIn ? fieldValue("spec", "type") === "LoadBalancer" : fieldValue(...field.path.split(".")),
  );
}

/** Returns the keys of `spec` that the API server fills in and that the manifest omits. */
export function serverDefaultedKeysOf(object: KubernetesObject): string[] {
  const omittedFields = immutableFieldsOf(object).filter(
    (field) => field.isFilledIn && valueAt(object.object, fieldPathOf(field)) === undefined,
  );
  return omittedFields.map(({ path }) => path.replace("spec.", ""));
}

export function templateHashOf(object: KubernetesObject): string | undefined {
  const templateFields = immutableFieldsOf(object).filter(({ isTemplate }) => isTemplate);
  const paths = templateFields
    .flatMap((field) => nestedValuesOf(object, field))
    .filter(([, value]) => isScalar(value) && value);
  return paths.length ? shortHash(String(paths.map(([path]) => withoutTokens(formatKeyPath(path))).sort())) : undefined;
}

/** Returns all the values of the manifest that `changedImmutableFields` reads. */
export function immutableValuesOf(object: DeclaredObject): Expr {
  const paths = [
    ...immutableFieldsOf(object).map(fieldPathOf),
    ...(isVolumeClaim(object) ? [STORAGE_REQUEST_PATH] : []),
  ];
  return tf`${paths.map((path) => (valueAt(object.object, path) === undefined ? null : expressionAt(object.manifest, path)))}`;
}

/** Returns a list of the names of the immutable fields that differ. */
export function changedImmutableFields(object: DeclaredObject): Expr {
  const hash = templateHashOf(object);
  const conditionsByField = immutableFieldsOf(object).map((field): [string, Expr[]] => {
    const templateHashDiffers = tf`try(live.metadata.annotations[${TEMPLATE_FIELDS_ANNOTATION}] != ${hash}, false)`;
    return [
      field.path,
      [...fieldDiffConditions(object, field), ...(field.isTemplate && hash ? [templateHashDiffers] : [])],
    ];
  });
  const size = quantityValue(valueAt(object.object, STORAGE_REQUEST_PATH));
  if (isVolumeClaim(object) && size !== undefined)
    conditionsByField.push([formatKeyPath(STORAGE_REQUEST_PATH), [cannotResizeTo(size)]]);
  return tf`compact(${conditionsByField.filter(([, conditions]) => conditions.length).map(([name, conditions]) => tf`anytrue(${conditions}) ? ${name} : ""`)})`;
}

function fieldDiffConditions(object: DeclaredObject, field: ImmutableField): Expr[] {
  const liveValueAt = (path: KeyPath): Expr => expressionAt(new Expr("live"), path);
  const asText = (value: Expr): Expr => tf`try(tostring(${value}), null)`;
  const { otherwise: defaultValue } = field;
  if (valueAt(object.object, fieldPathOf(field)) === undefined) {
    const liveValue = liveValueAt(fieldPathOf(field));
    // In state of format 1 (an earlier release), any update made Terraform a manager of all the object's fields, so
    // omitting one erases it.
    const managedFieldEntry = expressionAt(
      new Expr("ours.fieldsV1"),
      fieldPathOf(field).map((key) => `f:${String(key)}`),
    );
    if (field.isGenerated) return [tf`anytrue([for ours in ${OUR_MANAGED_FIELDS} : can(${managedFieldEntry})])`];
    if (defaultValue === undefined) return [];
    if (defaultValue !== null) return [tf`${asText(liveValue)} != ${String(defaultValue)}`];
    // The provider gives an absent object all its attributes, each null.
    return [tf`try(replace(jsonencode(${liveValue}), ${'/"\\w+":|null|""|[][{},]/'}, ""), "") != ""`];
  }
  return nestedValuesOf(object, field).flatMap(([path, value]): Expr[] => {
    if (!isScalar(value)) {
      // Admission controllers add items to a pod's lists, so their lengths are not compared.
      const comparesLength = Array.isArray(value) ? object.kind !== "Pod" : EXACTLY_COMPARED_MAPS.includes(path.at(-1));
      return comparesLength ? [tf`try(length(${liveValueAt(path)}), 0) != ${Object.keys(value as object).length}`] : [];
    }
    if (value) return [tf`${asText(liveValueAt(path))} != ${asText(expressionAt(object.manifest, path))}`];
    // The API server omits or defaults an empty value. In a template, the hash reveals a value that was emptied.
    if (field.isTemplate || (value === "" && !EXACTLY_COMPARED_MAPS.includes(path.at(-2)) && !field.isFilledIn))
      return [];
    return [tf`try(${liveValueAt(path)} != null && tostring(${liveValueAt(path)}) != ${String(value)}, false)`];
  });
}

/** Only a bound claim can be resized, and never to less than its volume has. */
function cannotResizeTo(size: number): Expr {
  const toBytes = (quantity: Expr): Expr =>
    tf`tonumber(regex("^[0-9.]+", ${quantity})) * lookup(${QUANTITY_UNITS}, regex("[A-Za-z]*$", ${quantity}), 1)`;
  return tf`try(${toBytes(tf`live.spec.resources.requests.storage`)} != ${size}, false)
    && try(${toBytes(tf`live.status.capacity.storage`)} > ${size}, true)`;
}

/** Returns every value that the manifest sets within the field, at any depth, with its path. */
function nestedValuesOf({ object }: KubernetesObject, field: ImmutableField): [KeyPath, unknown][] {
  const walk = (path: KeyPath, value: unknown): [KeyPath, unknown][] => {
    if (value === undefined || field.except?.test(formatKeyPath(path)) || path.at(-1) === "status") return [];
    const children = Array.isArray(value)
      ? [...value.entries()]
      : isRecord(value)
        ? Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))
        : [];
    return [[path, value], ...children.flatMap(([key, child]) => walk([...path, key], child))];
  };
  return walk(fieldPathOf(field), valueAt(object, fieldPathOf(field)));
}

function expressionAt(root: Expr, path: KeyPath): Expr {
  const accessorFor = (key: PropertyKey): string =>
    typeof key === "string" && /^[a-z]\w*$/i.test(key) ? `.${key}` : tf`[${key}]`.source;
  return new Expr(root.source + path.map(accessorFor).join(""));
}

const isScalar = (value: unknown): boolean => typeof value !== "object" || value === null;
const isVolumeClaim = ({ kind }: KubernetesObject): boolean => kind === "PersistentVolumeClaim";
