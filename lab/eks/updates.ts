import { randomUUID } from "node:crypto";
import type { Cluster, Update, UpdateParam } from "@aws-sdk/client-eks";
import type { Clock } from "../clock";

/** The minimum duration of an update. As on EKS, a client that does not wait for one has its next update refused. */
export const MIN_UPDATE_MS = 500;

/** Returns the DescribeUpdate response for an update that has just begun. */
export function newUpdate(type: Update["type"], params: UpdateParam[], clock: Clock): Update {
  return { id: randomUUID(), type, status: "InProgress", params, createdAt: clock.now(), errors: [] };
}

/** Returns the `params` of a cluster update. It includes only the ones that appear in recorded EKS responses. */
export function updateParamsOf(
  type: string,
  { version, encryptionConfig, resourcesVpcConfig }: Partial<Cluster>,
): UpdateParam[] {
  if (version) return [{ type: "Version", value: version }];
  if (encryptionConfig) return [{ type: "EncryptionConfig", value: JSON.stringify(encryptionConfig) }];
  if (type !== "EndpointAccessUpdate") return [];
  return [
    { type: "EndpointPublicAccess", value: String(resourcesVpcConfig?.endpointPublicAccess) },
    { type: "EndpointPrivateAccess", value: String(resourcesVpcConfig?.endpointPrivateAccess) },
  ];
}
