/**
 * The rules that can stop a plan or a deploy on a running cluster. They are listed here because the config's waivers
 * may name them.
 */
export const PLAN_RULES = [
  ["workload-stranded", "`KIND/NAMESPACE/NAME`", "A running workload would have nowhere to run."],
  [
    "nodes-unreachable",
    "",
    "Security groups or routes would cut pods off from other pods, the control plane, or a service that admits their nodes. The drain, `migrate` and `doctor` check it too.",
  ],
  ["upgrade-insight", "`Insight/NAME`", "An upgrade insight of EKS is in error."],
  ["upgrade-addon", "`Addon/NAME`", "An add-on would be left at a version that does not support the new Kubernetes."],
  [
    "upgrade-unchecked",
    "",
    "Terraform runs where it cannot ask EKS for upgrade insights and add-on versions. With a waiver, the stack skips both checks.",
  ],
  ["drift-unmanaged", "As `plan --drift` names it", "A resource in AWS is not in the config or the manifests."],
] as const satisfies readonly [id: string, object: string, about: string][];
