import { gunzipSync } from "node:zlib";
import type { Cluster } from "@aws-sdk/client-eks";
import PostalMime from "postal-mime";
import { parse as parseToml } from "smol-toml";
import { parse as parseYaml } from "yaml";
import * as z from "zod";
import type { Taint } from "../../src/eks/kubernetes/requirements";
import type { NodeImage } from "../aws/images";
import {
  withClusterDefaults,
  parsePowerShellBootstrap,
  parseShellBootstrap,
  type BootstrapScriptCall,
} from "./bootstrap-scripts";

export const NODE_CONFIG_MIME_TYPE = "application/node.eks.aws";

/** The kubelet settings that an instance's user data specifies. */
export interface BootstrapSettings {
  name?: string;
  endpoint?: string;
  certificateAuthority?: string;
  serviceCidr?: string;
  dnsAddresses: string[];
  maxPods?: number;
  /** Whether the kubelet's data is stored on instance store volumes. */
  usesLocalDisks?: boolean;
  labels: Record<string, string>;
  taints: Taint[];
}

const optionalString = z.string().optional();
const NodeConfig = z.object({
  apiVersion: z.literal("node.eks.aws/v1alpha1"),
  kind: z.literal("NodeConfig"),
  spec: z.object({
    cluster: z
      .object({
        name: optionalString,
        apiServerEndpoint: optionalString,
        certificateAuthority: optionalString,
        cidr: optionalString,
      })
      .prefault({}),
    instance: z
      .object({ localStorage: z.object({ strategy: z.enum(["RAID0", "RAID10", "Mount"]) }).optional() })
      .optional(),
    kubelet: z
      .object({
        flags: z.array(z.string()).default([]),
        config: z
          .object({
            maxPods: z.int().optional(),
            clusterDNS: z.array(z.string()).optional(),
            registerWithTaints: z
              .array(z.object({ key: z.string(), value: optionalString, effect: z.string() }))
              .optional(),
          })
          .prefault({}),
      })
      .prefault({}),
  }),
});

const oneOrMany = z.union([z.string().transform((one) => [one]), z.array(z.string())]);
const BottlerocketSettings = z.object({
  settings: z
    .object({
      kubernetes: z
        .object({
          "cluster-name": optionalString,
          "api-server": optionalString,
          "cluster-certificate": optionalString,
          "cluster-dns-ip": oneOrMany.default([]),
          "max-pods": z.int().optional(),
          "node-labels": z.record(z.string(), z.string()).default({}),
          "node-taints": z.record(z.string(), oneOrMany).default({}),
        })
        .prefault({}),
    })
    .prefault({}),
});

export function decodeUserData(base64 = ""): string {
  const bytes = Buffer.from(base64, "base64");
  return (bytes[0] === 0x1f && bytes[1] === 0x8b ? gunzipSync(bytes) : bytes).toString();
}

/** The boundary of a MIME multipart document. Undefined for any other text. */
export function mimeBoundaryOf(userData: string): string | undefined {
  const [headers = ""] = userData.split(/\r?\n\r?\n/);
  if (!/^[\w-]+:/.test(headers)) return undefined;
  const [, quotedBoundary, unquotedBoundary] =
    /^content-type:\s*multipart\/[^]*?boundary=(?:"([^"]+)"|([^\s;]+))/im.exec(headers) ?? [];
  return quotedBoundary ?? unquotedBoundary;
}

/** Parses a taint written as `key=value:Effect`. The value is optional. */
function parseTaint(text: string): Taint {
  const [pair = "", effect = ""] = text.split(":");
  const [key = "", value] = pair.split("=");
  return { key, value: value || undefined, effect };
}

function applyKubeletFlag(bootstrap: BootstrapSettings, flag: string): void {
  const [, name, value = ""] = /^(--[\w-]+)="?(.*?)"?$/.exec(flag) ?? [];
  const items = value.split(",").filter(Boolean);
  if (name === "--max-pods") bootstrap.maxPods = Number(value);
  // When repeated, --node-labels adds to its earlier values, and --register-with-taints replaces them.
  if (name === "--node-labels")
    Object.assign(bootstrap.labels, Object.fromEntries(items.map((each) => each.split("="))));
  if (name === "--register-with-taints") bootstrap.taints = items.map(parseTaint);
}

/** nodeadm takes a bare NodeConfig, or merges those of a multipart document in their order. */
async function parseNodeConfigs(userData: string): Promise<BootstrapSettings> {
  const documents = mimeBoundaryOf(userData)
    ? (await PostalMime.parse(userData, { attachmentEncoding: "utf8" })).attachments
        .filter(({ mimeType }) => mimeType === NODE_CONFIG_MIME_TYPE)
        .map(({ content }) => content as string)
    : [userData].filter((whole) => /^\W*apiVersion\W+node\.eks\.aws/m.test(whole));
  if (documents.length === 0) throw new Error(`it has no part of type ${NODE_CONFIG_MIME_TYPE}`);
  const specs = documents.map((document) => NodeConfig.parse(parseYaml(document)).spec);
  const cluster = specs.reduce<(typeof specs)[number]["cluster"]>((all, spec) => ({ ...all, ...spec.cluster }), {});
  const config = specs.map(({ kubelet }) => kubelet.config).reduce((all, each) => ({ ...all, ...each }));
  const bootstrap: BootstrapSettings = {
    name: cluster.name,
    endpoint: cluster.apiServerEndpoint,
    certificateAuthority: cluster.certificateAuthority,
    serviceCidr: cluster.cidr,
    dnsAddresses: config.clusterDNS ?? [],
    maxPods: config.maxPods,
    usesLocalDisks: specs.some(({ instance }) => instance?.localStorage?.strategy === "RAID0"),
    labels: {},
    taints: config.registerWithTaints ?? [],
  };
  for (const flag of specs.flatMap(({ kubelet }) => kubelet.flags.flatMap((each) => each.split(/\s+/)))) {
    applyKubeletFlag(bootstrap, flag);
  }
  return bootstrap;
}

function parseBottlerocketSettings(userData: string): BootstrapSettings {
  const { kubernetes } = BottlerocketSettings.parse(parseToml(userData)).settings;
  return {
    name: kubernetes["cluster-name"],
    endpoint: kubernetes["api-server"],
    certificateAuthority: kubernetes["cluster-certificate"],
    dnsAddresses: kubernetes["cluster-dns-ip"],
    maxPods: kubernetes["max-pods"],
    usesLocalDisks: /"ephemeral-storage",\s*"bind"[^\]]*\/var\/lib\/kubelet/.test(userData),
    labels: kubernetes["node-labels"],
    taints: Object.entries(kubernetes["node-taints"]).flatMap(([key, all]) =>
      all.map((rest) => parseTaint(`${key}=${rest}`)),
    ),
  };
}

function settingsOfScriptCall({ dnsAddress, flags, ...cluster }: BootstrapScriptCall): BootstrapSettings {
  const bootstrap: BootstrapSettings = {
    ...cluster,
    dnsAddresses: dnsAddress ? [dnsAddress] : [],
    labels: {},
    taints: [],
  };
  for (const flag of flags) applyKubeletFlag(bootstrap, flag);
  return bootstrap;
}

const USER_DATA_FORMATS = {
  al2023: "a NodeConfig for AL2023",
  bottlerocket: "TOML for Bottlerocket",
  windows: "PowerShell for Windows",
  ubuntu: "a script for Ubuntu",
};

/** Parses user data as an AMI of this family would. Returns the settings, or a string that explains why it cannot. */
export async function parseBootstrapSettings(
  family: NodeImage["family"],
  userData: string,
  cluster: Cluster = {},
): Promise<BootstrapSettings | string> {
  try {
    if (family === "al2023") return await parseNodeConfigs(userData);
    if (family === "bottlerocket") return parseBottlerocketSettings(userData);
    const call =
      family === "windows"
        ? parsePowerShellBootstrap(userData)
        : await parseShellBootstrap(userData, !!mimeBoundaryOf(userData));
    return settingsOfScriptCall(withClusterDefaults(call, cluster));
  } catch (error) {
    const [issue] = error instanceof z.ZodError ? error.issues : [];
    const reason = issue ? `${issue.path.join(".")}: ${issue.message}` : (error as Error).message.split("\n")[0];
    return `its user data is not ${USER_DATA_FORMATS[family]}: ${reason}`;
  }
}
