import type { Config } from "../../../config/resolve";
import type { PolicyStatement } from "../../../eks/policies";
import type { Data } from "../draft";
import type { Input } from "../input";
import type { Deployed } from "./deployed";

/**
 * The state that the steps of one `ekstack export eksctl` share. They read values from `config`, and record what became
 * of each field on `root`, which is the config file as written.
 */
export interface Context {
  config: Config;
  root: Input;
  deployed?: Deployed;
  warnings: Set<string>;
}

/** Reports a setting that eksctl cannot express: on its field if the user wrote it, or else as a warning. */
export function lost(input: Input, note: string, { warnings }: Context): void {
  if (input.isSet) input.unsupported(note);
  else warnings.add(note);
}

export function policyDocument(statements: readonly PolicyStatement[]): Data | undefined {
  return statements.length ? { Version: "2012-10-17", Statement: statements } : undefined;
}
