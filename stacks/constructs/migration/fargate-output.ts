import { type Expr, tf } from "../../hcl/expression";

/** Format 2 kept the hashes of its Fargate profiles in an output of their own. This gives them as `LossGuard` has them. */
export function format2Profiles(deployedOutputs: Expr): Expr {
  return tf`{for name, hash in try(${deployedOutputs}.fargate_profiles, {}) : format("FargateProfile/%s", name) => hash}`;
}
