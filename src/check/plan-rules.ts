/** What a plan or a deploy can stop for on a running cluster. They are listed here because the config's waivers may name them. */
export const PLAN_RULES = [
  ["workload-stranded", "`KIND/NAMESPACE/NAME`", "A running workload would have nowhere to run."],
  ["upgrade-insight", "`Insight/NAME`", "An upgrade insight of EKS is in error."],
  ["upgrade-addon", "`Addon/NAME`", "An add-on would be left at a version that does not support the new Kubernetes."],
  ["upgrade-unchecked", "", "Terraform runs where it cannot ask EKS for those two. Waived, the stack does not ask."],
  ["drift-unmanaged", "As `plan --drift` names it", "Something in AWS is in no file."],
] as const satisfies readonly [id: string, object: string, about: string][];
