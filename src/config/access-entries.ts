import type { KeyPath } from "../data/values";
import type { AccessEntry } from "./access";
import type { Config } from "./resolve";

/** Returns the access entries that the config names: those under `access`, and the Terraform Cloud run roles. */
export function accessEntriesOf(config: Config): (AccessEntry & { path: KeyPath })[] {
  const listed = config.access.map((entry, index) => ({ ...entry, path: ["access", index] }));
  if (config.state.backend !== "cloud") return listed;
  const { planRole, applyRole } = config.state;
  const runRole = (key: string, principal: string | undefined, policy: string): typeof listed =>
    principal ? [{ principal, policy, policies: [], groups: [], path: ["state", key] }] : [];
  return [
    ...listed,
    ...runRole("applyRole", applyRole, "cluster-admin"),
    // Planning a manifest lists every CRD, which `view` does not allow.
    ...(planRole === applyRole ? [] : runRole("planRole", planRole, "admin-view")),
  ];
}
