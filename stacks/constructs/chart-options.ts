import type { SecretValue } from "../../src/eks/secrets";

export interface ChartOptions {
  /** A name in `repository`, an `oci://` address, or a path from the stack's folder. */
  readonly chart: string;
  readonly repository?: string;
  readonly version: string;
  /** It has to exist. */
  readonly namespace: string;
  /** Their text stays text, and a token may stand for any value. @default none */
  readonly values?: object;
  /** The places in `values` that hold a placeholder for a value in AWS. @internal */
  readonly secretValues?: readonly SecretValue[];
  /** Whether every token in `values` is known at plan. @default true, unless they hold a token @internal */
  readonly areValuesKnown?: boolean;
  /** What the release calls `chart`, where that is another copy of the same files. @internal */
  readonly releasedChart?: string;
  /** The names of other charts. @default none */
  readonly after?: readonly string[];
  /** @default 300 */
  readonly timeoutSeconds?: number;
}
