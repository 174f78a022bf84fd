import type { Config } from "../../../config/resolve";
import type { PolicyStatement } from "../../../eks/policies";
import type { YamlMapping } from "../output-draft";
import type { InputValue } from "../input-value";
import type { DeployedIds } from "./deployed-ids";

/**
 * The state that the steps of one `ekstack export eksctl` share. They read values from `config`, and record what became
 * of each field on `inputRoot`, which is the config file as written.
 */
export interface EksctlExportContext {
  config: Config;
  inputRoot: InputValue;
  deployed?: DeployedIds;
  warnings: Set<string>;
}

/** Reports a setting that eksctl cannot express: on its field if the user wrote it, or else as a warning. */
export function reportUnsupported(input: InputValue, note: string, { warnings }: EksctlExportContext): void {
  if (input.isSet) input.markUnsupported(note);
  else warnings.add(note);
}

export function policyDocument(statements: readonly PolicyStatement[]): YamlMapping | undefined {
  return statements.length ? { Version: "2012-10-17", Statement: statements } : undefined;
}
