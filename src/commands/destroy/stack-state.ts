import type { Terraform } from "../../clients/terraform/terraform";
import { valueAt } from "../../data/values";
import { TERRAFORM_ADDRESS } from "../../eks/terraform-addresses";
import { accountIdsInState, parseState } from "../../project/state-file";

interface DeployedResource {
  /** The address without the instance key, so that `terraform state rm` removes every instance. */
  address: string;
  type: string;
  name: string;
  attributes: Record<string, unknown>;
}

/** The resources in a stack's Terraform state, on any backend. */
export class StackState {
  private constructor(
    readonly resources: DeployedResource[],
    readonly hasOutputs: boolean,
    /** The accounts that it may have been deployed to. */
    readonly accounts: string[],
  ) {}

  static async pull(terraform: Pick<Terraform, "run">): Promise<StackState> {
    const state = parseState(await terraform.run("state", "pull"));
    const resources = state.managedResources.flatMap(({ module, type, name, instances }) => {
      const address = [module, type, name].filter(Boolean).join(".");
      return instances.map(({ attributes = {} }) => ({ address, type, name, attributes }));
    });
    return new StackState(resources, "cluster_endpoint" in state.outputs, accountIdsInState(state));
  }

  get isEmpty(): boolean {
    return this.resources.length === 0;
  }

  attributesAt(address: string): Record<string, unknown> | undefined {
    return this.resources.find((each) => each.address === address)?.attributes;
  }

  /** The value of `protect` that was last deployed. */
  get isProtected(): boolean {
    return valueAt(this.attributesAt(TERRAFORM_ADDRESS.guard), ["input", "value", "protect"]) === true;
  }

  /** The id and ARN of everything that Terraform will delete by itself. */
  get ids(): string[] {
    return this.resources.flatMap(({ attributes: { id, arn } }) =>
      [id, arn].filter((each) => typeof each === "string"),
    );
  }
}
