// Writes `removed.tf`, which takes the adopted resources out of the old root's state without deleting them.
import { groupBy } from "es-toolkit/array/groupBy";
import { shortHash } from "../../../../eks/names";
import { type BrokenReference, CLUSTER_DATA_SOURCE } from "./references";
import { withoutInstanceKeys } from "./state";

export interface RemovedFileInput {
  clusterName: string;
  /** The addresses of the module calls and resources that leave, and of those that stay. */
  leavingUnits: readonly string[];
  stayingUnits: readonly string[];
  references: readonly BrokenReference[];
  /** Whether the root keeps resources whose provider connects to the cluster. */
  keepsKubernetesResources: boolean;
}

/** Returns what the user has to delete from the code: a whole block if all its instances leave, or else an instance. */
export function addressesToRemove({ leavingUnits, stayingUnits }: RemovedFileInput): string[] {
  const stayingBlocks = new Set(stayingUnits.map(withoutInstanceKeys));
  return Object.entries(groupBy(leavingUnits, withoutInstanceKeys)).flatMap(([block, instances]) =>
    stayingBlocks.has(block) ? instances : block,
  );
}

export function referenceLines({ references, keepsKubernetesResources }: RemovedFileInput): string[] {
  return [
    ...references.map(({ address, refersTo, replacement }) => `${address}: replace ${refersTo} with ${replacement}`),
    ...(keepsKubernetesResources
      ? [
          `The Kubernetes and Helm providers: use ${CLUSTER_DATA_SOURCE}.name, .endpoint and .certificate_authority[0].data`,
        ]
      : []),
  ];
}

export function removedFileText(input: RemovedFileInput): string {
  const references = referenceLines(input);
  const comment = (lines: string[]): string => lines.map((line) => `# ${line.replace(/\p{Cc}/gu, " ")}`).join("\n");
  const [, type, name] = CLUSTER_DATA_SOURCE.split(".");
  const blocks = [
    comment([
      `This file hands cluster ${input.clusterName} over to ekstack. It deletes nothing in AWS.`,
      "Put it into the old Terraform root, and delete the code of everything that it names there.",
    ]),
    ...addressesToRemove(input).flatMap(blocksThatRemove),
    ...(references.length
      ? [comment(["These references have to change:", ...references.map((line) => `  ${line}`)])]
      : []),
    ...(references.some((line) => line.includes(CLUSTER_DATA_SOURCE))
      ? [`data "${type}" "${name}" {\n  name = "${input.clusterName}"\n}`]
      : []),
  ];
  return `${blocks.join("\n\n")}\n`;
}

/** A `removed` block cannot name one instance, so an instance is first moved to an address of its own. */
function blocksThatRemove(address: string): string[] {
  const removedBlock = (from: string): string =>
    `removed {\n  from = ${from}\n\n  lifecycle {\n    destroy = false\n  }\n}`;
  const block = withoutInstanceKeys(address);
  if (block === address) return [removedBlock(address)];
  const temporaryAddress = `${block.split(".").at(-2)}.adopted_${shortHash(address)}`;
  return [`moved {\n  from = ${address}\n  to   = ${temporaryAddress}\n}`, removedBlock(temporaryAddress)];
}
