import { existsSync, readFileSync } from "node:fs";

export interface StateResource {
  module?: string;
  mode: "managed" | "data";
  type: string;
  name: string;
  instances: { index_key?: string | number; status?: "tainted"; attributes?: Record<string, unknown> }[];
}

/** The parts of a Terraform state that are read. */
export interface StateFile {
  outputs: Record<string, { value: unknown } | undefined>;
  resources: StateResource[];
  /** The resources that the stack has made: no data sources, and none without an instance. */
  made: StateResource[];
}

/** An empty text is the state of a stack that was never deployed. */
export function parseState(text: string): StateFile {
  const { outputs = {}, resources = [] } = JSON.parse(text.trim() || "{}") as Partial<StateFile>;
  const made = resources.filter(({ mode, instances }) => mode === "managed" && instances.length > 0);
  return { outputs, resources, made };
}

/** The resources in a local state file. None if it is absent or Terraform is in the middle of writing it. */
export function localResources(path: string): StateResource[] {
  const text = existsSync(path) ? readFileSync(path, "utf8") : "";
  return text.trimEnd().endsWith("}") ? parseState(text).made : [];
}
