import { CORE_SCHEMA, load } from "js-yaml";
import { KNOWN_ADDONS } from "./addons";
import type { StackName } from "./names";
import { awsManagedPolicyArn, type IamPermissions } from "./policies";
import { stringifyCniValues } from "./vpc-cni";

export interface AddonRoleOptions extends IamPermissions {
  /** @default known for AWS's own add-ons */
  readonly serviceAccount?: string;
}

/** One EKS add-on. */
export interface AddonOptions {
  /** @default EKS's default for the cluster's version */
  readonly version?: string;
  /** @default the add-on's own */
  readonly namespace?: string;
  /** Its configuration values. @default none */
  readonly configuration?: Record<string, unknown>;
  /**
   * Creates an IAM role for the add-on, assumed through Pod Identity.
   * @default one if the add-on is known to need it
   */
  readonly role?: boolean | AddonRoleOptions;
  /** An existing IAM role that the add-on assumes through IRSA. @default none */
  readonly serviceAccountRoleArn?: string;
  /** Existing IAM roles that the add-on assumes through Pod Identity, by service account. @default none */
  readonly podIdentityRoles?: Record<string, string>;
  /** @default none */
  readonly tags?: Record<string, string>;
}

/** An add-on's options, completed with the defaults from `KNOWN_ADDONS`. */
export interface ResolvedAddon extends Omit<AddonOptions, "role"> {
  name: string;
  /** Node groups need it, and the user did not list it. */
  isImplied: boolean;
  stack: StackName;
  role?: AddonRoleOptions & Required<IamPermissions>;
}

export function resolveAddon(name: string, options: AddonOptions, partition: string, isImplied = false): ResolvedAddon {
  const { role, ...addon } = options;
  const knownAddon = KNOWN_ADDONS[name] ?? {};
  const requiredPolicies = (knownAddon.policies ?? []).map((policy) => awsManagedPolicyArn(partition, policy));
  const roleOptions = typeof role === "object" ? role : { policies: requiredPolicies };
  return {
    ...addon,
    ...(name === "vpc-cni" && addon.configuration && { configuration: stringifyCniValues(addon.configuration) }),
    name,
    isImplied,
    // A Deployment needs nodes, and there may be none until the `kube` stack has created its NodePools.
    stack: knownAddon.daemonSetOnly ? "cluster" : "kube",
    role:
      (role ?? (requiredPolicies.length > 0 && !addon.serviceAccountRoleArn && !addon.podIdentityRoles))
        ? { serviceAccount: knownAddon.serviceAccount, policies: [], statements: [], ...roleOptions }
        : undefined,
  };
}

/**
 * Parses an add-on's configuration values, which EKS accepts as JSON or YAML. Returns undefined if they are neither.
 */
export function parseAddonConfiguration(text: string): unknown {
  try {
    return load(text, { schema: CORE_SCHEMA }) ?? {};
  } catch {
    return undefined;
  }
}
