// Why check and the API server may differ. A disagreement that none of these covers fails the test.
import type { Finding } from "../../../src/diagnostics/finding";

const NEWER_FIELDS =
  `instanceProfile podSubnetSelectorTerms podSecurityGroupSelectorTerms capacityReservationSelectorTerms
  placementGroupSelector ephemeralStorage.kmsKeyID advancedNetworking advancedSecurity advancedCompute certificateBundles
  replicas targetType loadBalancerName prefixListsIDs`.split(/\s+/);

const warns = (findings: Finding[], rule: string) => findings.some((finding) => finding.rule === rule);

/** For one of the server's objections to an object in which check finds no error. */
export function whyAccepted(objection: string, text: string, findings: Finding[]): string | undefined {
  const [, unknown] = /^unknown field "(.*)"/.exec(objection) ?? [];
  const isWarnedOf = findings.some(
    ({ rule, message }) => rule === "field-unknown" && message.includes(`: ${unknown} is`),
  );
  if (isWarnedOf) return "an unknown field only warns";
  if (NEWER_FIELDS.some((field) => unknown === `spec.${field}`)) return "newer than the schema: a field";
  if (objection.includes('Unsupported value: "Balanced"')) return "newer than the schema: a value";
  if (/domain .* is restricted/.test(objection) && /instance-(tenancy|numa-nodes)/.test(text))
    return "newer than the schema: a label";
  if (objection.startsWith("spec.role: Required") && warns(findings, "nodeclass-role-absent"))
    return "a class without a role only warns";
  if (/size: Invalid value: "[1-4][89]Ti"/.test(objection))
    return "the schema's pattern has a gap that the EKS guide has not";
  return undefined;
}

const NEVER_WORKS = [
  "nodepool-no-instance-type",
  "nodeclass-ref-invalid",
  "name-reserved",
  "provisioner-misspelt",
  "ingressclass-invalid",
  "nodepool-not-ready",
  "budget-schedule-invalid",
  "ephemeral-storage-invalid",
  "volume-invalid",
];

/** For one of check's errors in an object that the server stores. */
export function whyRefused({ rule, message }: Finding): string | undefined {
  if (NEVER_WORKS.includes(rule)) return `stored, but cannot work: ${rule}`;
  if (/^StorageClass .*: parameters\./.test(message))
    return "stored, but cannot work: a parameter that the driver refuses";
  if (/^StorageClass .*\] is empty/.test(message)) return "stored, but cannot work: an empty item, kept as empty text";
  if (/^NodePool .*: spec is missing/.test(message)) return "stored, but cannot work: a pool without a spec";
  if (/consolidateAfter is "\d+[hms]/.test(message)) return "stored, but cannot work: a duration that only starts well";
  return undefined;
}
