import { gunzipSync } from "node:zlib";
import type { Cluster } from "@aws-sdk/client-eks";
import PostalMime from "postal-mime";
import { parse as parseToml } from "smol-toml";
import { parse as parseYaml } from "yaml";
import { valueAt } from "../../data/values";
import type { RootCause } from "./diagnosis";

const USER_DATA_FIX =
  "correct the launch template's user data, and replace the instances. A deploy does both for a group of the config.";

/** A setting that a node needs: its key in the user data, its actual value, and its expected value. */
type Setting = [key: string, given: unknown, right: string | undefined];

async function nodeConfigSettings(text: string, cluster: Cluster): Promise<Setting[] | undefined> {
  const { attachments } = await PostalMime.parse(text, { attachmentEncoding: "utf8" });
  const parts = attachments.filter(({ mimeType }) => mimeType === "application/node.eks.aws");
  const isPlainNodeConfig =
    /^\W*apiVersion\W+node\.eks\.aws/m.test(text) && !/^content-type:/im.test(text) && !text.startsWith("#!");
  const documents = isPlainNodeConfig ? [text] : parts.map(({ content }) => content as string);
  if (documents.length === 0) return undefined;
  // nodeadm merges the documents, and later ones take precedence.
  const settings = documents.map((each) => valueAt(parseYaml(each), ["spec", "cluster"])).reverse();
  const { serviceIpv4Cidr, serviceIpv6Cidr } = cluster.kubernetesNetworkConfig ?? {};
  return Object.entries({
    name: cluster.name,
    apiServerEndpoint: cluster.endpoint,
    certificateAuthority: cluster.certificateAuthority?.data,
    cidr: serviceIpv6Cidr ?? serviceIpv4Cidr,
  }).map(([key, expectedValue]) => [
    `spec.cluster.${key}`,
    settings.map((each) => valueAt(each, [key])).find(Boolean),
    expectedValue,
  ]);
}

function bottlerocketSettings(text: string, cluster: Cluster): Setting[] {
  const settings = valueAt(parseToml(text), ["settings", "kubernetes"]);
  return Object.entries({
    "cluster-name": cluster.name,
    "api-server": cluster.endpoint,
    "cluster-certificate": cluster.certificateAuthority?.data,
  }).map(([key, expectedValue]) => [`settings.kubernetes.${key}`, valueAt(settings, [key]), expectedValue]);
}

/**
 * Checks that the user data points a node at this cluster. Missing settings are accepted for a custom AMI, which may
 * have them built in.
 */
export async function checkUserData(
  base64: string,
  imageName: string,
  cluster: Cluster,
): Promise<RootCause | undefined> {
  const userDataCause = (why: string): RootCause => ({
    rule: "user-data",
    why: `the user data ${why}`,
    fix: USER_DATA_FIX,
  });
  const isBottlerocket = imageName.startsWith("bottlerocket-");
  let text;
  let settings;
  try {
    const bytes = Buffer.from(base64, "base64");
    text = (bytes.readUInt8(0) === 0x1f ? gunzipSync(bytes) : bytes).toString();
    const isToml = isBottlerocket || /^\[settings\b/m.test(text);
    settings = isToml ? bottlerocketSettings(text, cluster) : await nodeConfigSettings(text, cluster);
  } catch (error) {
    // Only the first line: the rest quotes the user data, which may hold secrets.
    if (base64) return userDataCause(`cannot be parsed: ${(error as Error).message.split("\n")[0]?.replace(/:$/, "")}`);
  }
  if (!settings) {
    if (isBottlerocket) return userDataCause("is empty");
    if (!imageName.startsWith("amazon-eks-node-al2023") || text?.includes("nodeadm")) return undefined;
    const bootstrapScriptNote = text?.includes("bootstrap.sh")
      ? " It calls bootstrap.sh, which AL2023 does not have."
      : "";
    return userDataCause(`has no NodeConfig, which AL2023 needs in order to find the cluster.${bootstrapScriptNote}`);
  }

  const normalize = (value: unknown): string =>
    String(value)
      .replace(/\s|\/$/g, "")
      .toLowerCase();
  const [key, actualValue, expectedValue] =
    settings.find((each) => each[2] && normalize(each[1]) !== normalize(each[2])) ?? [];
  if (!key) return undefined;
  if (actualValue === undefined) return userDataCause(`lacks ${key}`);
  if (/certificate/.test(key)) return userDataCause(`has another cluster's ${key}, or one from before a rotation`);
  return userDataCause(`has ${key} ${JSON.stringify(actualValue)}, but this cluster's is "${expectedValue}"`);
}
