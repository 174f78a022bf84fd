import { randomBytes, randomUUID } from "node:crypto";
import type { PlanJson, ResourceChange } from "./plan-json";
import type { StateInstance, StateResource } from "../../project/state-file";

type ResourceIdentity = Pick<ResourceChange, "type" | "name" | "index" | "provider_name">;

export interface StateEntry {
  address: string;
  resource: StateResource;
  instance: StateInstance;
}

/** An editable copy of a Terraform state (format version 4), used to repair the state. */
export class StateDraft {
  private readonly state: { lineage: string; serial: number; outputs: object; resources: StateResource[] };

  /** An empty text is the state of a stack that was never deployed. */
  constructor(text: string) {
    const parsedState = JSON.parse(text.trim() || "{}") as { lineage?: string; serial?: number };
    const emptyState = { version: 4, terraform_version: "1.10.0", outputs: {}, resources: [] };
    this.state = {
      ...emptyState,
      ...parsedState,
      lineage: parsedState.lineage || randomUUID(),
      serial: (parsedState.serial ?? 0) + 1,
    };
  }

  get text(): string {
    return JSON.stringify({
      ...this.state,
      resources: this.state.resources.filter(({ instances }) => instances.length),
    });
  }

  /** The instances of the root module's managed resources. */
  get entries(): StateEntry[] {
    return this.state.resources
      .filter(({ mode, module }) => mode === "managed" && !module)
      .flatMap((resource) =>
        resource.instances.map((instance) => {
          const indexSuffix = instance.index_key === undefined ? "" : `[${JSON.stringify(instance.index_key)}]`;
          return { address: `${resource.type}.${resource.name}${indexSuffix}`, resource, instance };
        }),
      );
  }

  findInstance({ type, name, index }: ResourceIdentity): StateEntry | undefined {
    return this.entries.find(
      ({ resource, instance }) =>
        resource.type === type && resource.name === name && instance.index_key === index && !instance.deposed,
    );
  }

  findByAddress(address: string): StateEntry | undefined {
    return this.entries.find((entry) => entry.address === address && !entry.instance.deposed);
  }

  hasResourceId(type: string, id: string): boolean {
    return this.entries.some(({ resource, instance }) => resource.type === type && instance.attributes?.id === id);
  }

  add({ type, name, index, provider_name }: ResourceIdentity, instance: StateInstance): StateEntry {
    const { resources } = this.state;
    let resource = resources.find(
      (each) => each.mode === "managed" && !each.module && each.type === type && each.name === name,
    );
    if (!resource)
      resources.push(
        (resource = { mode: "managed", type, name, provider: `provider["${provider_name}"]`, instances: [] }),
      );
    const newInstance = { index_key: index, ...instance };
    resource.instances.push(newInstance);
    return this.entries.find((entry) => entry.instance === newInstance) as StateEntry;
  }

  remove({ resource, instance }: StateEntry): void {
    resource.instances = resource.instances.filter((each) => each !== instance);
  }

  /** Marks the instance as deposed (replaced but not yet deleted), so that the next deploy deletes it last. */
  depose({ instance }: StateEntry): void {
    Object.assign(instance, {
      deposed: randomBytes(4).toString("hex"),
      create_before_destroy: true,
      status: undefined,
    });
  }

  /** Adds the outputs whose values are known in the plan. Outputs that the state already has are kept. */
  addPlannedOutputs({ planned_values }: PlanJson): void {
    const knownOutputs = Object.entries(planned_values?.outputs ?? {}).filter(
      ([, { type, value }]) => type && value !== undefined,
    );
    this.state.outputs = { ...Object.fromEntries(knownOutputs), ...this.state.outputs };
  }

  clear(): void {
    Object.assign(this.state, { outputs: {}, resources: [] });
  }
}
