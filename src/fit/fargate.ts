// Checks whether Fargate can run the pods that a Fargate profile selects. Such a pod never falls back to other nodes.
import { formatList } from "../diagnostics/wording";
import { FARGATE_LIMITS, fargateSizeOf, FARGATE_OPT_OUT_ANNOTATION, formatFargateSize } from "../eks/fargate";
import { NODE_LABEL } from "../eks/kubernetes/labels";
import type { Capacity } from "./capacity";
import type { PodNeeds, NodeSelectorTerm } from "./pod-needs";
import { locationLabels, ABSENT_LABEL, type NodeLabel, oneOfLabel } from "./node-labels";
import { HOST_PORT_PREFIX } from "./requests";
import { pendingVerdict, unknownVerdict, type Verdict } from "./verdict";
import type { PodVolume } from "./volumes";
import { amountText, requirementText } from "./format";

const EFS_DRIVER = "efs.csi.aws.com";
const KEEP_OFF_FARGATE_FIX = `give its pods the annotation ${FARGATE_OPT_OUT_ANNOTATION.key}: ${FARGATE_OPT_OUT_ANNOTATION.value}, which keeps them off Fargate`;

/** Yields the features that the pod needs and Fargate does not support, each worded to follow "Fargate has no". */
function* unsupportedFeatures({ requests, volumes, hostAccess }: PodNeeds): Generator<string> {
  yield* hostAccess;
  for (const resource of Object.keys(requests)) {
    if (resource.startsWith(HOST_PORT_PREFIX)) yield "host ports";
    else if (!["cpu", "memory", "pods", "ephemeral-storage"].includes(resource)) yield resource;
  }
  for (const { title, driver } of volumes)
    if (driver && driver !== EFS_DRIVER) yield `${driver.startsWith("ebs.") ? "EBS" : driver} for ${title}`;
}

function whyTooLarge({ requests }: PodNeeds): string | undefined {
  const { cpu = 0, memory = 0, "ephemeral-storage": storage = 0 } = requests;
  const { cpus, memoryGiB, storageGiB } = FARGATE_LIMITS;
  if (storage > storageGiB * 2 ** 30) return `Fargate gives a pod at most ${storageGiB}Gi of ephemeral storage`;
  if (fargateSizeOf(requests)) return undefined;
  return `it asks for ${amountText("cpu", cpu)} vCPU and ${amountText("memory", memory)}, and Fargate's largest size holds ${cpus} and ${memoryGiB}Gi`;
}

/** Returns the unmet requirements of the node selector term that Fargate nodes come closest to matching. */
function unmetLabelRequirements(terms: readonly NodeSelectorTerm[], { zones, region }: Capacity): string[] {
  const labels = new Map<string, NodeLabel>([
    ...locationLabels(zones, region),
    [NODE_LABEL.os, oneOfLabel("linux")],
    [NODE_LABEL.arch, oneOfLabel("amd64")],
    [NODE_LABEL.computeType, oneOfLabel("fargate")],
  ]);
  const unmetRequirementsByTerm = terms.map((term) =>
    [...term]
      .filter(([key, requirements]) => !(labels.get(key) ?? ABSENT_LABEL)(requirements).values.length)
      .flatMap(([, requirements]) => requirements),
  );
  return (unmetRequirementsByTerm.sort((a, b) => a.length - b.length)[0] ?? []).map(requirementText);
}

const isDynamicEfsVolume = ({ driver, title }: PodVolume): boolean =>
  driver === EFS_DRIVER && title.includes("(StorageClass");

export function fitFargate(profile: string, needs: PodNeeds, capacity: Capacity): Verdict {
  const nodeSource = { kind: "Fargate profile", name: profile } as const;
  const missingFeatures = [...new Set(unsupportedFeatures(needs))];
  const unmetLabels = unmetLabelRequirements(needs.terms, capacity);
  const unschedulableReasons = [
    missingFeatures.length > 0 && `Fargate has no ${formatList(missingFeatures, "or")}`,
    unmetLabels.length > 0 && `no node of Fargate has ${formatList(unmetLabels, "and")}`,
    whyTooLarge(needs),
  ].filter((why) => typeof why === "string");
  const fix = `do without that, or ${KEEP_OFF_FARGATE_FIX}.`;
  if (unschedulableReasons.length)
    return pendingVerdict([{ nodeSource, why: `it takes the pod, and ${unschedulableReasons.join("; ")}`, fix }]);
  const volume = needs.volumes.find(isDynamicEfsVolume);
  if (volume)
    return unknownVerdict([
      { nodeSource, why: `${volume.title} is provisioned dynamically, which needs EFS's driver on a node` },
    ]);
  const size = fargateSizeOf(needs.requests);
  return { verdict: "fits", on: [nodeSource], fargateSize: size && formatFargateSize(size), reasons: [] };
}
