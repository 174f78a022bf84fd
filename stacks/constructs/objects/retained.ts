import type { Construct } from "constructs";
import { OBJECT_TYPE, SECRET_PREFIX, SECRET_TYPE } from "../../../src/eks/addresses";
import { BUILT_IN_KINDS } from "../../../src/eks/kubernetes/kinds";
import { objectNamed } from "../../../src/eks/kubernetes/loss";
import { forget, terraformName } from "../../hcl/blocks";
import { forgetFormat1Objects, format2DeletionName } from "../migration/object-addresses";
import { deletionNameOf, type IdentifiedObject, isBuiltIn } from "./object";

/**
 * Removes the objects that `names` lists from the state, without deleting them. `inFiles` are those of them that still
 * have a manifest.
 */
export function retainObjects(scope: Construct, names: readonly string[], inFiles: readonly IdentifiedObject[]): void {
  const addresses = names.flatMap((text) => {
    const object = objectNamed(text);
    if (!object) return [];
    const { kind, namespace, name } = object;
    // The resource that applies a custom object never deletes it, and may simply leave the stack.
    if (!BUILT_IN_KINDS.includes(kind)) return [`${OBJECT_TYPE}.${deletionNameOf(object)}`];
    const place = namespace ? [namespace, name] : [name];
    return [
      `${OBJECT_TYPE}.${terraformName(kind.toLowerCase(), ...place)}`,
      ...(kind === "Secret" ? [`${SECRET_TYPE}.${SECRET_PREFIX}${terraformName(...place)}`] : []),
    ];
  });
  const ofFormat2 = inFiles.filter((object) => !isBuiltIn(object)).map(format2DeletionName);
  forget(scope, [...addresses, ...ofFormat2.map((name) => `${OBJECT_TYPE}.${name}`)]);
  forgetFormat1Objects(scope, inFiles);
}
