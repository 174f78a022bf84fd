import { type Expr, tf } from "../../hcl/expression";

/**
 * `LossGuard` notices that a Fargate profile would be replaced by comparing a hash of its settings with the one that the
 * last deploy stored. Version 0.2.0 (state format 2) stored those hashes in an output of their own, which this reads.
 */
export function format2ProfileHashes(deployedOutputs: Expr): Expr {
  return tf`{for name, hash in try(${deployedOutputs}.fargate_profiles, {}) : format("FargateProfile/%s", name) => hash}`;
}
