import type { Construct } from "constructs";
import { OBJECT_RESOURCE_TYPE, SECRET_PREFIX, SECRET_RESOURCE_TYPE } from "../../../src/eks/terraform-addresses";
import { BUILT_IN_KINDS } from "../../../src/eks/kubernetes/kinds";
import { parseObjectLossName } from "../../../src/eks/kubernetes/loss-names";
import { removeFromState, terraformName } from "../../hcl/blocks";
import { forgetFormat1Objects, format2DeletionName } from "../migration/object-addresses";
import { deletionResourceNameOf, type IdentifiedObject, isBuiltInKind } from "./object-identity";

/**
 * Removes the objects that `names` lists from the state, without deleting them. `inFiles` are those of them that still
 * have a manifest.
 */
export function retainObjects(scope: Construct, names: readonly string[], inFiles: readonly IdentifiedObject[]): void {
  const addresses = names.flatMap((text) => {
    const object = parseObjectLossName(text);
    if (!object) return [];
    const { kind, namespace, name } = object;
    // The resource that applies a custom object never deletes it, and may simply leave the stack.
    if (!BUILT_IN_KINDS.includes(kind)) return [`${OBJECT_RESOURCE_TYPE}.${deletionResourceNameOf(object)}`];
    const place = namespace ? [namespace, name] : [name];
    return [
      `${OBJECT_RESOURCE_TYPE}.${terraformName(kind.toLowerCase(), ...place)}`,
      ...(kind === "Secret" ? [`${SECRET_RESOURCE_TYPE}.${SECRET_PREFIX}${terraformName(...place)}`] : []),
    ];
  });
  const ofFormat2 = inFiles.filter((object) => !isBuiltInKind(object)).map(format2DeletionName);
  removeFromState(scope, [...addresses, ...ofFormat2.map((name) => `${OBJECT_RESOURCE_TYPE}.${name}`)]);
  forgetFormat1Objects(scope, inFiles);
}
