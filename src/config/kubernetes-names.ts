import { z } from "zod";
import { pattern } from "./fields";

const NAME = "[A-Za-z0-9]([-\\w.]*[A-Za-z0-9])?";
const DNS_LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
const DNS_NAME = `${DNS_LABEL}(\\.${DNS_LABEL})*`;
const NAME_WORDS = "letters, digits, -, _ and ., with a letter or digit at each end";

const QUALIFIED_NAME = `^(${DNS_NAME}/)?${NAME}$`;
const QUALIFIED_WORDS = `${NAME_WORDS}, optionally after a prefix such as example.com/`;

export const objectName = z
  .string()
  .max(253)
  .regex(new RegExp(`^${DNS_NAME}$`), "lower-case letters, digits, - and ., with a letter or digit at each end");

/** The key of a label or a taint. */
export const qualifiedName = z
  .string("a key such as role or example.com/role")
  .regex(new RegExp(QUALIFIED_NAME), QUALIFIED_WORDS);

export const labelValue = z
  .string()
  .max(63)
  .regex(new RegExp(`^(${NAME})?$`), NAME_WORDS);

/** Built-in Kubernetes kinds limit the length of both the prefix and the name. A CRD's pattern does not. */
const SHORT_NAME: [RegExp, string] = [
  /^(?![^/]{254})(.*\/)?[^/]{0,63}$/,
  "at most 63 characters, after a prefix of at most 253",
];

export const labelKey = qualifiedName.regex(...SHORT_NAME);

/** The key of an annotation, or the name of a provisioner. It is like a label key, but its prefix may have capitals. */
export const annotationKey = z
  .string()
  .regex(new RegExp(QUALIFIED_NAME, "i"), QUALIFIED_WORDS)
  .regex(...SHORT_NAME);

const NAMESPACE = "[a-z\\d]([a-z\\d-]{0,61}[a-z\\d])?";

export const namespaceName = pattern(
  new RegExp(`^${NAMESPACE}$`),
  "a namespace name of lower-case letters, digits and -",
);
export const namespacedName = pattern(
  new RegExp(`^${NAMESPACE}/[a-z\\d]([a-z\\d.-]*[a-z\\d])?$`),
  "NAMESPACE/NAME, such as shop/api",
);
