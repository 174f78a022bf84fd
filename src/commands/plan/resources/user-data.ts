// Reads back the settings of a node group that the stack wrote into its user data.
import { isDeepStrictEqual } from "node:util";
import { omitBy } from "es-toolkit/object/omitBy";
import { load } from "js-yaml";
import { parse as parseToml, stringify as toToml, TomlError } from "smol-toml";
import { valueAt } from "../../../data/values";
import { formatCount } from "../../../diagnostics/wording";
import type { Taint } from "../../../eks/kubernetes/requirements";
import { shortHash } from "../../../eks/names";
import { BOTTLEROCKET_LOCAL_NVME } from "../../../eks/node-groups";
import { isEmptyValue, UNKNOWN_VALUE } from "../fields";

export interface UserDataSettings {
  labels?: Record<string, string>;
  taints?: Taint[];
  maxPods?: unknown;
  kubelet?: object;
  /** The user's own script or, for Bottlerocket, the user's own settings. */
  userData?: string;
  bootstrapCommand?: string;
  localNvme?: true;
  isWindows?: true;
}

export function parseUserData(base64: unknown): UserDataSettings {
  if (typeof base64 !== "string" || !base64) return {};
  if (base64 === UNKNOWN_VALUE) return { userData: UNKNOWN_VALUE };
  const text = Buffer.from(base64, "base64").toString();
  const boundary = /^Content-Type: multipart\/mixed; boundary="(ekstack-\w+)"$/m.exec(text)?.[1];
  if (boundary) return parseAl2023UserData(text.split(`\n--${boundary}`).slice(1, -1));
  if (text.startsWith("<powershell>\n")) return parseWindowsUserData(text.trim().split("\n").slice(1, -1));
  try {
    return parseBottlerocketUserData(text);
  } catch (error) {
    if (error instanceof TomlError) return { userData: text };
    throw error;
  }
}

function parseAl2023UserData(parts: string[]): UserDataSettings {
  const bodyOf = (part = ""): string => {
    const headers = part.slice(0, part.indexOf("\n\n"));
    const body = part.slice(part.indexOf("\n\n") + 2);
    return headers.endsWith("base64") ? Buffer.from(body, "base64").toString() : body;
  };
  const isNodeConfig = (part: string): boolean => part.startsWith("\nContent-Type: application/node.eks.aws");
  const spec = valueAt(load(bodyOf(parts.find(isNodeConfig))), ["spec"]);
  const { config: { maxPods, ...kubelet } = {}, flags = [] } = (valueAt(spec, ["kubelet"]) ?? {}) as {
    config?: Record<string, unknown>;
    flags?: string[];
  };
  const scripts = parts.filter((part) => !isNodeConfig(part)).map(bodyOf);
  const [bootstrapScript, args, bootstrapCommand] =
    /^.*\nexport KUBELET_EXTRA_ARGS='([^']*)'\n(.*)/s.exec(scripts.at(-1) ?? "") ?? [];
  return {
    maxPods,
    kubelet,
    ...parseKubeletFlags(args?.split(" ") ?? flags),
    userData: scripts.find((script) => script !== bootstrapScript),
    bootstrapCommand,
    localNvme: valueAt(spec, ["instance", "localStorage"]) ? true : undefined,
  };
}

function parseKubeletFlags(flags: string[]): UserDataSettings {
  const flagItems = (flag: string): string[][] =>
    (flags.find((each) => each.startsWith(`--${flag}=`))?.slice(flag.length + 3) ?? "")
      .split(",")
      .flatMap((item) => (item ? [item.split(/[=:]/)] : []));
  const maxPods = Number(flagItems("max-pods")[0]);
  return {
    ...(maxPods && { maxPods }),
    labels: Object.fromEntries(flagItems("node-labels")) as Record<string, string>,
    taints: flagItems("register-with-taints").map(([key = "", value, effect = ""]) => ({ key, value, effect })),
  };
}

function parseWindowsUserData(lines: string[]): UserDataSettings {
  const args = /Start-EKSBootstrap.*-KubeletExtraArgs '([^']*)'/.exec(lines.at(-1) ?? "")?.[1];
  const userLines = lines.at(-1)?.includes("Start-EKSBootstrap") ? lines.slice(0, -1) : lines;
  return { isWindows: true, ...parseKubeletFlags(args?.split(" ") ?? []), userData: userLines.join("\n") };
}

function parseBottlerocketUserData(text: string): UserDataSettings {
  const { settings: { kubernetes = {}, ...settings } = {}, ...topLevelTables } = structuredClone(parseToml(text)) as {
    settings?: { kubernetes?: Record<string, unknown> };
  };
  const {
    "max-pods": maxPods,
    "node-labels": labels,
    "node-taints": taints = {},
    ...otherKubernetesSettings
  } = kubernetes;
  const isClusterJoinKey = (key: string): boolean => /^(cluster-(name|certificate|dns-ip)|api-server)$/.test(key);
  const userKubernetesSettings = Object.fromEntries(
    Object.entries(otherKubernetesSettings).filter(([key]) => !isClusterJoinKey(key)),
  );
  // The `ssh` key of the config turns the admin container on.
  const stackSettings = [{ admin: { enabled: true } }, BOTTLEROCKET_LOCAL_NVME];
  const otherUserSettings = omitBy(settings, (value) => stackSettings.some((each) => isDeepStrictEqual(value, each)));
  const userSettings = {
    ...otherUserSettings,
    ...(!isEmptyValue(userKubernetesSettings) && { kubernetes: userKubernetesSettings }),
  };
  return {
    maxPods,
    localNvme: valueAt(settings, ["bootstrap-commands", "local-nvme"]) ? true : undefined,
    labels: labels as Record<string, string>,
    taints: Object.entries(taints as Record<string, string | string[]>).flatMap(([key, taintValues]) =>
      [taintValues].flat().map((each) => ({ key, value: each.replace(/:.*/, ""), effect: each.replace(/.*:/, "") })),
    ),
    userData: toToml({ ...topLevelTables, ...(!isEmptyValue(userSettings) && { settings: userSettings }) }).trim(),
  };
}

/** Describes the cluster's trust bundle in the user data, which grows and shrinks while EKS rotates its authority. */
export function describeTrustBundle(base64: unknown): string | undefined {
  const decode = (text: unknown): string => Buffer.from(String(text), "base64").toString();
  const [bundle] = new RegExp(`${btoa("-----BEGIN CERT")}[\\w+/=]+`).exec(decode(base64)) ?? [];
  if (!bundle) return undefined;
  const count = decode(bundle).split("-----BEGIN").length - 1;
  return `${formatCount(count, "certificate")} (${shortHash(bundle)})`;
}
