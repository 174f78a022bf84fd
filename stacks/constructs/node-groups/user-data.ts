import { dump as toYaml } from "js-yaml";
import { parse as parseToml, stringify as toToml } from "smol-toml";
import { hasToken, unescapeTokenMarkers, withoutTokens } from "../../../src/data/tokens";
import { isRecord } from "../../../src/data/values";
import { Failure } from "../../../src/diagnostics/failure";
import { shortHash } from "../../../src/eks/names";
import { BOTTLEROCKET_LOCAL_NVME } from "../../../src/eks/node-groups";
import type { NodeGroup } from "../../../src/eks/resolve-node-group";
import { type Expr, tf } from "../../hcl/expression";
import type { ClusterBlock } from "../cluster";
import {
  bootstrapScript,
  type ClusterJoinDetails,
  kubeletFlags,
  windowsUserData,
  kubeletLabelsAndTaints,
} from "./bootstrap-scripts";

/** The group's user data as plain text, or nothing if it needs none. */
export function userDataOf(group: NodeGroup, cluster: ClusterBlock): Expr | undefined {
  const network = tf`${cluster}.kubernetes_network_config[0]`;
  const serviceCidr = tf`coalesce(${network}.service_ipv6_cidr, ${network}.service_ipv4_cidr)`;
  const values: Record<keyof ClusterJoinDetails, Expr> = {
    name: tf`${cluster}.name`,
    endpoint: tf`${cluster}.endpoint`,
    certificate: tf`${cluster}.certificate_authority[0].data`,
    serviceCidr,
    dnsAddress: tf`cidrhost(${serviceCidr}, 10)`,
  };
  // The document is written with a placeholder for each value. The placeholders contain a hash of the user's text, so
  // they cannot occur in that text.
  const delimiter = `ekstack-${shortHash(withoutTokens((group.userData ?? "") + (group.bootstrapCommand ?? "")))}`;
  const placeholders = Object.fromEntries(
    Object.keys(values).map((key) => [key, `@${delimiter}@${key}@${delimiter}@`]),
  ) as ClusterJoinDetails;
  // EKS adds its own bootstrap data only to a managed group on AWS's image.
  const joinDetails = group.type === "selfManaged" || group.ami ? placeholders : undefined;

  const document = { al2023: al2023UserData, bottlerocket: bottlerocketUserData, windows: windowsUserData }[group.os](
    group,
    joinDetails,
    delimiter,
  );
  if (!document) return undefined;
  const pieces = document
    .split(`@${delimiter}@`)
    .map((piece, index) => (index % 2 ? values[piece as keyof ClusterJoinDetails] : piece));
  return tf`join("", ${pieces})`;
}

function al2023UserData(
  group: NodeGroup,
  joinDetails: ClusterJoinDetails | undefined,
  boundary: string,
): string | undefined {
  const flags = kubeletFlags(group);
  const config = { ...group.kubelet, ...(group.maxPods && { maxPods: group.maxPods }) };
  const kubelet = { ...(Object.keys(config).length && { config }), ...(flags.length && { flags }) };
  const spec = {
    ...(joinDetails && {
      cluster: {
        name: joinDetails.name,
        apiServerEndpoint: joinDetails.endpoint,
        certificateAuthority: joinDetails.certificate,
        cidr: joinDetails.serviceCidr,
      },
    }),
    ...(Object.keys(kubelet).length && { kubelet }),
    ...(group.localNvme && { instance: { localStorage: { strategy: "RAID0" } } }),
  };

  const parts: string[] = [];
  if (Object.keys(spec).length && !group.bootstrapCommand) {
    // Quoted throughout: nodeadm reads YAML 1.1, and a cluster may be named 123 or "on".
    const yamlOptions = { forceQuotes: true, quotingType: '"', lineWidth: -1, noRefs: true, sortKeys: true } as const;
    const nodeConfig = { apiVersion: "node.eks.aws/v1alpha1", kind: "NodeConfig", spec };
    parts.push(mimePart("application/node.eks.aws", toYaml(nodeConfig, yamlOptions)));
  }
  if (group.userData?.startsWith("#cloud-config")) parts.push(mimePart("text/cloud-config", group.userData));
  else if (group.userData?.trim()) {
    // cloud-init executes the file, which fails without an interpreter line.
    const script = group.userData.startsWith("#!") ? group.userData : `#!/bin/bash\n${group.userData}`;
    parts.push(mimePart("text/x-shellscript", script, /[^\t\n -~]/.test(unescapeTokenMarkers(script))));
  }
  if (joinDetails && group.bootstrapCommand)
    parts.push(mimePart("text/x-shellscript", bootstrapScript(group, joinDetails)));
  if (parts.length === 0) return undefined;
  const mimeHeader = `MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary="${boundary}"\n`;
  return `${[mimeHeader, ...parts].join(`\n--${boundary}\n`)}\n--${boundary}--\n`;
}

/**
 * Returns one MIME part. A script that is not ASCII must be encoded to arrive intact, because Terraform normalizes
 * Unicode and MIME is 7-bit.
 */
function mimePart(type: string, body: string, mustEncode = false): string {
  if (!mustEncode) return `Content-Type: ${type}\n\n${body}`;
  if (hasToken(body))
    throw new Failure("User data with a token in it must be ASCII.", "remove the non-ASCII characters.");
  const encoded = Buffer.from(unescapeTokenMarkers(body)).toString("base64").replace(/.{76}/g, "$&\n");
  return `Content-Type: ${type}; charset="utf-8"\nContent-Transfer-Encoding: base64\n\n${encoded}`;
}

function bottlerocketUserData(group: NodeGroup, joinDetails: ClusterJoinDetails | undefined): string | undefined {
  const { labels, taints } = kubeletLabelsAndTaints(group);
  const taintsByKey: Record<string, string[]> = {};
  for (const { key, value = "", effect } of taints) (taintsByKey[key] ??= []).push(`${value}:${effect}`);
  const kubernetes = {
    ...(joinDetails && {
      "cluster-name": joinDetails.name,
      "api-server": joinDetails.endpoint,
      "cluster-certificate": joinDetails.certificate,
      "cluster-dns-ip": joinDetails.dnsAddress,
    }),
    ...(group.maxPods && { "max-pods": group.maxPods }),
    ...(Object.keys(labels).length && { "node-labels": labels }),
    ...(taints.length && { "node-taints": taintsByKey }),
  };
  const settings = {
    ...(Object.keys(kubernetes).length && { kubernetes }),
    // Bottlerocket has no sshd of its own.
    ...(group.ssh && { "host-containers": { admin: { enabled: true } } }),
    ...(group.localNvme && { "bootstrap-commands": BOTTLEROCKET_LOCAL_NVME }),
  };
  if (Object.keys(settings).length === 0) return group.userData;
  // TOML lets no table be opened twice, so the two sets of settings are merged as data.
  return `${toToml(deepMerge(parseToml(group.userData ?? ""), { settings }))}\n`;
}

function deepMerge(base: unknown, overrides: unknown): unknown {
  if (!isRecord(base) || !isRecord(overrides)) return overrides;
  return {
    ...base,
    ...Object.fromEntries(Object.keys(overrides).map((key) => [key, deepMerge(base[key], overrides[key])])),
  };
}
