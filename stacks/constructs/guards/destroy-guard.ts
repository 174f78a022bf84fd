import { Lazy, TerraformModule, TerraformResource, TerraformStack } from "cdktf";
import type { Construct } from "constructs";
import { terraformData } from "../../hcl/blocks";
import { addressOf, type Expr, tf } from "../../hcl/expression";
import { Component } from "../component";

export interface GuardProps {
  /** The cluster's name. */
  readonly cluster: string;
  /** @default true */
  readonly protect?: boolean;
  /** What the message tells the user to run. @default "cdktf deploy cluster kube" */
  readonly deployCommand?: string;
}

const protectedClusterMessage = (deployCommand: string): string =>
  [
    "Cluster %s is protected. Nothing was deleted.",
    `To destroy it: set protect: false, run ${deployCommand}, then destroy again.`,
    `To keep it: run ${deployCommand}, which restores the outputs that Terraform has just erased.`,
    "If the deploy cannot finish, set EKSTACK_UNPROTECT to the name of the cluster to bypass this guard.",
  ].join("\n");

const REFUSE_DESTROY_COMMAND = '[ "$EKSTACK_UNPROTECT" = "$CLUSTER" ] || { echo "$MESSAGE" >&2; exit 1; }';

/**
 * Stops a destroy before anything is deleted. The guard depends on every resource of its stack, so it is destroyed
 * first. It reads the deployed value of `protect`, so an edit that was never deployed does not disable it.
 */
export class Guard extends Component {
  /** The version of ekstack's state layout (its format) with which the stack was first deployed. */
  readonly format: Expr;
  private readonly excludedResources = new Set<unknown>();

  constructor(scope: Construct, id: string, props: GuardProps) {
    super(scope, id);
    const { cluster, protect = true, deployCommand = "cdktf deploy cluster kube" } = props;
    // The list is computed at synth, so that it covers what the user adds to the stack afterwards.
    const listDependencies = (): string[] =>
      TerraformStack.of(this)
        .node.findAll()
        .flatMap((block) => {
          if (block instanceof TerraformModule) return [`module.${block.friendlyUniqueId}`];
          const isDependency = block.node.scope !== this && !this.excludedResources.has(block);
          return TerraformResource.isTerraformResource(block) && isDependency ? [addressOf(block)] : [];
        })
        .sort();

    const guard = terraformData(this, "guard", {
      input: { cluster, protect },
      // This is the state's format. Replacing the guard would run its destroy provisioner, so it keeps its first value.
      triggers_replace: 3,
      lifecycle: { ignore_changes: ["triggers_replace"] },
      depends_on: Lazy.anyValue({ produce: listDependencies }),
      provisioner: [
        {
          "local-exec": {
            when: "destroy",
            quiet: true,
            command: tf`self.input.protect ? ${REFUSE_DESTROY_COMMAND} : "exit 0"`,
            environment: {
              CLUSTER: tf`self.input.cluster`,
              MESSAGE: tf`format(${protectedClusterMessage(deployCommand)}, self.input.cluster)`,
            },
          },
        },
      ],
    });
    this.format = tf`coalesce(${guard}.triggers_replace, 1)`;
  }

  /** Excludes a resource from the guard's dependencies. A resource that reads the guard would otherwise be a cycle. */
  comesBefore(resource: TerraformResource): void {
    this.excludedResources.add(resource);
  }
}
