// Types for Terraform's JSON plan and its diagnostics.

export interface Diagnostic {
  severity: "error" | "warning";
  summary: string;
  detail: string;
  address?: string;
  range?: { filename: string; start: { line: number } };
  snippet?: { context: string | null; code: string };
}

export interface PlannedChange {
  actions: string[];
  before: unknown;
  after: unknown;
  after_unknown?: Record<string, unknown>;
  before_sensitive?: unknown;
  after_sensitive?: unknown;
  replace_paths?: (string | number)[][];
  /** Set if an `import` block brings the resource into the state. */
  importing?: { id?: string };
}

export interface ResourceChange {
  address: string;
  /** Set if a `moved` block applies to it. */
  previous_address?: string;
  mode: "managed" | "data" | "ephemeral";
  type: string;
  name: string;
  index?: string | number;
  module_address?: string;
  provider_name?: string;
  /** Set on an object that an earlier deploy replaced, and has not yet deleted. */
  deposed?: string;
  change: PlannedChange;
  action_reason?: string;
}

/** The parts of `terraform show -json` that are read. */
export interface PlanJson {
  terraform_version?: string;
  planned_values?: {
    outputs?: Record<string, { value?: unknown; type?: unknown; sensitive: boolean }>;
    root_module: { resources?: { address: string; schema_version: number }[] };
  };
  resource_changes?: ResourceChange[];
  /** Changes made outside Terraform, relative to the prior state. */
  resource_drift?: ResourceChange[];
  prior_state?: {
    values?: { root_module: { resources?: { mode: string; values: unknown; sensitive_values: unknown }[] } };
  };
  variables?: Record<string, { value: unknown }>;
  configuration?: { root_module: { variables?: Record<string, { sensitive?: boolean }> } };
  output_changes?: Record<string, PlannedChange>;
}

export interface SavedPlan {
  /** Also false if the diagnostics contain errors. */
  hasChanges: boolean;
  /** The saved plan file to apply. A speculative plan may have none. */
  file?: string;
  json: PlanJson;
  diagnostics: Diagnostic[];
}

export const isErrorDiagnostic = ({ severity }: Diagnostic): boolean => severity === "error";

/** Extracts the diagnostics from Terraform's JSON-lines output. */
export function parseDiagnostics(log: string): Diagnostic[] {
  return log
    .split("\n")
    .filter((line) => /^\{"@level".*\}$/.test(line))
    .flatMap((line) => (JSON.parse(line) as { diagnostic?: Diagnostic }).diagnostic ?? []);
}
