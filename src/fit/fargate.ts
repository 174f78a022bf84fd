// Checks whether Fargate can run the pods that a Fargate profile selects. Such a pod never falls back to other nodes.
import { listText } from "../diagnostics/english";
import { FARGATE_MOST, fargateSizeOf, OFF_FARGATE, sizeText } from "../eks/fargate";
import { LABEL } from "../eks/kubernetes/labels";
import type { Capacity } from "./capacity";
import type { Needs, Term } from "./needs";
import { locationLabels, NO_LABEL, type NodeLabel, oneOfLabel } from "./node-labels";
import { HOST_PORT } from "./requests";
import { pending, unknown, type Verdict } from "./verdict";
import type { Volume } from "./volumes";
import { amountText, requirementText } from "./wording";

const EFS = "efs.csi.aws.com";
const WAY_OUT = `give its pods the annotation ${OFF_FARGATE.key}: ${OFF_FARGATE.value}, which keeps them off Fargate`;

/** Yields the features that the pod needs and Fargate does not support, each worded to follow "Fargate has no". */
function* lacking({ requests, volumes, hostAccess }: Needs): Generator<string> {
  yield* hostAccess;
  for (const resource of Object.keys(requests)) {
    if (resource.startsWith(HOST_PORT)) yield "host ports";
    else if (!["cpu", "memory", "pods", "ephemeral-storage"].includes(resource)) yield resource;
  }
  for (const { title, driver } of volumes)
    if (driver && driver !== EFS) yield `${driver.startsWith("ebs.") ? "EBS" : driver} for ${title}`;
}

function tooLarge({ requests }: Needs): string | undefined {
  const { cpu = 0, memory = 0, "ephemeral-storage": storage = 0 } = requests;
  const { cpus, memoryGiB, storageGiB } = FARGATE_MOST;
  if (storage > storageGiB * 2 ** 30) return `Fargate gives a pod at most ${storageGiB}Gi of ephemeral storage`;
  if (fargateSizeOf(requests)) return undefined;
  return `it asks for ${amountText("cpu", cpu)} vCPU and ${amountText("memory", memory)}, and Fargate's largest size holds ${cpus} and ${memoryGiB}Gi`;
}

/** Returns the unmet requirements of the node selector term that Fargate nodes come closest to matching. */
function unmetLabels(terms: readonly Term[], { zones, region }: Capacity): string[] {
  const labels = new Map<string, NodeLabel>([
    ...locationLabels(zones, region),
    [LABEL.os, oneOfLabel("linux")],
    [LABEL.arch, oneOfLabel("amd64")],
    [LABEL.computeType, oneOfLabel("fargate")],
  ]);
  const unmet = terms.map((term) =>
    [...term].filter(([key, asked]) => !(labels.get(key) ?? NO_LABEL)(asked).values.length).flatMap(([, all]) => all),
  );
  return (unmet.sort((a, b) => a.length - b.length)[0] ?? []).map(requirementText);
}

const isProvisioned = ({ driver, title }: Volume): boolean => driver === EFS && title.includes("(StorageClass");

export function fitFargate(profile: string, needs: Needs, capacity: Capacity): Verdict {
  const place = { kind: "Fargate profile", name: profile } as const;
  const [lacks, labels] = [[...new Set(lacking(needs))], unmetLabels(needs.terms, capacity)];
  const stops = [
    lacks.length > 0 && `Fargate has no ${listText(lacks, "or")}`,
    labels.length > 0 && `no node of Fargate has ${listText(labels, "and")}`,
    tooLarge(needs),
  ].filter((why) => typeof why === "string");
  const fix = `do without that, or ${WAY_OUT}.`;
  if (stops.length) return pending([{ place, why: `it takes the pod, and ${stops.join("; ")}`, fix }]);
  const volume = needs.volumes.find(isProvisioned);
  if (volume)
    return unknown([{ place, why: `${volume.title} is provisioned dynamically, which needs EFS's driver on a node` }]);
  const size = fargateSizeOf(needs.requests);
  return { verdict: "fits", on: [place], fargateSize: size && sizeText(size), reasons: [] };
}
