import { DataAwsCallerIdentity } from "@cdktf/provider-aws/lib/data-aws-caller-identity";
import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { type TerraformElement, TerraformResource, TerraformStack } from "cdktf";
import type { Construct, Node } from "constructs";
import { mapScalars } from "../src/data/values";
import { Failure } from "../src/diagnostics/failure";
import {
  CHART_RESOURCE_TYPE,
  OBJECT_RESOURCE_TYPE,
  FARGATE_PROFILE_RESOURCE_TYPE,
  type StackMetadata,
} from "../src/eks/terraform-addresses";
import type { DrainStepInput } from "../src/eks/drain-step";
import { ACCOUNT_ID_PLACEHOLDER } from "../src/eks/placeholders";
import type { StateLocation } from "../src/eks/state-location";
import { exitWith } from "../src/project/project";
import { StateBackend } from "./backend";
import { Component } from "./constructs/component";
import { Guard } from "./constructs/guards/destroy-guard";
import { LossGuard, type LossGuardProps } from "./constructs/guards/loss-guard";
import { type GuardedStackJson, ResourceGuard } from "./constructs/guards/resource-guard";
import { refuseDuplicateAddresses } from "./hcl/addresses";
import { requireNewerAwsProvider } from "./aws-provider";
import { addressOf, type Expr, tf } from "./hcl/expression";
import { remoteState } from "./hcl/remote-state";
import { literals } from "./hcl/text";

export interface BaseStackProps extends StackMetadata {
  target: DrainStepInput["target"];
  tags: Record<string, string>;
  protect: boolean;
  state: StateLocation;
  /** Whether the config contains the placeholder for the AWS account id. */
  usesAccountId: boolean;
}

/** Our resources of these types are protected under the name of their object, chart or profile, not by address. */
const TYPES_PROTECTED_BY_NAME = [OBJECT_RESOURCE_TYPE, CHART_RESOURCE_TYPE, FARGATE_PROFILE_RESOURCE_TYPE];

/** The parts that both stacks share: a backend, the AWS provider, stable Terraform addresses and the destroy guard. */
export abstract class BaseStack extends TerraformStack {
  readonly caller: DataAwsCallerIdentity;
  readonly state: StateLocation;
  protected readonly guard: Guard;
  /** Maps each placeholder in the config to the expression that replaces it, for values that only a plan can know. */
  protected readonly placeholderValues = new Map<string, Expr>();
  /** The deploy command that messages tell the user to run. */
  protected readonly deployCommand: string;
  private resourceGuard?: ResourceGuard;

  constructor(
    scope: Construct,
    id: string,
    { stack, clusterStack, target, tags, protect, state, usesAccountId }: BaseStackProps,
  ) {
    refuseDuplicateStack(scope, id, state);
    super(scope, id);
    const { name, region, accountId, assumeRole } = target;
    this.state = state;
    this.deployCommand =
      id === stack && clusterStack === "cluster" ? "cdktf deploy cluster kube" : "npx ekstack deploy";
    // Ephemeral resources and native S3 state locking both need Terraform 1.10.
    this.addOverride("terraform.required_version", ">= 1.10.0");
    this.addOverride("//.metadata.ekstack", { stack, clusterStack } satisfies StackMetadata);
    new StateBackend(this, "backend", state);
    requireNewerAwsProvider(this);
    new AwsProvider(this, "aws", {
      region,
      allowedAccountIds: accountId ? [accountId] : undefined,
      assumeRole: assumeRole && [
        literals({ roleArn: assumeRole.arn, sessionName: assumeRole.sessionName, externalId: assumeRole.externalId }),
      ],
      defaultTags: Object.keys(tags).length ? [{ tags: literals(tags) }] : undefined,
    });
    this.caller = new DataAwsCallerIdentity(this, "current");
    if (usesAccountId) this.placeholderValues.set(ACCOUNT_ID_PLACEHOLDER, tf`${this.caller}.account_id`);
    this.guard = new Guard(this, "Guard", { cluster: name, protect, deployCommand: this.deployCommand });
  }

  /** Returns the outputs of this stack's last deploy, or null on the first deploy, when there is no state to read. */
  protected readDeployedOutputs(isFirstDeploy: Expr): Expr {
    remoteState(this, "deployed", this.state).addOverride("count", tf`${isFirstDeploy} ? 0 : 1`);
    return tf`one(data.terraform_remote_state.deployed[*].outputs)`;
  }

  /** Protects the stack's Terraform resources. Returns the guard that constructs use to protect everything else. */
  protected guardLosses(props: LossGuardProps, adoptedRoles: readonly string[] = []): LossGuard {
    const guard = new LossGuard(this, "LossGuard", props);
    this.resourceGuard = new ResourceGuard(this, "ResourceGuard", { guard, adoptedRoles });
    return guard;
  }

  override toTerraform(): unknown {
    refuseDuplicateAddresses(this);
    const json = super.toTerraform() as GuardedStackJson;
    const resourcesProtectedByName = this.node
      .findAll()
      .filter(TerraformResource.isTerraformResource)
      .filter(
        ({ node, terraformResourceType }) =>
          node.scope instanceof Component && TYPES_PROTECTED_BY_NAME.includes(terraformResourceType),
      );
    try {
      this.resourceGuard?.applyTo(json, new Set(resourcesProtectedByName.map(addressOf)));
    } catch (error) {
      if (error instanceof Failure) exitWith(error);
      throw error;
    }
    if (this.placeholderValues.size === 0) return json;
    // Every string of Terraform's JSON is a template, and so is every quoted string within an expression.
    const fillPlaceholders = (text: string): string =>
      [...this.placeholderValues].reduce(
        (result, [placeholder, { source }]) => result.replaceAll(placeholder, () => `\${${source}}`),
        text,
      );
    return mapScalars(json, (value) => (typeof value === "string" ? fillPlaceholders(value) : value), fillPlaceholders);
  }

  protected override allocateLogicalId(element: TerraformElement | Node): string {
    const node = "node" in element ? element.node : element;
    return node.scope instanceof Component ? node.id.replace(/.*\./, "") : super.allocateLogicalId(element);
  }
}

/**
 * Throws if the app already has a stack with this id or this state. CDKTF names a stack's folder by its id alone,
 * wherever the stack is in the construct tree.
 */
function refuseDuplicateStack(scope: Construct, id: string, state: StateLocation): void {
  for (const otherStack of scope.node.root.node.findAll().filter(TerraformStack.isStack)) {
    if (otherStack.node.id === id) {
      throw new Failure(
        `The app already has a stack "${id}" (${otherStack.node.path}), which this one would overwrite.`,
        `give each stack an id of its own, such as { id: "prod-${id}" }.`,
      );
    }
    if (otherStack instanceof BaseStack && JSON.stringify(otherStack.state) === JSON.stringify(state)) {
      throw new Failure(
        `Stacks "${otherStack.node.id}" and "${id}" would keep one state, and each deploy would destroy the other's resources.`,
        "give each cluster a name or a region of its own, and on Terraform Cloud its own workspaces.",
      );
    }
  }
}
