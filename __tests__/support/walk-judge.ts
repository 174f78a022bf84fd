// The judge of the random walk. It asks the API server and AWS what exists, and uses none of the product's code.
import { setTimeout as sleep } from "node:timers/promises";
import { Sha256 } from "@aws-crypto/sha256-js";
import { CloudWatchLogsClient, paginateDescribeLogGroups } from "@aws-sdk/client-cloudwatch-logs";
import { DescribeVolumesCommand, EC2Client } from "@aws-sdk/client-ec2";
import { ElasticLoadBalancingV2Client, paginateDescribeLoadBalancers } from "@aws-sdk/client-elastic-load-balancing-v2";
import { SignatureV4 } from "@smithy/signature-v4";
import type { Checkout } from "./checkout";
import { clientSettings } from "./lab";

/** Each entry is a kind, a name and an id. The id differs if a thing is deleted and made again. */
export type Inventory = string[];

type Settings = ReturnType<typeof clientSettings>;

interface KubernetesObject {
  kind: string;
  metadata: { name: string; namespace?: string; uid: string; deletionTimestamp?: string };
  spec: { type?: string };
}

const REGION = "ap-northeast-1";

async function listObjects(checkout: Checkout, kinds: string): Promise<KubernetesObject[]> {
  return (await checkout.get(kinds, "--all-namespaces")).items;
}

/** An object that only a finalizer still holds counts as gone, since its deletion cannot be undone. */
async function kubernetesObjects(checkout: Checkout) {
  const objects = await listObjects(checkout, "persistentvolumes,persistentvolumeclaims,services,ingresses");
  return objects
    .filter(({ metadata }) => !metadata.deletionTimestamp)
    .filter(({ kind, spec }) => kind !== "Service" || spec.type === "LoadBalancer")
    .map(({ kind, metadata }) => {
      const name = [metadata.namespace, metadata.name].filter(Boolean).join("/");
      return `${kind} ${name} (${metadata.uid})`;
    });
}

/** A node's own disk goes with the node, and is left out. */
async function volumes(settings: Settings) {
  // EC2 hides Auto Mode's volumes unless they are asked for.
  const command = new DescribeVolumesCommand({ IncludeManagedResources: true });
  const { Volumes = [] } = await new EC2Client(settings).send(command);
  const kept = Volumes.filter(({ Attachments = [] }) => !Attachments.some((each) => each.DeleteOnTermination));
  return kept.map(({ VolumeId }) => `Volume ${VolumeId}`);
}

async function loadBalancers(settings: Settings) {
  const found: string[] = [];
  const client = new ElasticLoadBalancingV2Client(settings);
  for await (const { LoadBalancers = [] } of paginateDescribeLoadBalancers({ client }, {}))
    found.push(...LoadBalancers.map((each) => `LoadBalancer ${each.LoadBalancerArn} (${Number(each.CreatedTime)})`));
  return found;
}

async function logGroups(settings: Settings) {
  const found: string[] = [];
  const client = new CloudWatchLogsClient(settings);
  for await (const page of paginateDescribeLogGroups({ client }, {}))
    found.push(...(page.logGroups ?? []).map((each) => `LogGroup ${each.logGroupName} (${each.creationTime})`));
  return found;
}

/** The project has no EFS client among its packages, so this signs the one request itself. */
async function fileSystems({ endpoint, region, credentials }: Settings) {
  const url = new URL("/2015-02-01/file-systems?MaxItems=1000", endpoint);
  const signer = new SignatureV4({ service: "elasticfilesystem", region, credentials, sha256: Sha256 });
  const { headers } = await signer.sign({
    method: "GET",
    protocol: url.protocol,
    hostname: url.hostname,
    path: url.pathname,
    query: Object.fromEntries(url.searchParams),
    headers: { host: url.host },
  });
  const response = await fetch(url, { headers });
  if (!response.ok) throw new Error(`The file systems could not be listed: ${await response.text()}`);
  const { FileSystems } = (await response.json()) as { FileSystems: { FileSystemId: string }[] };
  return FileSystems.map(({ FileSystemId }) => `FileSystem ${FileSystemId}`);
}

export async function takeInventory(checkout: Checkout): Promise<Inventory> {
  const settings = clientSettings(checkout.lab, REGION);
  const lists = await Promise.all([
    kubernetesObjects(checkout),
    volumes(settings),
    loadBalancers(settings),
    logGroups(settings),
    fileSystems(settings),
  ]);
  return lists.flat().sort();
}

/** Gives the controllers up to ten seconds to finish a deletion, such as that of a claim after its pod. */
export async function waitForControllers(checkout: Checkout) {
  for (let seconds = 0; seconds < 10; seconds += 1) {
    await sleep(1000);
    const objects = await listObjects(checkout, "pods,namespaces");
    if (!objects.some(({ metadata }) => metadata.deletionTimestamp)) return;
  }
}

export const lostBetween = (before: Inventory, after: Inventory) => before.filter((entry) => !after.includes(entry));

export function countByKind(inventory: Inventory) {
  const counts: Record<string, number> = {};
  for (const [kind] of inventory.map((entry) => entry.split(" "))) counts[kind] = (counts[kind] ?? 0) + 1;
  return counts;
}
