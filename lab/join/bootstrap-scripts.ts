// Parses user data that joins a node with a script (Windows and Ubuntu). The lab runs no script: it reads the arguments
// that are passed to AWS's bootstrap script.
import type { Cluster } from "@aws-sdk/client-eks";
import PostalMime from "postal-mime";

/** The arguments of a call to the bootstrap script. */
export interface BootstrapScriptCall {
  name?: string;
  endpoint?: string;
  certificateAuthority?: string;
  dnsAddress?: string;
  flags: string[];
}

const splitShellWords = (line: string): string[] =>
  (line.match(/(?:"[^"]*"|'[^']*'|[^\s"'])+/g) ?? []).map((word) => word.replace(/["']/g, ""));

function parseScriptArguments(name: string | undefined, words: string[], optionNames: string[]): BootstrapScriptCall {
  const [endpoint, certificateAuthority, dnsAddress, flags = ""] = optionNames.map((key) => {
    const index = words.findIndex((word) => word.toLowerCase() === key.toLowerCase());
    return index < 0 ? undefined : words[index + 1];
  });
  return { name, endpoint, certificateAuthority, dnsAddress, flags: flags.split(/\s+/) };
}

export function parsePowerShellBootstrap(userData: string): BootstrapScriptCall {
  const scripts = [...userData.matchAll(/<powershell>([^]*?)<\/powershell>/gi)].map(([, script]) => script);
  const words = splitShellWords(/^[^#\n]*-EKSClusterName.*/im.exec(scripts.join("\n"))?.[0] ?? "");
  if (words.length === 0) throw new Error("no <powershell> block calls Start-EKSBootstrap.ps1");
  const optionNames = ["-APIServerEndpoint", "-Base64ClusterCA", "-DNSClusterIP", "-KubeletExtraArgs"];
  return parseScriptArguments(
    words[words.findIndex((word) => /^-EKSClusterName$/i.test(word)) + 1],
    words,
    optionNames,
  );
}

/** Parses the call to /etc/eks/bootstrap.sh. Variables that the script sets to literal text are substituted. */
export async function parseShellBootstrap(userData: string, isMultipart: boolean): Promise<BootstrapScriptCall> {
  const parts = isMultipart ? (await PostalMime.parse(userData, { attachmentEncoding: "utf8" })).attachments : [];
  const scripts = isMultipart ? parts.map(({ content }) => content as string) : [userData];
  const script =
    scripts.find((each) => each.startsWith("#!") && each.includes("/etc/eks/bootstrap.sh"))?.replaceAll("\\\n", " ") ??
    "";
  const line = /^[^#\n]*\/etc\/eks\/bootstrap\.sh(.*)/m.exec(script)?.[1];
  if (line === undefined) throw new Error("no script calls /etc/eks/bootstrap.sh");
  const variables = new Map(
    [...script.matchAll(/^(?:export )?(\w+)=(.*)/gm)].map(([, name, value = ""]) => [name, splitShellWords(value)[0]]),
  );
  const words = splitShellWords(line.replace(/\$\{?(\w+)\}?/g, (_, name: string) => variables.get(name) ?? ""));
  return parseScriptArguments(words[0], words, [
    "--apiserver-endpoint",
    "--b64-cluster-ca",
    "--dns-cluster-ip",
    "--kubelet-extra-args",
  ]);
}

/** Fills in the endpoint and CA from the cluster, as both bootstrap scripts do when either argument is missing. */
export function withClusterDefaults(
  call: BootstrapScriptCall,
  { name, endpoint, certificateAuthority }: Cluster,
): BootstrapScriptCall {
  if (call.name !== name || (call.endpoint && call.certificateAuthority)) return call;
  return { ...call, endpoint, certificateAuthority: certificateAuthority?.data };
}
