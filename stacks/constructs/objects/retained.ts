import type { Construct } from "constructs";
import { OBJECT_RESOURCE_TYPE, SECRET_PREFIX, SECRET_RESOURCE_TYPE } from "../../../src/eks/terraform-addresses";
import { BUILT_IN_KINDS } from "../../../src/eks/kubernetes/kinds";
import { parseObjectLossName } from "../../../src/eks/kubernetes/loss-names";
import { removeFromState, terraformName } from "../../hcl/blocks";
import { forgetFormat1Objects, format2DeletionName } from "../migration/object-addresses";
import { deletionResourceNameOf, type IdentifiedObject, isBuiltInKind } from "./object-identity";

/**
 * Removes the objects that `names` lists from the state, without deleting them. `declaredObjects` are those that still
 * have a manifest.
 */
export function retainObjects(
  scope: Construct,
  names: readonly string[],
  declaredObjects: readonly IdentifiedObject[],
): void {
  const addresses = names.flatMap((lossName) => {
    const object = parseObjectLossName(lossName);
    if (!object) return [];
    const { kind, namespace, name } = object;
    // The resource that applies a custom object never deletes it, and may simply leave the stack.
    if (!BUILT_IN_KINDS.includes(kind)) return [`${OBJECT_RESOURCE_TYPE}.${deletionResourceNameOf(object)}`];
    const nameParts = namespace ? [namespace, name] : [name];
    return [
      `${OBJECT_RESOURCE_TYPE}.${terraformName(kind.toLowerCase(), ...nameParts)}`,
      ...(kind === "Secret" ? [`${SECRET_RESOURCE_TYPE}.${SECRET_PREFIX}${terraformName(...nameParts)}`] : []),
    ];
  });
  const format2Names = declaredObjects.filter((object) => !isBuiltInKind(object)).map(format2DeletionName);
  removeFromState(scope, [...addresses, ...format2Names.map((name) => `${OBJECT_RESOURCE_TYPE}.${name}`)]);
  forgetFormat1Objects(scope, declaredObjects);
}
