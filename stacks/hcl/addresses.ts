import { TerraformDataSource, TerraformLocal, TerraformOutput, TerraformResource, type TerraformStack } from "cdktf";
import type { IConstruct } from "constructs";
import { Failure } from "../../src/diagnostics/failure";
import { NamedBlock } from "./blocks";
import { addressOf } from "./expression";

/** Throws if two blocks have the same Terraform address, because CDKTF would silently merge them. */
export function refuseDuplicateAddresses(stack: TerraformStack): void {
  const elementsByAddress = new Map<string, IConstruct>();
  for (const element of stack.node.findAll()) {
    const address = addressIfAny(element);
    const duplicate = address && elementsByAddress.get(address);
    if (duplicate) {
      throw new Failure(
        `${duplicate.node.path} and ${element.node.path} are both at the address ${address}.`,
        "give your construct another id.",
      );
    }
    if (address) elementsByAddress.set(address, element);
  }
}

function addressIfAny(element: IConstruct): string | undefined {
  if (TerraformResource.isTerraformResource(element) || TerraformDataSource.isTerraformDataSource(element))
    return addressOf(element);
  if (element instanceof NamedBlock) return `${element.kind}.${element.friendlyUniqueId}`;
  if (element instanceof TerraformLocal) return `locals.${element.friendlyUniqueId}`;
  return element instanceof TerraformOutput ? `output.${element.friendlyUniqueId}` : undefined;
}
