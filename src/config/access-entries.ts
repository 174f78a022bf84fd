import type { KeyPath } from "../data/values";
import type { AccessEntry } from "./access";
import type { Config } from "./resolve";

/** Returns the access entries that the config names: those under `access`, and the Terraform Cloud run roles. */
export function accessEntriesOf(config: Config): (AccessEntry & { path: KeyPath })[] {
  const configuredEntries = config.access.map((entry, index) => ({ ...entry, path: ["access", index] }));
  if (config.state.backend !== "cloud") return configuredEntries;
  const { planRole, applyRole } = config.state;
  const runRoleEntries = (key: string, principal: string | undefined, policy: string): typeof configuredEntries =>
    principal ? [{ principal, policy, policies: [], groups: [], path: ["state", key] }] : [];
  return [
    ...configuredEntries,
    ...runRoleEntries("applyRole", applyRole, "cluster-admin"),
    // Planning a manifest lists every CRD, which `view` does not allow.
    ...(planRole === applyRole ? [] : runRoleEntries("planRole", planRole, "admin-view")),
  ];
}
