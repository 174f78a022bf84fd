import { valueAt } from "../../../data/values";
import { durationSeconds } from "../../../eks/kubernetes/duration";
import { KARPENTER_TO_AUTO_MODE_LABELS, NODE_LABEL, LABEL_ALIASES } from "../../../eks/kubernetes/labels";
import { DEFAULT_TERMINATION_GRACE_PERIOD, MAX_NODE_LIFETIME, nodePoolSpec } from "../../../manifests/kinds/node-pool";
import { type YamlMapping, OutputDraft } from "../output-draft";
import type { InputValue } from "../input-value";
import { omitUndefined, undefinedIfEmpty } from "../omit-empty";

const SECONDS_PER_HOUR = 3600;
const KARPENTER_DEFAULT_EXPIRY = "720h";
/** A longer termination grace period would leave little of a node's lifetime in which it can accept pods. */
const MAX_TERMINATION_GRACE_PERIOD = "168h";
/** The agents that remove these startup taints do not run on Auto Mode nodes. */
const UNSUPPORTED_STARTUP_TAINTS = ["ebs.csi.aws.com/agent-not-ready", "node.cilium.io/agent-not-ready"];

export function isWindowsNodePool(pool: InputValue): boolean {
  const requirements = pool.at("spec", "template", "spec", "requirements").items();
  return requirements.some((requirement) => {
    const { key, operator, values } = (requirement.value ?? {}) as YamlMapping;
    const isOs = key === NODE_LABEL.os || valueAt(LABEL_ALIASES, [String(key)]) === NODE_LABEL.os;
    return isOs && operator === "In" && Array.isArray(values) && !values.includes("linux");
  });
}

export function convertNodePool(spec: InputValue, className: string): YamlMapping {
  const pool = new OutputDraft(nodePoolSpec);
  const metadata = spec.at("template", "metadata");
  const template = spec.at("template", "spec");
  for (const label of metadata.at("labels").entries()) {
    const key = translateLabelKey(label.key, label);
    if (key) pool.setIfValid(["template", "metadata", "labels", key], label.text() ?? "", label);
  }
  pool.copyStringEntries("template.metadata.annotations", metadata.at("annotations").entries());

  pool.set("template.spec.nodeClassRef", { group: "eks.amazonaws.com", kind: "NodeClass", name: className });
  template.at("nodeClassRef").markChanged(`It refers to NodeClass "${className}".`);
  pool.set("template.spec.requirements", []);
  for (const requirement of template.at("requirements").items()) convertRequirement(requirement, pool, className);
  for (const kind of ["taints", "startupTaints"]) {
    for (const taint of template.at(kind).items()) {
      if (kind === "startupTaints" && UNSUPPORTED_STARTUP_TAINTS.includes(taint.at("key").text() ?? "")) {
        taint.markChanged(
          "Left out: the agent that removes it does not run on Auto Mode nodes, so they would stay tainted.",
        );
      } else pool.appendIfValid(`template.spec.${kind}`, taint.textMapping(), taint);
    }
  }
  template
    .at("kubelet")
    .markUnsupportedIfUsed("Kubelet settings belong in the NodeClass, under advancedCompute.kubelet.");
  convertLifetime(spec, pool);
  convertDisruption(spec.at("disruption"), pool);

  for (const limit of spec.at("limits").entries()) {
    pool.setIfValid(["limits", limit.key], Number.isInteger(limit.value) ? limit.value : limit.text(), limit);
  }
  for (const key of ["weight", "replicas"]) pool.copy(key, spec.at(key));
  return pool.data;
}

/** Returns Auto Mode's equivalent of a label key. If there is none, marks `enclosingValue` as unsupported. */
function translateLabelKey(key: string, from: InputValue, enclosingValue = from): string | undefined {
  if (!key.startsWith("karpenter.k8s.aws/") || key === NODE_LABEL.tenancy) return key;
  const autoModeKey = KARPENTER_TO_AUTO_MODE_LABELS[key];
  if (autoModeKey) from.markChanged(`Auto Mode calls this label ${autoModeKey}.`);
  else enclosingValue.markUnsupported(`Auto Mode nodes have no label like ${key}.`);
  return autoModeKey;
}

function convertRequirement(requirement: InputValue, pool: OutputDraft, className: string): void {
  const key = translateLabelKey(requirement.at("key").text() ?? "", requirement.at("key"), requirement);
  if (key === undefined) return;
  const valuesInput = requirement.at("values");
  const selectsNodeClass = key === NODE_LABEL.nodeClass && requirement.at("operator").value === "In";
  if (selectsNodeClass) valuesInput.markChanged(`The class is "${className}".`);
  const values = selectsNodeClass
    ? [className]
    : undefinedIfEmpty(valuesInput.items().map((value) => value.text() ?? ""));
  pool.appendIfValid(
    "template.spec.requirements",
    omitUndefined({ ...(requirement.value as YamlMapping), key, values }),
    requirement,
  );
}

function convertLifetime(spec: InputValue, pool: OutputDraft): void {
  const template = spec.at("template", "spec");
  const toSeconds = (duration: string): number => durationSeconds(duration) ?? Infinity;
  const lifetimeNote = `Auto Mode terminates a node after ${MAX_NODE_LIFETIME}, grace period included.`;

  const gracePeriodInput = template.at("terminationGracePeriod");
  let gracePeriod = DEFAULT_TERMINATION_GRACE_PERIOD;
  if (pool.setIfValid("template.spec.terminationGracePeriod", gracePeriodInput.text(), gracePeriodInput))
    gracePeriod = gracePeriodInput.text() ?? gracePeriod;
  // Karpenter's v1beta1 API has `expireAfter` under `disruption`.
  const expiryInput = [spec.at("disruption", "expireAfter"), template.at("expireAfter")].findLast(({ isSet }) => isSet);
  const requestedExpiry = expiryInput?.text() ?? KARPENTER_DEFAULT_EXPIRY;
  const isDuration = requestedExpiry === "Never" || durationSeconds(requestedExpiry) !== undefined;
  if (
    expiryInput &&
    (!isDuration || toSeconds(requestedExpiry) + toSeconds(gracePeriod) <= toSeconds(MAX_NODE_LIFETIME))
  ) {
    pool.setIfValid("template.spec.expireAfter", requestedExpiry, expiryInput);
    return;
  }
  if (durationSeconds(gracePeriod) !== undefined && toSeconds(gracePeriod) > toSeconds(MAX_TERMINATION_GRACE_PERIOD)) {
    pool.set("template.spec.terminationGracePeriod", (gracePeriod = MAX_TERMINATION_GRACE_PERIOD));
    gracePeriodInput.markChanged(`Changed to ${gracePeriod}. ${lifetimeNote}`);
  }
  const maxExpirySeconds =
    toSeconds(MAX_NODE_LIFETIME) - (durationSeconds(gracePeriod) ?? toSeconds(MAX_TERMINATION_GRACE_PERIOD));
  const expireAfter =
    toSeconds(requestedExpiry) <= maxExpirySeconds
      ? requestedExpiry
      : `${Math.floor(maxExpirySeconds / SECONDS_PER_HOUR)}h`;
  pool.set("template.spec.expireAfter", expireAfter);
  if (expireAfter === requestedExpiry) expiryInput?.markMapped();
  else expiryInput?.markChanged(`Changed to ${expireAfter}. ${lifetimeNote}`);
}

function convertDisruption(disruption: InputValue, pool: OutputDraft): void {
  const policy = disruption.at("consolidationPolicy");
  const consolidateAfter = disruption.at("consolidateAfter");
  if (policy.value === "WhenUnderutilized") {
    pool.setIfValid(
      "disruption.consolidationPolicy",
      "WhenEmptyOrUnderutilized",
      policy.markChanged("Its name in v1 is WhenEmptyOrUnderutilized."),
    );
  } else pool.copy("disruption.consolidationPolicy", policy);
  const hasConsolidateAfter = pool.copy("disruption.consolidateAfter", consolidateAfter);
  for (const budget of disruption.at("budgets").items()) {
    if (budget.entries().length === 0) continue;
    pool.appendIfValid(
      "disruption.budgets",
      omitUndefined({ ...(budget.value as YamlMapping), nodes: budget.at("nodes").text() }),
      budget,
    );
  }
  // `consolidateAfter` is required if `disruption` is present. "0s" is Karpenter's default.
  if (pool.data.disruption && !hasConsolidateAfter) pool.set("disruption.consolidateAfter", "0s");
}
