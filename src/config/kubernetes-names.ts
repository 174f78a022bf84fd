import * as z from "zod";
import { patternSchema } from "./fields";

const NAME = "[A-Za-z0-9]([-\\w.]*[A-Za-z0-9])?";
const DNS_LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
const DNS_NAME = `${DNS_LABEL}(\\.${DNS_LABEL})*`;
const NAME_DESCRIPTION = "letters, digits, -, _ and ., with a letter or digit at each end";

const QUALIFIED_NAME = `^(${DNS_NAME}/)?${NAME}$`;
const QUALIFIED_NAME_DESCRIPTION = `${NAME_DESCRIPTION}, optionally after a prefix such as example.com/`;

export const objectName = z
  .string()
  .max(253)
  .regex(new RegExp(`^${DNS_NAME}$`), "lower-case letters, digits, - and ., with a letter or digit at each end");

/** The key of a label or a taint. */
export const qualifiedName = z
  .string("a key such as role or example.com/role")
  .regex(new RegExp(QUALIFIED_NAME), QUALIFIED_NAME_DESCRIPTION);

export const labelValue = z
  .string()
  .max(63)
  .regex(new RegExp(`^(${NAME})?$`), NAME_DESCRIPTION);

/** Built-in Kubernetes kinds limit the length of both the prefix and the name. A CRD's pattern does not. */
const KEY_LENGTH_LIMIT: [RegExp, string] = [
  /^(?![^/]{254})(.*\/)?[^/]{0,63}$/,
  "at most 63 characters, after a prefix of at most 253",
];

export const labelKey = qualifiedName.regex(...KEY_LENGTH_LIMIT);

/** The key of an annotation, or the name of a provisioner. It is like a label key, but its prefix may have capitals. */
export const annotationKey = z
  .string()
  .regex(new RegExp(QUALIFIED_NAME, "i"), QUALIFIED_NAME_DESCRIPTION)
  .regex(...KEY_LENGTH_LIMIT);

const NAMESPACE = "[a-z\\d]([a-z\\d-]{0,61}[a-z\\d])?";

export const namespaceName = patternSchema(
  new RegExp(`^${NAMESPACE}$`),
  "a namespace name of lower-case letters, digits and -",
);
export const namespacedName = patternSchema(
  new RegExp(`^${NAMESPACE}/[a-z\\d]([a-z\\d.-]*[a-z\\d])?$`),
  "NAMESPACE/NAME, such as shop/api",
);
