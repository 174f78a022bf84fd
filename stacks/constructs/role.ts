import type { TerraformResource } from "cdktf";
import type { Construct } from "constructs";
import { hasToken } from "../../src/data/tokens";
import { Failure } from "../../src/diagnostics/failure";
import type { ClusterId } from "../../src/eks/names";
import { awsManagedPolicyArn } from "../../src/eks/policies";
import { partitionOf } from "../../src/eks/regions";
import { IamRole, IamRolePolicy, IamRolePolicyAttachment } from "../hcl/aws-resources";
import { withReason, forEach, ignoreChanges, onlyIf, terraformName } from "../hcl/blocks";
import { EACH_KEY, type Expr, tf } from "../hcl/expression";
import { forEachMapOf, sortedUnique } from "../hcl/sets";
import { jsonText, literals, text } from "../hcl/text";
import { Component } from "./component";

/** An IAM role that existed before the stack adopted it. */
export interface ExistingRole {
  readonly path: string;
  /** The statements of its trust policy. */
  readonly trust: Record<string, unknown>[];
  /** Its managed policies. */
  readonly policies: readonly string[];
  /** Its ARN, if it has an access entry. */
  readonly entryArn?: string;
}

/** What all roles of a cluster have in common. */
export interface IamSettings {
  /** @default "/" */
  readonly path?: string;
  /** The ARN of a policy. @default none */
  readonly permissionsBoundary?: string;
  /** The adopted roles, by name. Each keeps its path, trust policy and managed policies. @default none */
  readonly existingRoles?: ReadonlyMap<string, ExistingRole>;
}

export interface RoleProps extends IamSettings {
  readonly name: string;
  readonly description: string;
  /** The statement of its trust policy, such as `trustService` gives. */
  readonly trust: object;
  /** Why it exists, for `ekstack explain`. @default its description */
  readonly reason?: string;
  /** Adds to the trust policy of an existing role. @default that policy is kept */
  readonly amendTrust?: (statements: Record<string, unknown>[]) => object[];
  /** The managed policies that every such role starts with. An existing role keeps its own instead. @default none */
  readonly usualPolicies?: readonly string[];
  /** Further managed policies, by ARN. @default none */
  readonly policies?: readonly string[];
  /** The statements of inline policies, by policy name. A policy without statements is left out. @default none */
  readonly inline?: Record<string, readonly object[]>;
  /** Updates whatever uses the role before the role or one of its policies is deleted. @default false */
  readonly outlivesUsers?: boolean;
  /** Refuses a change of the role's name or path, with this advice. @default the role may be replaced */
  readonly fixedBecause?: string;
  /** Creates the role only while this condition is true. The resource then has a count. @default always */
  readonly when?: Expr;
}

export function trustService(service: string, ...moreActions: string[]): object {
  return { Effect: "Allow", Principal: { Service: service }, Action: ["sts:AssumeRole", ...moreActions] };
}

export function awsManagedPolicyArns({ region }: ClusterId, ...names: string[]): string[] {
  return names.map((name) => awsManagedPolicyArn(partitionOf(region), name));
}

export function rolePath({ existingRoles, path = "/" }: IamSettings, name: string): string {
  return existingRoles?.get(name)?.path ?? path;
}

/** An IAM role with its policies. In our two stacks, `id` is its Terraform name. */
export class Role extends Component {
  readonly resource: IamRole;
  /** The role with its policies. Depend on these, or AWS may see the role without its permissions. */
  readonly resources: TerraformResource[];
  /** Has an instance for each managed policy whose ARN is known at synth. */
  readonly attachments?: IamRolePolicyAttachment;
  readonly existing?: ExistingRole;

  private readonly policyAttributes: { role: string; lifecycle?: { createBeforeDestroy: boolean } };

  constructor(
    scope: Construct,
    id: string,
    readonly props: RoleProps,
  ) {
    super(scope, id);
    const { name, when, reason } = props;
    if (!props.trust)
      throw new Failure(
        `Role ${this.node.path} has no trust policy.`,
        "call it as `new Role(scope, id, { name, description, trust })`.",
      );
    const existing = (this.existing = props.existingRoles?.get(name));
    const lifecycle = props.outlivesUsers ? { createBeforeDestroy: true } : undefined;
    this.resource = new IamRole(this, `role.${id}`, {
      name,
      path: rolePath(props, name),
      description: literals(props.description),
      permissionsBoundary: literals(props.permissionsBoundary),
      assumeRolePolicy: policyDocumentJson(
        existing ? (props.amendTrust?.(existing.trust) ?? existing.trust) : [props.trust],
      ),
      lifecycle,
    });
    this.resources = [this.resource];
    if (reason) withReason(reason, this.resource);
    if (props.fixedBecause) this.refuseRename(rolePath(props, name), name, props.fixedBecause);
    if (when) onlyIf(when, this.resource);
    this.policyAttributes = { role: when ? tf`one(${this.resource}[*].name)`.text : this.resource.name, lifecycle };

    const policyArns = [...(existing?.policies ?? props.usualPolicies ?? []), ...(props.policies ?? [])];
    const literalArns = sortedUnique(policyArns.filter((arn) => !hasToken(arn)));
    const tokenArns = policyArns.filter(hasToken);
    if (literalArns.length)
      this.attachments = this.attach(
        id,
        tf`toset(${when ? tf`${when} ? ${literalArns} : []` : literalArns})`,
        EACH_KEY,
      );
    if (tokenArns.length) this.attach(`${id}_by_reference`, forEachMapOf(tokenArns), tf`each.value`);
    for (const [policy, statements] of Object.entries(props.inline ?? {})) this.addInlinePolicy(policy, statements);
  }

  /** Adds an inline policy, unless there are no statements. */
  addInlinePolicy(name: string, statements: readonly object[]): void {
    if (statements.length === 0) return;
    // IAM would silently overwrite a policy of the same name that an existing role came with.
    const policy = { name: this.existing ? `ekstack-${name}` : name, policy: policyDocumentJson(statements) };
    this.resources.push(
      new IamRolePolicy(this, `${this.node.id}_${terraformName(name)}`, { ...policy, ...this.policyAttributes }),
    );
  }

  private attach(name: string, instances: Expr, arn: Expr): IamRolePolicyAttachment {
    const attachments = new IamRolePolicyAttachment(this, `policies.${name}`, {
      policyArn: arn.text,
      ...this.policyAttributes,
    });
    this.resources.push(forEach(instances, attachments));
    return attachments;
  }

  /** Refuses a change of name or path. Changes to both are ignored, so `self` has the deployed values. */
  private refuseRename(path: string, name: string, advice: string): void {
    ignoreChanges(this.resource, "name", "path");
    const postcondition = {
      condition: tf`self.name == ${name} && self.path == ${path}`.text,
      errorMessage: text`Role ${tf`self.path`}${tf`self.name`} cannot become ${path + name}. ${advice}`,
    };
    this.resource.lifecycle = { ...this.resource.lifecycle, postcondition: [postcondition] };
  }
}

function policyDocumentJson(statements: readonly object[]): string {
  const Statement = statements.map((each) => ("Effect" in each ? each : { Effect: "Allow", ...each }));
  return jsonText({ Version: "2012-10-17", Statement });
}
