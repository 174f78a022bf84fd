// Which EC2 instance types Auto Mode launches, and the labels that it gives their nodes.
import { type InstanceType, parseInstanceTypeName } from "./instance-types";
import { instanceLabel, type InstanceTrait, NODE_LABEL } from "./kubernetes/labels";

/** The oldest generation that Auto Mode offers in each category. */
const OLDEST_GENERATION: Readonly<Record<string, number>> = {
  c: 4,
  m: 4,
  r: 4,
  t: 2,
  x: 2,
  z: 1,
  d: 3,
  i: 3,
  im: 4,
  is: 4,
  g: 4,
  gr: 6,
  p: 3,
  inf: 1,
  trn: 1,
  hpc: 8,
};

/** Why Auto Mode never launches this type, or undefined when it does. */
export function autoModeUnsupportedReason(type: InstanceType): string | undefined {
  const { category, generation, family, size } = parseInstanceTypeName(type.name);
  if (["nano", "micro", "small"].includes(size)) return `Auto Mode launches no ${size} sizes`;
  if (type.cpus < 2) return "Auto Mode needs more than 1 vCPU";
  if (generation < (OLDEST_GENERATION[category] ?? Infinity)) return `Auto Mode does not offer the ${family} family`;
  return undefined;
}

/** The families that the EKS user guide lists under "EKS Auto Mode supported instance reference". */
const LISTED_FAMILIES = new Set(
  `c4 c5 c5a c5ad c5d c5n c6a c6g c6gd c6gn c6i c6id c6in c7a c7g c7gd c7gn c7i c7i-flex
  c8a c8g c8gb c8gd c8gn c8i c8i-flex c8id
  m4 m5 m5a m5ad m5d m5dn m5n m5zn m6a m6g m6gd m6i m6id m6idn m6in m7a m7g m7gd m7i m7i-flex
  m8a m8azn m8g m8gb m8gd m8gn m8i m8i-flex m8id
  r4 r5 r5a r5ad r5b r5d r5dn r5n r6a r6g r6gd r6i r6id r6idn r6in r7a r7g r7gd r7i r7iz
  r8a r8g r8gb r8gd r8gn r8i r8i-flex r8id
  t2 t3 t3a t4g x2gd x2idn x2iedn x2iezn x8aedz x8g x8i z1d hpc8a
  d3 d3en i3 i3en i4g i4i i7i i7ie i8g i8ge im4gn is4gen
  g4ad g4dn g5 g5g g6 g6e g7e gr6 p3dn p4d p4de p5 p5e p5en p6-b200 p6-b300 inf1 inf2 trn1 trn1n trn2`.split(/\s+/),
);

/**
 * Whether the user guide lists the type's family. AWS may have since added a family that is neither listed nor ruled
 * out.
 */
export function isListedForAutoMode(type: InstanceType): boolean {
  return LISTED_FAMILIES.has(parseInstanceTypeName(type.name).family);
}

type LabelValueGetter = (type: InstanceType) => string | number | boolean | undefined;

const TRAIT_VALUE_GETTERS: Record<InstanceTrait, LabelValueGetter> = {
  category: ({ name }) => parseInstanceTypeName(name).category,
  generation: ({ name }) => parseInstanceTypeName(name).generation,
  family: ({ name }) => parseInstanceTypeName(name).family,
  size: ({ name }) => parseInstanceTypeName(name).size,
  hypervisor: (type) => type.hypervisor ?? "",
  cpu: (type) => type.cpus,
  "cpu-manufacturer": (type) => type.cpuMaker,
  "cpu-sustained-clock-speed-mhz": (type) => type.cpuMhz,
  "capability-flex": ({ name }) => name.includes("-flex."),
  memory: (type) => type.memoryMiB,
  "ebs-bandwidth": (type) => type.ebsMbps,
  "network-bandwidth": (type) => type.networkMbps,
  "local-nvme": (type) => type.localNvmeGB,
  "encryption-in-transit-supported": (type) => type.encryptsInTransit,
  "gpu-name": ({ gpus }) => gpus?.name,
  "gpu-manufacturer": ({ gpus }) => gpus?.maker,
  "gpu-count": ({ gpus }) => gpus?.count,
  "gpu-memory": ({ gpus }) => gpus?.memoryMiB,
  "accelerator-name": ({ accelerators }) => accelerators?.name,
  "accelerator-manufacturer": ({ accelerators }) => accelerators?.maker,
  "accelerator-count": ({ accelerators }) => accelerators?.count,
};

/** Each label of an Auto Mode node that follows from its instance type alone, and how to get its value. */
export const INSTANCE_TYPE_LABELS: ReadonlyMap<string, LabelValueGetter> = new Map<string, LabelValueGetter>([
  [NODE_LABEL.instanceType, (type) => type.name],
  [NODE_LABEL.arch, (type) => type.arch],
  [NODE_LABEL.os, () => "linux"],
  [NODE_LABEL.computeType, () => "auto"],
  ...Object.entries(TRAIT_VALUE_GETTERS).map(
    ([trait, getValue]) => [instanceLabel(trait as InstanceTrait), getValue] as const,
  ),
]);

export function autoModeLabels(type: InstanceType): Record<string, string> {
  const labels: Record<string, string> = {};
  for (const [key, getValue] of INSTANCE_TYPE_LABELS) {
    const value = getValue(type);
    if (value !== undefined) labels[key] = String(value);
  }
  return labels;
}
