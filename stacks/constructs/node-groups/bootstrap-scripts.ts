// User data for AMIs that join the cluster through a script: Windows, and Linux without nodeadm.
import { hasToken, unescapeTokenMarkers } from "../../../src/data/tokens";
import type { NodeGroup } from "../../../src/eks/resolve-node-group";

/** The cluster details that a node needs in order to join, when EKS does not supply them. */
export type ClusterJoinDetails = Record<"name" | "endpoint" | "certificate" | "serviceCidr" | "dnsAddress", string>;

/**
 * Returns the labels and taints that the kubelet registers with. A managed group has none here, because EKS sets them,
 * and can change them on running nodes.
 */
export function kubeletLabelsAndTaints({ type, labels, taints }: NodeGroup): Pick<NodeGroup, "labels" | "taints"> {
  const sortedLabels = Object.fromEntries(Object.entries(labels).sort(([a], [b]) => (a < b ? -1 : 1)));
  return type === "selfManaged" ? { labels: sortedLabels, taints } : { labels: {}, taints: [] };
}

/** Returns the values of the kubelet's flags for labels and taints, by flag name. */
function labelAndTaintFlags(group: NodeGroup): Record<"node-labels" | "register-with-taints", string> {
  const { labels, taints } = kubeletLabelsAndTaints(group);
  return {
    "node-labels": Object.entries(labels)
      .map(([key, value]) => `${key}=${value}`)
      .join(","),
    "register-with-taints": taints.map(({ key, value = "", effect }) => `${key}=${value}:${effect}`).join(","),
  };
}

export function kubeletFlags(group: NodeGroup, extraFlags: Record<string, number | undefined> = {}): string[] {
  return Object.entries({ ...labelAndTaintFlags(group), ...extraFlags }).flatMap(([flag, value]) =>
    value ? `--${flag}=${value}` : [],
  );
}

/** Returns a script that runs `bootstrapCommand` with the variables that eksctl provides. No value can hold a quote. */
export function bootstrapScript(group: NodeGroup, joinDetails: ClusterJoinDetails): string {
  const flags = labelAndTaintFlags(group);
  const variables = {
    CLUSTER_NAME: joinDetails.name,
    API_SERVER_URL: joinDetails.endpoint,
    B64_CLUSTER_CA: joinDetails.certificate,
    SERVICE_CIDR: joinDetails.serviceCidr,
    CLUSTER_DNS: joinDetails.dnsAddress,
    NODE_LABELS: flags["node-labels"],
    NODE_TAINTS: flags["register-with-taints"],
    KUBELET_EXTRA_ARGS: kubeletFlags(group, { "max-pods": group.maxPods }).join(" "),
  };
  const exports = Object.entries(variables).map(([name, value]) => `export ${name}='${value}'`);
  return ["#!/bin/bash", ...exports, group.bootstrapCommand].join("\n");
}

/** Returns the user's PowerShell script, followed by the bootstrap command unless EKS adds that itself. */
export function windowsUserData(group: NodeGroup, joinDetails: ClusterJoinDetails | undefined): string | undefined {
  const parameters = joinDetails && {
    EKSClusterName: joinDetails.name,
    APIServerEndpoint: joinDetails.endpoint,
    Base64ClusterCA: joinDetails.certificate,
    ServiceCIDR: joinDetails.serviceCidr,
    DNSClusterIP: joinDetails.dnsAddress,
    KubeletExtraArgs: kubeletFlags(group, { "max-pods": group.maxPods }).join(" "),
  };
  const bootstrapArguments = Object.entries(parameters ?? {}).flatMap(([name, value]) =>
    value ? `-${name} '${value}'` : [],
  );
  const joinCommand =
    parameters && `& "$env:ProgramFiles\\Amazon\\EKS\\Start-EKSBootstrap.ps1" ${bootstrapArguments.join(" ")} *>&1`;
  const lines = [group.userData?.trim() && asAsciiPowerShell(group.userData.trim()), joinCommand].filter(Boolean);
  return lines.length ? `<powershell>\n${lines.join("\n")}\n</powershell>\n` : undefined;
}

/** Encodes a script that is not ASCII. Terraform would normalize Unicode, and Windows reads it in its own code page. */
function asAsciiPowerShell(script: string): string {
  if (hasToken(script) || !/[^\t\r\n -~]/.test(unescapeTokenMarkers(script))) return script;
  const encoded = Buffer.from(unescapeTokenMarkers(script)).toString("base64");
  return `Invoke-Expression ([Text.Encoding]::UTF8.GetString([Convert]::FromBase64String('${encoded}')))`;
}
