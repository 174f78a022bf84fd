import { z } from "zod";
import type { SecretSource } from "../eks/secrets";
import { pattern } from "./fields";
import { labelKey, labelValue, namespacedName } from "./kubernetes-names";

const source = z
  .strictObject(
    {
      secretsManager: pattern(/^[\w/+=.@:-]{1,2048}$/, "the name or ARN of a secret")
        .optional()
        .describe("The name or ARN of a secret in Secrets Manager."),
      ssm: pattern(/^(arn:[a-z-]+:ssm:[\w:-]+)?[\w./-]{1,1011}$/, "the name or ARN of a parameter")
        .optional()
        .describe("The name or ARN of a parameter in Parameter Store."),
      jsonKey: z.string().min(1).optional().describe("Takes this key of a value that is a JSON object."),
    },
    "where the value is kept, such as {secretsManager: prod/db} or {ssm: /prod/token}, and never the value",
  )
  .refine(
    (given) => !given.secretsManager !== !given.ssm,
    "either secretsManager or ssm",
  ) satisfies z.ZodType<SecretSource>;

const secret = z.strictObject({
  data: z
    .record(pattern(/^[\w.-]{1,253}$/, "a key of letters, digits, -, _ and ."), source)
    .refine((data) => Object.keys(data).length > 0, "at least one key")
    .describe("Where the value of each key is kept."),
  type: z.string().min(1).default("Opaque").describe("The Secret's type, such as `kubernetes.io/tls`."),
  labels: z.record(labelKey, labelValue).default({}).describe("Kubernetes labels."),
});

export const secrets = z.record(namespacedName, secret);
