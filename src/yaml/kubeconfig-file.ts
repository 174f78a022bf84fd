import { existsSync, mkdirSync, readFileSync, realpathSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { type Document, isMap, isSeq, parseDocument, type YAMLMap, type YAMLSeq } from "yaml";
import { Failure } from "../diagnostics/failure";

export interface ClusterAddress {
  name: string;
  region: string;
  arn: string;
  endpoint: string;
  /** Base64, as DescribeCluster gives it. */
  certificateAuthority: string;
  /** The AWS profile that tokens come from. Without one, kubectl's environment decides. */
  profile?: string;
  /** A role to assume for each token. */
  roleArn?: string;
}

const SECTIONS = ["clusters", "contexts", "users"] as const;
type Section = (typeof SECTIONS)[number];

function parseKubeconfig(text: string): Document {
  const document: Document = parseDocument(text);
  const [error] = document.errors;
  if (error) throw new Error(`it is not valid YAML: ${error.message.split("\n")[0]?.replace(/:$/, "")}`);
  if (document.toJS() === null) document.contents = document.createNode({ apiVersion: "v1", kind: "Config" });
  if (!isMap(document.contents)) throw new Error("it is not a kubeconfig");
  return document;
}

function entriesOf(document: Document, section: Section): YAMLSeq {
  // kubectl writes `clusters: null` once the last one has been removed.
  if (document.get(section) === undefined || document.get(section) === null)
    document.set(section, document.createNode([]));
  const list = document.get(section);
  if (!isSeq(list)) throw new Error(`its "${section}" is not a list`);
  if (list.items.length === 0) list.flow = false;
  return list;
}

const isNamed = (item: unknown, name: string): item is YAMLMap => isMap(item) && item.get("name") === name;

/** Sets the given fields and no others, so that a namespace or proxy the user added stays. */
function upsertEntry(document: Document, section: Section, name: string, fields: Record<string, unknown>): void {
  const list = entriesOf(document, section);
  const bodyKey = section.slice(0, -1);
  const existingEntry = list.items.find((item) => isNamed(item, name));
  const body = existingEntry?.get(bodyKey);
  if (isMap(body)) for (const [field, value] of Object.entries(fields)) body.set(field, document.createNode(value));
  else if (existingEntry) existingEntry.set(bodyKey, document.createNode(fields));
  else list.add(document.createNode({ name, [bodyKey]: fields }));
}

/** The kubeconfig with this cluster selected. Entries are named by ARN, as `aws eks update-kubeconfig` names them. */
export function withCluster(text: string, cluster: ClusterAddress): string {
  const { name, region, arn, endpoint, certificateAuthority, profile, roleArn } = cluster;
  const roleArgs = roleArn ? ["--role-arn", roleArn] : [];
  const document = parseKubeconfig(text);
  upsertEntry(document, "clusters", arn, { server: endpoint, "certificate-authority-data": certificateAuthority });
  upsertEntry(document, "contexts", arn, { cluster: arn, user: arn });
  upsertEntry(document, "users", arn, {
    exec: {
      apiVersion: "client.authentication.k8s.io/v1beta1",
      command: "aws",
      args: ["--region", region, "eks", "get-token", "--cluster-name", name, "--output", "json", ...roleArgs],
      ...(profile && { env: [{ name: "AWS_PROFILE", value: profile }] }),
    },
  });
  document.set("current-context", arn);
  return stringifyKubeconfig(document);
}

/** The kubeconfig without what `withCluster` added. */
export function withoutCluster(text: string, arn: string): string {
  const document = parseKubeconfig(text);
  for (const section of SECTIONS) {
    const list = entriesOf(document, section);
    list.items = list.items.filter((item) => !isNamed(item, arn));
  }
  if (document.get("current-context") === arn) document.delete("current-context");
  return stringifyKubeconfig(document);
}

// kubectl reads YAML 1.1, in which a cluster named `on` or `no` has to be quoted.
function stringifyKubeconfig(document: Document): string {
  document.setSchema("1.2", { compat: "yaml-1.1" });
  return document.toString({ lineWidth: 0, indentSeq: false });
}

/** Replaces the file atomically, following any symbolic link, and leaves it readable only by its owner. */
export function editKubeconfig(file: string, edit: (text: string) => string): void {
  try {
    const target = existsSync(file) ? realpathSync(file) : file;
    const editedText = edit(existsSync(target) ? readFileSync(target, "utf8") : "");
    mkdirSync(dirname(target), { recursive: true, mode: 0o700 });
    writeFileSync(`${target}.${process.pid}`, editedText, { mode: 0o600 });
    renameSync(`${target}.${process.pid}`, target);
  } catch (error) {
    throw new Failure(
      `${file} was left as it is: ${(error as Error).message}.`,
      "correct that file, or set KUBECONFIG to another.",
    );
  }
}
