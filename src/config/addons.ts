import { CORE_SCHEMA, load } from "js-yaml";
import { ADDONS, impliedAddons } from "../catalog/addons";
import { awsPolicy } from "../catalog/policies";
import type { Statement } from "./fields";
import type { StackName } from "./names";
import type { Config } from "./resolve";
import type { Addon } from "./workload-identity";

/** An add-on with what the catalog knows of it filled in. */
export interface ResolvedAddon extends Omit<Addon, "role"> {
  name: string;
  isImplied: boolean;
  stack: StackName;
  role?: { serviceAccount?: string; policies: string[]; statements: Statement[] };
}

/** The add-ons of the config, and those that its node groups cannot work without. */
export function addonsOf(config: Config): ResolvedAddon[] {
  const listed = resolved(config, config.addons);
  if (Object.keys(config.nodeGroups).length === 0) return listed;
  const usesPodIdentity =
    listed.some(({ role, podIdentityRoles }) => role ?? podIdentityRoles) ||
    Object.values(config.serviceAccounts).some(({ identity }) => identity === "podIdentity");
  const implied = impliedAddons({ usesPodIdentity });
  return resolved(config, { ...Object.fromEntries(implied.map((name) => [name, {}])), ...config.addons });
}

/** The data in an add-on's configuration values, which EKS takes as JSON or YAML. Nothing if they are neither. */
export function configurationIn(text: string): unknown {
  try {
    return load(text, { schema: CORE_SCHEMA }) ?? {};
  } catch {
    return undefined;
  }
}

function resolved(config: Config, addons: Config["addons"]): ResolvedAddon[] {
  return Object.keys(addons)
    .sort()
    .flatMap((name) => {
      const settings = addons[name];
      if (!settings) return [];
      const { role, ...addon } = settings;
      const facts = ADDONS[name] ?? {};
      const needed = (facts.policies ?? []).map((policy) => awsPolicy(config.partition, policy));
      const given = typeof role === "object" ? role : { policies: needed, statements: [] };
      return {
        ...addon,
        name,
        isImplied: !Object.hasOwn(config.addons, name),
        // A Deployment needs nodes, which may only come with the pools of `kube`.
        stack: facts.daemonSetOnly ? "cluster" : "kube",
        role:
          (role ?? (needed.length > 0 && !addon.serviceAccountRoleArn && !addon.podIdentityRoles))
            ? { serviceAccount: facts.serviceAccount, ...given }
            : undefined,
      };
    });
}
