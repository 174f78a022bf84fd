import { valueAt } from "../../../data/values";
import { durationSeconds } from "../../../eks/kubernetes/duration";
import { KARPENTER_LABELS, LABEL, LABEL_ALIASES } from "../../../eks/kubernetes/labels";
import { DEFAULT_TERMINATION_GRACE_PERIOD, LONGEST_NODE_LIFE, nodePoolSpec } from "../../../manifests/kinds/node-pool";
import { type Data, Draft } from "../draft";
import type { Input } from "../input";
import { compact, nonEmpty } from "../omit-empty";

const HOUR = 3600;
const KARPENTER_EXPIRY = "720h";
/** A longer termination grace period would leave little of a node's lifetime in which it can accept pods. */
const LONGEST_GRACE = "168h";
/** The agents that remove these startup taints do not run on Auto Mode nodes. */
const NEVER_LIFTED = ["ebs.csi.aws.com/agent-not-ready", "node.cilium.io/agent-not-ready"];

export function isWindowsPool(pool: Input): boolean {
  const requirements = pool.at("spec", "template", "spec", "requirements").items();
  return requirements.some((requirement) => {
    const { key, operator, values } = (requirement.value ?? {}) as Data;
    const isOs = key === LABEL.os || valueAt(LABEL_ALIASES, [String(key)]) === LABEL.os;
    return isOs && operator === "In" && Array.isArray(values) && !values.includes("linux");
  });
}

export function convertPool(spec: Input, className: string): Data {
  const pool = new Draft(nodePoolSpec);
  const [metadata, template] = [spec.at("template", "metadata"), spec.at("template", "spec")];
  for (const label of metadata.at("labels").entries()) {
    const key = translated(label.key, label);
    if (key) pool.put(["template", "metadata", "labels", key], label.text() ?? "", label);
  }
  pool.copyTexts("template.metadata.annotations", metadata.at("annotations").entries());

  pool.set("template.spec.nodeClassRef", { group: "eks.amazonaws.com", kind: "NodeClass", name: className });
  template.at("nodeClassRef").changed(`It refers to NodeClass "${className}".`);
  pool.set("template.spec.requirements", []);
  for (const requirement of template.at("requirements").items()) convertRequirement(requirement, pool, className);
  for (const kind of ["taints", "startupTaints"]) {
    for (const taint of template.at(kind).items()) {
      if (kind === "startupTaints" && NEVER_LIFTED.includes(taint.at("key").text() ?? "")) {
        taint.changed(
          "Left out: the agent that removes it does not run on Auto Mode nodes, so they would stay tainted.",
        );
      } else pool.add(`template.spec.${kind}`, taint.textMapping(), taint);
    }
  }
  template.at("kubelet").lacking("Kubelet settings belong in the NodeClass, under advancedCompute.kubelet.");
  convertLifetime(spec, pool);
  convertDisruption(spec.at("disruption"), pool);

  for (const limit of spec.at("limits").entries()) {
    pool.put(["limits", limit.key], Number.isInteger(limit.value) ? limit.value : limit.text(), limit);
  }
  for (const key of ["weight", "replicas"]) pool.copy(key, spec.at(key));
  return pool.data;
}

/** Returns Auto Mode's equivalent of a label key. If there is none, `whole` is reported as unsupported. */
function translated(key: string, from: Input, whole = from): string | undefined {
  if (!key.startsWith("karpenter.k8s.aws/") || key === LABEL.tenancy) return key;
  const ours = KARPENTER_LABELS[key];
  if (ours) from.changed(`Auto Mode calls this label ${ours}.`);
  else whole.unsupported(`Auto Mode nodes have no label like ${key}.`);
  return ours;
}

function convertRequirement(requirement: Input, pool: Draft, className: string): void {
  const key = translated(requirement.at("key").text() ?? "", requirement.at("key"), requirement);
  if (key === undefined) return;
  const listed = requirement.at("values");
  const isClass = key === LABEL.nodeClass && requirement.at("operator").value === "In";
  if (isClass) listed.changed(`The class is "${className}".`);
  const values = isClass ? [className] : nonEmpty(listed.items().map((value) => value.text() ?? ""));
  pool.add("template.spec.requirements", compact({ ...(requirement.value as Data), key, values }), requirement);
}

function convertLifetime(spec: Input, pool: Draft): void {
  const template = spec.at("template", "spec");
  const seconds = (duration: string): number => durationSeconds(duration) ?? Infinity;
  const limit = `Auto Mode terminates a node after ${LONGEST_NODE_LIFE}, grace period included.`;

  const period = template.at("terminationGracePeriod");
  let grace = DEFAULT_TERMINATION_GRACE_PERIOD;
  if (pool.put("template.spec.terminationGracePeriod", period.text(), period)) grace = period.text() ?? grace;
  // Karpenter's v1beta1 API has `expireAfter` under `disruption`.
  const expiry = [spec.at("disruption", "expireAfter"), template.at("expireAfter")].findLast(({ isSet }) => isSet);
  const wanted = expiry?.text() ?? KARPENTER_EXPIRY;
  const isDuration = wanted === "Never" || durationSeconds(wanted) !== undefined;
  if (expiry && (!isDuration || seconds(wanted) + seconds(grace) <= seconds(LONGEST_NODE_LIFE))) {
    pool.put("template.spec.expireAfter", wanted, expiry);
    return;
  }
  if (durationSeconds(grace) !== undefined && seconds(grace) > seconds(LONGEST_GRACE)) {
    pool.set("template.spec.terminationGracePeriod", (grace = LONGEST_GRACE));
    period.changed(`Changed to ${grace}. ${limit}`);
  }
  const room = seconds(LONGEST_NODE_LIFE) - (durationSeconds(grace) ?? seconds(LONGEST_GRACE));
  const life = seconds(wanted) <= room ? wanted : `${Math.floor(room / HOUR)}h`;
  pool.set("template.spec.expireAfter", life);
  if (life === wanted) expiry?.mapped();
  else expiry?.changed(`Changed to ${life}. ${limit}`);
}

function convertDisruption(disruption: Input, pool: Draft): void {
  const [policy, after] = [disruption.at("consolidationPolicy"), disruption.at("consolidateAfter")];
  if (policy.value === "WhenUnderutilized") {
    pool.put(
      "disruption.consolidationPolicy",
      "WhenEmptyOrUnderutilized",
      policy.changed("Its name in v1 is WhenEmptyOrUnderutilized."),
    );
  } else pool.copy("disruption.consolidationPolicy", policy);
  const isSet = pool.copy("disruption.consolidateAfter", after);
  for (const budget of disruption.at("budgets").items()) {
    if (budget.entries().length === 0) continue;
    pool.add("disruption.budgets", compact({ ...(budget.value as Data), nodes: budget.at("nodes").text() }), budget);
  }
  // `consolidateAfter` is required if `disruption` is present. "0s" is Karpenter's default.
  if (pool.data.disruption && !isSet) pool.set("disruption.consolidateAfter", "0s");
}
