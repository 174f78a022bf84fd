import { valueAt } from "../../data/values";

const DEFAULT_CLASS_ANNOTATION_PATH = ["metadata", "annotations", "ingressclass.kubernetes.io/is-default-class"];

/** The IngressClass of this name or, for an Ingress that names none, the default one. */
export function ingressClassOf<T>(name: string | undefined, classes: readonly T[]): T | undefined {
  return classes.find((each) =>
    name ? valueAt(each, ["metadata", "name"]) === name : valueAt(each, DEFAULT_CLASS_ANNOTATION_PATH) === "true",
  );
}
