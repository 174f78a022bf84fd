// The `kube` stack reads the current outputs of the `cluster` stack. A plan that is only shown, and never applied, can
// use the outputs that `cluster` will have once it is deployed.
import { kubeObjectsInStack, type StackJson, type SynthesizedStack } from "../../clients/terraform/app";
import type { PlanJson, ResourceChange } from "../../clients/terraform/plan-json";
import { adoptedEntryOf } from "../../config/adopted";
import { quoteTerraformString } from "../../data/terraform-escaping";
import { mapScalars, valueAt } from "../../data/values";
import {
  CRDS_SUFFIX,
  isBookkeepingResource,
  OBJECT_LOCAL_PREFIX,
  OBJECT_RESOURCE_TYPE,
  SECRET_PREFIX,
  SECRET_RESOURCE_TYPE,
} from "../../eks/terraform-addresses";
import { plannedValuesOf, containsUnknown, SENSITIVE, UNKNOWN_VALUE } from "./fields";
import { REASON_ADOPTED, REASON_IF_MISSING } from "./label";

const CLUSTER_OUTPUT_REFERENCE =
  /data\.(?:terraform_remote_state\.cluster\.outputs|tfe_outputs\.cluster\.\w+)\.([\w-]+)/g;

/** Returns the outputs that the plan of `cluster` adds or changes, and that `kube` uses. */
export function changedClusterOutputs({ json }: SynthesizedStack, cluster: PlanJson): Map<string, unknown> {
  const referencedOutputs = new Set(
    [...JSON.stringify(json).matchAll(CLUSTER_OUTPUT_REFERENCE)].map(([, name]) => name),
  );
  const changedOutputs = Object.entries(cluster.output_changes ?? {}).filter(
    ([name, { actions }]) => referencedOutputs.has(name) && /create|update/.test(actions.join()),
  );
  return new Map(changedOutputs.map(([name, change]) => [name, plannedValuesOf(change)]));
}

/** Returns the stack with these values in place of the outputs. The result must never be applied. */
export function withPlannedOutputs(stack: SynthesizedStack, outputs: ReadonlyMap<string, unknown>): SynthesizedStack {
  const expressionFor = (name: string, isInObject: boolean): string => {
    const value = outputs.get(name);
    // If a Kubernetes object contained a truly unknown value, the plan would show none of its fields.
    if (!isInObject && containsUnknown(value)) return "jsondecode(timestamp())";
    const constant = `jsondecode(${quoteTerraformString(JSON.stringify(value))})`;
    return name.startsWith("cross-stack-output") && !containsUnknown(value) ? `sensitive(${constant})` : constant;
  };
  const json = mapScalars(stack.json, (value, [block, local]) => {
    const isInObject = block === "locals" && String(local).startsWith(OBJECT_LOCAL_PREFIX);
    return typeof value === "string"
      ? value.replace(CLUSTER_OUTPUT_REFERENCE, (reference, name: string) =>
          outputs.has(name) ? expressionFor(name, isInObject) : reference,
        )
      : value;
  }) as StackJson;
  // These postconditions check that the current outputs suit the objects, so they are removed.
  for (const type of ["terraform_remote_state", "tfe_outputs"])
    Object.assign(valueAt(json, ["data", type, "cluster", "lifecycle"]) ?? {}, { postcondition: undefined });
  return { ...stack, variant: json };
}

/** Returns a creation for every resource of the stack, for use when there is no cluster to plan it against. */
export function predictCreations(
  { json, sources }: SynthesizedStack,
  outputs: ReadonlyMap<string, unknown>,
): ResourceChange[] {
  const resolveExpressions = (body: unknown): unknown =>
    mapScalars(body, (value) => {
      if (typeof value !== "string") return value;
      const name = new RegExp(`^\\$\\{${CLUSTER_OUTPUT_REFERENCE.source}\\}$`).exec(value)?.[1];
      if (name) return name.startsWith("cross-stack-output") ? SENSITIVE : (outputs.get(name) ?? UNKNOWN_VALUE);
      return /(?<!\$)\$\{/.test(value) ? UNKNOWN_VALUE : value.replace(/([$%])\1\{/g, "$1{");
    });
  const objects = kubeObjectsInStack(json);
  const { config } = sources;
  const reasonForAddon = ({ addon_name: name, count }: Record<string, unknown>): string | undefined => {
    const isAdoptedCluster = config.adopted?.endpoint === outputs.get("cluster_endpoint");
    if (isAdoptedCluster && adoptedEntryOf(config, "addons", String(name)) !== undefined) return REASON_ADOPTED;
    return config.existingCluster && count !== undefined ? REASON_IF_MISSING : undefined;
  };
  const toCreation = (address: string, body: object): ResourceChange => {
    const [type = "", name = ""] = address.split(".");
    const { "//": comment, depends_on, lifecycle, provisioner, ...attributes } = body as Record<string, unknown>;
    const after =
      type === OBJECT_RESOURCE_TYPE
        ? { yaml_body: JSON.stringify(resolveExpressions(objects[address])) }
        : resolveExpressions(attributes);
    const change = { actions: ["create"], before: null, after };
    // Only the provider knows which attributes of the user's own resources are sensitive, so all of them are hidden.
    const isBuiltInResource =
      [OBJECT_RESOURCE_TYPE, "aws_eks_addon"].includes(type) ||
      address in sources.blocks ||
      address.startsWith(`${SECRET_RESOURCE_TYPE}.${SECRET_PREFIX}`);
    const action_reason = type === "aws_eks_addon" ? reasonForAddon(attributes) : undefined;
    return {
      address,
      mode: "managed",
      type,
      name,
      action_reason,
      change: isBuiltInResource ? change : { ...change, after_sensitive: true },
    };
  };
  return Object.entries({ ...json.resource, module: json.module ?? {} })
    .flatMap(([type, resourcesByName]) =>
      Object.entries(resourcesByName).map(([name, body]) => toCreation(`${type}.${name}`, body)),
    )
    .filter(({ address }) => !isBookkeepingResource(address) && !address.endsWith(CRDS_SUFFIX));
}
