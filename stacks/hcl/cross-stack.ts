import { type IResolveContext, TerraformOutput, TerraformStack, Token } from "cdktf";
import type { Construct } from "constructs";
import { Expr, tf } from "./expression";

/**
 * Returns a value that can be used in any stack. Another stack reads it from the output `name`, which is declared on
 * first use.
 */
export function crossStackValue(scope: Construct, name: string, value: Expr): Expr {
  // The source is the token's marker, so an expression that is built from this one still knows which stack owns it.
  return new Expr(Token.asString(new CrossStackExpr(scope, name, value)));
}

class CrossStackExpr extends Expr {
  private output?: TerraformOutput;

  constructor(
    private readonly scope: Construct,
    private readonly name: string,
    private readonly value: Expr,
  ) {
    super(value.source);
  }

  override sourceIn(context: IResolveContext): string {
    const [producerStack, consumerStack] = [this.scope, context.scope].map((each) => TerraformStack.of(each)) as [
      TerraformStack,
      TerraformStack,
    ];
    if (producerStack === consumerStack) return this.value.sourceIn(context);
    const existingOutput = producerStack.node.tryFindChild(this.name);
    this.output ??=
      existingOutput instanceof TerraformOutput
        ? existingOutput
        : new TerraformOutput(this.scope, `output.${this.name}`, { value: this.value.text });
    consumerStack.addDependency(producerStack);
    return tf`${consumerStack.registerIncomingCrossStackReference(producerStack).getString(this.output.friendlyUniqueId)}`.sourceIn(
      context,
    );
  }
}
