import { type Expr, tf } from "../../hcl/expression";

/**
 * State of format 2 has the hashes of its Fargate profiles in a separate output. This converts them for `LossGuard`.
 */
export function format2ProfileHashes(deployedOutputs: Expr): Expr {
  return tf`{for name, hash in try(${deployedOutputs}.fargate_profiles, {}) : format("FargateProfile/%s", name) => hash}`;
}
