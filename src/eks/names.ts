// These names are in users' accounts and state. Changing how one is built replaces what it names.
import { hash } from "node:crypto";

export type StackName = "cluster" | "kube";
export const STACK_NAMES: readonly StackName[] = ["cluster", "kube"];

/** The name and region, which together identify a cluster within an AWS account. */
export interface ClusterId {
  /** The cluster's name. */
  readonly name: string;
  /** Its region, which must be that of the stack's AWS provider. */
  readonly region: string;
}

export function shortHash(text: string): string {
  return hash("sha256", text).slice(0, 8);
}

export function clusterKey({ name, region }: ClusterId): string {
  return `${name}-${region}`;
}

/** `<name>-<region>-<purpose>`, cut to `limit` without losing its uniqueness. */
export function accountWideName(cluster: ClusterId, purpose: string, limit = 64): string {
  const name = `${clusterKey(cluster)}-${purpose}`;
  return name.length <= limit ? name : `${name.slice(0, limit - 9)}-${shortHash(name)}`;
}

export function defaultRoleNames(cluster: ClusterId): { cluster: string; builtInNodes: string; nodes: string } {
  return {
    cluster: accountWideName(cluster, "cluster"),
    builtInNodes: accountWideName(cluster, "builtin-nodes"),
    nodes: accountWideName(cluster, "nodes"),
  };
}

/** `key` is `NAMESPACE/NAME`. */
export function serviceAccountRoleName(cluster: ClusterId, key: string): string {
  return accountWideName(cluster, `pod-${key.replace("/", "_")}`);
}

/**
 * A role can have only one access entry, whose type is either Linux or Windows. So a group that switches between the
 * two gets a different role name.
 */
export function nodeGroupRoleName(cluster: ClusterId, group: string, os?: string): string {
  return accountWideName(cluster, `${os === "windows" ? os : "group"}-${group}`);
}

export function addonRoleName(cluster: ClusterId, addon: string): string {
  return accountWideName(cluster, `addon-${addon}`);
}

/**
 * The description of the built-in pools' node role, by which commands recognize it. EKS creates this role's access
 * entry, and may leave it behind when the pools are turned off.
 */
export const BUILT_IN_ROLE_DESCRIPTION = "Nodes of the built-in Auto Mode pools";

/** The pattern of what the AWS provider appends to a `name_prefix`: a timestamp and a counter. */
export const GENERATED_NAME_SUFFIX = "[0-9]{18}[0-9a-f]{8}$";
