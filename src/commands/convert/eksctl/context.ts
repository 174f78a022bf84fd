import type { OutputDraft } from "../output-draft";
import type { InputValue } from "../input-value";

/** The YAML comment for a value that the file left to eksctl's default, where ekstack's default differs. */
export const EKSCTL_DEFAULT_COMMENT = "eksctl's default";

/** The state that the steps of one `ekstack import eksctl` share. */
export interface EksctlImportContext {
  inputRoot: InputValue;
  config: OutputDraft;
  name: string;
  region: string;
  partition: string;
  /** The Kubernetes version. It is absent for an existing cluster. */
  version?: string;
  existingCluster: boolean;
  /** The subnets of `vpc.subnets`. */
  subnets: EksctlSubnet[];
  /** The folder against which relative paths in the file are resolved. */
  folder: string;
  warnings: Set<string>;
}

export interface EksctlSubnet {
  tier: "private" | "public";
  /** The subnet's key in the file: a zone, or a name by which node groups refer to it. */
  alias: string;
  /** The subnet's id, or its CIDR range, which also identifies a subnet in an existing VPC. */
  id?: string;
  zone?: string;
  input: InputValue;
}

/** Sets a value, and adds a YAML comment that it is eksctl's default unless the file set `input` itself. */
export function setEksctlDefault(draft: OutputDraft, key: string, value: unknown, input?: InputValue): void {
  draft.set(key, value, input?.isSet ? undefined : EKSCTL_DEFAULT_COMMENT);
}
