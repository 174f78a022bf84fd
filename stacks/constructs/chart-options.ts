export interface ChartOptions {
  /** A name in `repository`, an `oci://` address, or a path from the stack's folder. */
  readonly chart: string;
  readonly repository?: string;
  readonly version: string;
  /** It has to exist. */
  readonly namespace: string;
  /** Their text stays text, and a token may stand for any value. @default none */
  readonly values?: object;
  /** The names of other charts. @default none */
  readonly after?: readonly string[];
  /** @default 300 */
  readonly timeoutSeconds?: number;
}
