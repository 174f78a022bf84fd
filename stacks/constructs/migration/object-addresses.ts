// The addresses that objects had in the state of earlier releases.
import type { Construct } from "constructs";
import {
  DELETION_SUFFIX,
  FORMAT_1_OBJECT_RESOURCE_TYPE,
  OBJECT_RESOURCE_TYPE,
} from "../../../src/eks/terraform-addresses";
import { addBlocks, removeFromState } from "../../hcl/blocks";
import { type IdentifiedObject, isBuiltInKind, resourceNameOf, fullResourceNameOf } from "../objects/object-identity";

function withWrittenNamespace(object: IdentifiedObject): IdentifiedObject {
  return { ...object, namespace: object.writtenNamespace };
}

/**
 * Removes the objects from state of format 1, where they have another resource type. They stay in the cluster, and the
 * current resources take them over.
 */
export function forgetFormat1Objects(scope: Construct, objects: readonly IdentifiedObject[]): void {
  const addresses = objects.map(
    (object) => `${FORMAT_1_OBJECT_RESOURCE_TYPE}.${fullResourceNameOf(withWrittenNamespace(object))}`,
  );
  removeFromState(scope, addresses);
}

/** Returns the name that state of format 2 has for the resource that deletes a custom object. */
export function format2DeletionName(object: IdentifiedObject): string {
  return resourceNameOf(withWrittenNamespace(object)) + DELETION_SUFFIX;
}

/**
 * Moves a custom object's resources from their addresses in state of format 2, which contain the API group and any
 * namespace that the manifest gave.
 */
export function moveFormat2Object(scope: Construct, object: IdentifiedObject, deletionName: string): void {
  if (isBuiltInKind(object)) return;
  const moves = [
    [resourceNameOf(withWrittenNamespace(object)), resourceNameOf(object)],
    [format2DeletionName(object), deletionName],
  ];
  const blocks = moves
    .filter(([from, to]) => from !== to)
    .map(([from, to]) => ({ from: `${OBJECT_RESOURCE_TYPE}.${from}`, to: `${OBJECT_RESOURCE_TYPE}.${to}` }));
  addBlocks(scope, "moved", blocks);
}
