import * as z from "zod";
import { isRecord, type KeyPath } from "../data/values";
import type { SecretOptions, SecretSource, SecretValue } from "../eks/secrets";
import { patternSchema } from "./fields";
import { labelKey, labelValue, namespacedName } from "./kubernetes-names";

export const secretSource = z
  .strictObject(
    {
      secretsManager: patternSchema(/^[\w/+=.@:-]{1,2048}$/, "the name or ARN of a secret")
        .optional()
        .describe("The name or ARN of a secret in Secrets Manager."),
      ssm: patternSchema(/^(arn:[a-z-]+:ssm:[\w:-]+)?[\w./-]{1,1011}$/, "the name or ARN of a parameter")
        .optional()
        .describe("The name or ARN of a parameter in Parameter Store."),
      jsonKey: z.string().min(1).optional().describe("If the stored value is a JSON object, the key to read from it."),
    },
    "where the value is kept, such as {secretsManager: prod/db} or {ssm: /prod/token}, and never the value",
  )
  .refine(
    (given) => !given.secretsManager !== !given.ssm,
    "either secretsManager or ssm",
  ) satisfies z.ZodType<SecretSource>;

const secret = z.strictObject({
  data: z
    .record(patternSchema(/^[\w.-]{1,253}$/, "a key of letters, digits, -, _ and ."), secretSource)
    .refine((data) => Object.keys(data).length > 0, "at least one key")
    .describe("The Secret's keys, each with a reference to its value in Secrets Manager or Parameter Store."),
  type: z.string().min(1).default("Opaque").describe("The Secret's type, such as `kubernetes.io/tls`."),
  labels: z.record(labelKey, labelValue).default({}).describe("Kubernetes labels for the Secret."),
});

export const secrets = z.record(namespacedName, secret);

/** The secret references within a chart's values, whether or not they are valid. */
export function secretValuesIn(value: unknown, path: KeyPath = []): SecretValue[] {
  if (path.length > 0 && isSecretReference(value)) return [{ path, source: value }];
  const children = Array.isArray(value) ? [...value.entries()] : isRecord(value) ? Object.entries(value) : [];
  return children.flatMap(([key, child]) => secretValuesIn(child, [...path, key]));
}

/** A chart may have a key `ssm` of its own. A misspelt `jsonKey` still counts, so that it is reported. */
function isSecretReference(value: unknown): value is SecretSource {
  if (!isRecord(value) || typeof (value.secretsManager ?? value.ssm) !== "string") return false;
  return Object.keys(value).every((key) => /^(secretsManager|ssm|json[-_]?key)$/i.test(key));
}

/** Returns every secret that Terraform reads for a config: those of its Secrets and of its charts' values. */
export function secretSourcesOf(config: {
  secrets: Record<string, SecretOptions>;
  charts: Record<string, { values: object }>;
}): SecretSource[] {
  const secretSources = Object.values(config.secrets).flatMap(({ data }) => Object.values(data));
  const chartSecretValues = Object.values(config.charts).flatMap(({ values }) => secretValuesIn(values));
  return [...secretSources, ...chartSecretValues.map(({ source }) => source)];
}
