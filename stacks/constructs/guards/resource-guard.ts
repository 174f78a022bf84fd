import type { Construct } from "constructs";
import { valueAt } from "../../../src/data/values";
import { Failure } from "../../../src/diagnostics/failure";
import {
  TERRAFORM_ADDRESS,
  PROTECTION_RECORDS,
  PROTECTED_RESOURCES_LOCAL,
  recordAddress,
} from "../../../src/eks/terraform-addresses";
import { isDisposableResource } from "../../../src/eks/disposable";
import { isResourceAddress } from "../../../src/eks/kubernetes/loss-names";
import { shortHash } from "../../../src/eks/names";
import { Expr, tf } from "../../hcl/expression";
import { Component } from "../component";
import { type LossGuard, withEmptyHashes } from "./loss-guard";

type ResourceBody = { lifecycle?: object; depends_on?: string[]; count?: unknown };

/** The parts of a stack's JSON that this guard reads and writes. */
export interface GuardedStackJson {
  resource: Record<string, Record<string, ResourceBody>>;
  module?: Record<string, ResourceBody>;
  locals: Record<string, unknown>;
  moved?: { from: string; to: string }[];
  removed?: { from: string; lifecycle?: { destroy?: boolean } }[];
}

export interface ResourceGuardProps {
  guard: LossGuard;
  /** The names of the IAM roles that existed before the stack. */
  adoptedRoles: readonly string[];
}

const EXEMPT_LOCAL = "moved_or_removed_resources";

/**
 * Protects every resource and module of a stack that is not disposable, the app's own included, and carries out
 * `retain` for them. It works on the finished JSON, so that it also sees what overrides and aspects have added.
 */
export class ResourceGuard extends Component {
  constructor(
    scope: Construct,
    id: string,
    private readonly props: ResourceGuardProps,
  ) {
    super(scope, id);
    props.guard.record(this, "resources", withEmptyHashes(new Expr(`local.${PROTECTED_RESOURCES_LOCAL}`)));
    props.guard.addExempt(new Expr(`local.${EXEMPT_LOCAL}`));
  }

  /** `guardedElsewhere` has the addresses of the resources that are protected under another name. */
  applyTo(json: GuardedStackJson, guardedElsewhere: ReadonlySet<string>): void {
    const { guard, adoptedRoles } = this.props;
    const movedOrRemovedAddresses = [
      ...(json.moved ?? []).map(({ from }) => from),
      ...(json.removed ?? []).filter(({ lifecycle }) => lifecycle?.destroy === false).map(({ from }) => from),
    ];
    for (const address of new Set(guard.retain.filter(isResourceAddress).flatMap(withPolicyAttachments)))
      retainResource(json, address);

    const protectedAddresses = Object.keys(json.module ?? {}).map((name) => `module.${name}`);
    for (const [type, resources] of Object.entries(json.resource)) {
      for (const [name, body] of Object.entries(resources)) {
        const address = `${type}.${name}`;
        // A role with a count is created by the stack, even if it has the name of an adopted role.
        const isDisposable = isDisposableResource({ type, name }, body, body.count === undefined ? adoptedRoles : []);
        if (isDisposable || address === TERRAFORM_ADDRESS.cluster || guardedElsewhere.has(address)) continue;
        protectedAddresses.push(address);
        const isLossAllowed = guard.allowLoss.some((entry) => entry.replace(/\[.*/, "") === address);
        if (guard.protect && !isLossAllowed) body.lifecycle = { ...body.lifecycle, prevent_destroy: true };
      }
    }

    // The app's own `moved` and `removed` blocks delete nothing, so their old addresses need no protection.
    const exemptAddresses = [...new Set(movedOrRemovedAddresses)].filter(
      (address) => !/^(terraform_data|kubernetes_manifest|kubectl_manifest)\./.test(address),
    );
    const unlistedAddresses = exemptAddresses.filter(
      (address) => !protectedAddresses.includes(address) && !guard.unprotectedNames.includes(address),
    );
    for (const address of unlistedAddresses) {
      const key = tf`[${address}]`.source;
      const move = { from: recordAddress(PROTECTION_RECORDS.resources) + key, to: recordAddress("allowed_loss") + key };
      (json.moved ??= []).push(move);
    }
    json.locals[PROTECTED_RESOURCES_LOCAL] = protectedAddresses.sort();
    json.locals[EXEMPT_LOCAL] = unlistedAddresses;
  }
}

/** Adds a role's policy attachments to its address. A retained role would be useless without its policies. */
function withPolicyAttachments(address: string): string[] {
  const name = /^aws_iam_role\.([\w-]+)$/.exec(address)?.[1];
  return name ? [address, `aws_iam_role_policy_attachment.${name}`] : [address];
}

/** Removes the resource from the state without deleting it, and from the JSON if the app still declares it. */
function retainResource(json: GuardedStackJson, address: string): void {
  const [type = "", name = "", key] = address.split(/[.[]/);
  if (json.removed?.some((block) => block.from === address)) return;
  // The resource is first moved to a separate address. A `removed` block cannot name one instance, and Terraform
  // reports a cycle if it forgets a dependency of a node group while it deletes that group.
  const temporaryAddress = `${type}.retained_${shortHash(address)}`;
  (json.moved ??= []).push({ from: address, to: temporaryAddress });
  (json.removed ??= []).push({ from: temporaryAddress, lifecycle: { destroy: false } });

  const declaredBlocks = type === "module" ? json.module : json.resource[type];
  if (key !== undefined || !declaredBlocks?.[name]) return;
  Reflect.deleteProperty(declaredBlocks, name);
  if (Object.keys(declaredBlocks).length === 0) Reflect.deleteProperty(type === "module" ? json : json.resource, type);
  for (const body of Object.values(json.resource).flatMap((resources) => Object.values(resources)))
    body.depends_on &&= body.depends_on.filter((other) => other !== address);

  const referencingSections = ["resource", "data", "module", "locals", "output"].map((section) =>
    valueAt(json, [section]),
  );
  // Within quotes in an expression, the address is only text.
  const reference = new RegExp(String.raw`(?<![\w.]|\\")${type}\.${name}(?![\w-])`);
  if (reference.test(JSON.stringify(referencingSections))) {
    throw new Failure(
      `retain lists ${address}, but the stack still refers to it.`,
      "remove the setting or the code that creates it, and whatever uses it. The resource keeps running.",
      1,
    );
  }
}
