import * as z from "zod";
import { Failure } from "../diagnostics/failure";
import { parseWithSchema } from "../diagnostics/schema-problems";
import { patternSchema, iamPermissionFields, roleArnOrToken, roleName, tags } from "./fields";
import { labelKey, labelValue, namespacedName, namespaceName } from "./kubernetes-names";

const identity = z
  .enum(["podIdentity", "irsa"])
  .default("podIdentity")
  .describe("How pods get the role: through EKS Pod Identity, or through IRSA and the cluster's OIDC provider.");

const serviceAccount = z
  .strictObject({
    ...iamPermissionFields,
    identity,
    roleName: roleName.optional().describe("The name of the IAM role that ekstack creates."),
    roleArn: roleArnOrToken.optional().describe("An existing IAM role for the pods. Without it, ekstack creates one."),
    create: z
      .boolean()
      .default(true)
      .describe("Creates the ServiceAccount. Set it to `false` when a chart creates it."),
    labels: z.record(labelKey, labelValue).optional().describe("The ServiceAccount's labels."),
    annotations: z.record(labelKey, z.string()).optional().describe("The ServiceAccount's annotations."),
    targetRoleArn: roleArnOrToken
      .optional()
      .describe(
        "Pod Identity only: a second role, often in another account, that the pods assume through the first (role chaining).",
      ),
    disableSessionTags: z
      .boolean()
      .optional()
      .describe("Pod Identity only: turns off the session tags that EKS adds when the pods assume the role."),
  })
  .refine(
    (account) => account.identity === "podIdentity" || !(account.targetRoleArn ?? account.disableSessionTags),
    "identity: podIdentity together with targetRoleArn and disableSessionTags",
  )
  .refine(
    (account) => account.create || !(account.labels ?? account.annotations),
    "labels and annotations where the ServiceAccount is created: with create: false they would do nothing",
  )
  .refine(
    (account) => !account.roleArn || !(account.roleName ?? account.policies.length + account.statements.length),
    "roleArn without policies, statements or roleName: ekstack never changes a role that it does not manage",
  );

export const serviceAccounts = z.record(namespacedName, serviceAccount);

const addonRole = z.strictObject({
  ...iamPermissionFields,
  serviceAccount: z
    .string()
    .min(1)
    .optional()
    .describe("The name of the service account that gets the role. ekstack knows it for AWS's own add-ons."),
});

const addon = z
  .strictObject({
    version: patternSchema(/^v\d+\.\d+\.\d+[\w.-]*$/, "an add-on version such as v1.19.0-eksbuild.1")
      .optional()
      .describe(
        "The add-on's version. Without it, EKS installs the default version for the cluster's Kubernetes version.",
      ),
    namespace: namespaceName
      .optional()
      .describe("The namespace to install the add-on in. Without it, a new add-on goes into its default namespace."),
    configuration: z.record(z.string(), z.json()).optional().describe("The add-on's configuration values."),
    role: z
      .union([z.boolean(), addonRole])
      .optional()
      .describe(
        "Creates an IAM role for the add-on, which it assumes through Pod Identity. Add-ons that are known to need a role get one unless this is `false`.",
      ),
    serviceAccountRoleArn: roleArnOrToken
      .optional()
      .describe("An existing IAM role that the add-on assumes through IRSA. ekstack then creates no role."),
    podIdentityRoles: z
      .record(z.string().min(1), roleArnOrToken)
      .optional()
      .describe(
        "Existing IAM roles that the add-on assumes through Pod Identity, by service account. ekstack then creates no role.",
      ),
    tags: tags.optional().describe("AWS tags for the add-on. They override top-level `tags` with the same key."),
  })
  .refine((given) => !(given.role && given.podIdentityRoles), "either role or podIdentityRoles");

export const addons = z.record(
  patternSchema(/^[a-z\d][\w-]{0,99}$/i, "an add-on name such as metrics-server"),
  // `metrics-server:` with nothing after it is how people write "with the defaults".
  z.preprocess((value) => (value === true ? {} : (value ?? {})), z.union([z.literal(false), addon])),
);

export type ServiceAccountSettings = z.output<typeof serviceAccount>;
export type AddonSettings = z.output<typeof addon>;

/** Validates the options that an app passes to `addServiceAccount`, and fills in their defaults. */
export function parseServiceAccountOptions(key: string, options: object): ServiceAccountSettings {
  const { value, problems } = parseWithSchema(serviceAccounts, { [key]: options });
  const account = value?.[key];
  if (account) return account;
  const [{ message, fix } = { message: "", fix: "" }] = problems;
  throw new Failure(`addServiceAccount("${key}"): ${message}`, fix);
}
