import type { SecretValue } from "../../src/eks/secrets";

export interface ChartOptions {
  /** A name in `repository`, an `oci://` address, or a path from the stack's folder. */
  readonly chart: string;
  readonly repository?: string;
  readonly version: string;
  /** The release's namespace, which must exist. */
  readonly namespace: string;
  /** The chart's values. Strings are taken literally, and any value may be a token. @default none */
  readonly values?: object;
  /** The paths in `values` that hold a placeholder for a secret value in AWS. @internal */
  readonly secretValues?: readonly SecretValue[];
  /** Whether every token in `values` is known at plan. @default true, unless they hold a token @internal */
  readonly areValuesKnown?: boolean;
  /** The path that the release uses instead of `chart`, if that is another copy of the same files. @internal */
  readonly releasedChart?: string;
  /** The names of the charts to install before this one. @default none */
  readonly after?: readonly string[];
  /** @default 300 */
  readonly timeoutSeconds?: number;
}
