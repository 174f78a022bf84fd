import { type TerraformCondition, TerraformStack } from "cdktf";
import { Construct } from "constructs";
import { NamedBlock, terraformData } from "../hcl/blocks";
import { Expr, tf } from "../hcl/expression";

/**
 * The base class of ekstack's constructs. In our two stacks, the blocks of a component have fixed Terraform names. A
 * block with the id `private` (or `subnet.private`, where ids would clash) is named `private` however the constructs
 * are nested, so that moving code changes no address in the state. Any other stack names the blocks by their construct
 * path, as it does every resource.
 */
export class Component extends Construct {
  /** Declares a local. Terraform quotes a failed condition in full, and a name reads better than a long expression. */
  protected local(name: string, value: Expr | object): Expr {
    return referenceTo(new NamedBlock(this, "locals", name, value));
  }

  /** Returns a precondition that fails if any of `errorMessages` is not empty. */
  protected conditionFor(name: string, errorMessages: Expr): TerraformCondition {
    const failureMessages = this.local(`${name}_refusals`, tf`compact(${errorMessages})`);
    return {
      condition: tf`length(${failureMessages}) == 0`.text,
      errorMessage: tf`join(${"\n\n"}, ${failureMessages})`.text,
    };
  }

  /** Fails the plan if any of these reasons is not empty. One resource holds all such preconditions of a stack. */
  protected refuseFor(name: string, errorMessages: Expr): void {
    const stack = TerraformStack.of(this);
    const preconditions = (stack.node.tryFindChild("Preconditions") ?? new Preconditions(stack)) as Preconditions;
    preconditions.conditions.push(this.conditionFor(name, errorMessages));
  }

  /** Shows a warning in every plan while the condition is false. */
  protected warnUnless(name: string, condition: Expr, message: string): void {
    const assert = [{ condition: this.local(`${name}_ok`, condition), error_message: message }];
    new NamedBlock(this, "check", name, { assert });
  }
}

class Preconditions extends Component {
  readonly conditions: TerraformCondition[] = [];

  constructor(stack: TerraformStack) {
    super(stack, "Preconditions");
    terraformData(this, "preconditions", {}, { lifecycle: { precondition: this.conditions } });
  }
}

export function referenceTo({ kind, friendlyUniqueId }: NamedBlock): Expr {
  return new Expr(`${kind === "variable" ? "var" : "local"}.${friendlyUniqueId}`);
}
