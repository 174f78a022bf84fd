import { TerraformOutput, TerraformStack } from "cdktf";
import type { Construct } from "constructs";
import { ACCESS_POLICIES } from "../../../src/eks/access";
import { recordAddress } from "../../../src/eks/terraform-addresses";
import { addBlocks, recordOnce } from "../../hcl/blocks";
import { type Expr, tf } from "../../hcl/expression";
import type { Access } from "../access";
import { Component } from "../component";

export interface AdminGuardProps {
  access: Access;
  callerArn: Expr;
  /** The outputs of the stack's last deploy, or null. */
  deployedOutputs: Expr;
  /** Whether this state has been deployed to a cluster that still runs. */
  wasDeployed: Expr;
  /** Whether the state is from a release that kept no record of the admins. */
  predatesRecords: Expr;
  hasCreatorAdmin: boolean;
  /** Whether the cluster is managed elsewhere, and so has admins that this stack does not know. */
  hasOtherAdmins: boolean;
}

/** Refuses an edit that removes the deployer's own admin access, or that leaves no admin who is known to exist. */
export class AdminGuard extends Component {
  constructor(scope: Construct, id: string, props: AdminGuardProps) {
    super(scope, id);
    const isAdmin = tf`grant.policy == ${ACCESS_POLICIES["cluster-admin"]} && grant.namespaces == null`;
    // `associated_at` is unknown until EKS has created the association, so a failed deploy adds no one to the output.
    new TerraformOutput(TerraformStack.of(this), "cluster_admins", {
      description: "The principals to which this stack has granted cluster-admin",
      value:
        tf`[for key, grant in ${props.access.wanted} : grant.principal if ${isAdmin} && ${props.access.grants}[key].associated_at != "-"]`
          .text,
    });

    const desiredAdmins = this.local(
      "wanted_admins",
      tf`[for grant in ${props.access.wanted} : grant.principal if ${isAdmin}]`,
    );
    const deployedAdmins = this.local(
      "deployed_admins",
      tf`try(${props.deployedOutputs}.cluster_admins, ${props.hasCreatorAdmin ? [] : this.formerCreator()})`,
    );
    // A session's ARN has its role's account and name, but not its path.
    const normalizeArn = (arn: Expr): Expr =>
      tf`lower(replace(replace(${arn}, ${"/:sts::(\\d+):assumed-role/([^/]+)/.*/"}, ":iam::$1:role/$2"), ${"/:(role|user)/.*//"}, ":$1/"))`;
    const callerArnsIn = (arns: Expr): Expr =>
      tf`[for arn in ${arns} : arn if ${normalizeArn(tf`arn`)} == ${normalizeArn(props.callerArn)}]`;
    const staysAdmin = this.local("caller_is_admin", tf`length(${callerArnsIn(desiredAdmins)}) > 0`);
    const callerAdminArn = this.local("caller_as_admin", tf`join("", ${callerArnsIn(deployedAdmins)})`);

    const selfLockoutError = tf`${callerAdminArn} != "" && !${staysAdmin} ? format(${SELF_LOCKOUT_MESSAGE}, ${callerAdminArn}) : ""`;
    const keepsKnownAdmin = tf`length(${deployedAdmins}) == 0 || length(setintersection(${deployedAdmins}, ${desiredAdmins})) > 0`;
    const noKnownAdminError = tf`${callerAdminArn} != "" || ${staysAdmin} || ${keepsKnownAdmin} ? "" : format(${NO_KNOWN_ADMIN_MESSAGE}, join(", ", ${deployedAdmins}))`;
    const noOutputsError = tf`!${staysAdmin} && ${this.isEditedWithoutOutputs(desiredAdmins, props)} ? ${NO_OUTPUTS_MESSAGE} : ""`;
    this.refuseFor(
      "admins",
      tf`${[selfLockoutError, noOutputsError, ...(props.hasOtherAdmins ? [] : [noKnownAdminError])]}`,
    );
  }

  /**
   * Returns whether the admins are edited while the stack has no outputs. A refused destroy erases the outputs, and
   * with them the list of deployed admins. An expression cannot read the previous value of a `terraform_data` record,
   * but it can detect that the record is being replaced, which means that the admins have changed.
   */
  private isEditedWithoutOutputs(desiredAdmins: Expr, props: AdminGuardProps): Expr {
    const record = recordOnce(this, "admins", tf`plantimestamp()`, [tf`join(" ", sort(${desiredAdmins}))`]);
    const isEdited = tf`${record}.input == plantimestamp()`;
    const areOutputsErased = tf`${props.wasDeployed} && !can(${props.deployedOutputs}.cluster_endpoint)`;
    // On a cluster that is managed elsewhere, the deployer is seldom one of our admins, and the cluster's owner can
    // undo a mistake.
    const isExempt = props.hasOtherAdmins ? props.predatesRecords : false;
    return this.local("admins_are_unchecked", tf`${areOutputsErased} && ${isEdited} && !${isExempt}`);
  }

  /**
   * Returns the creator as the deployed admin. State of format 1 (an earlier release) has no list of admins, but it has
   * the creator, in a record that turning `creatorAdmin` off would drop.
   */
  private formerCreator(): Expr {
    const record = recordOnce(this, "former_creator", tf`""`);
    addBlocks(this, "moved", [{ from: recordAddress("creator"), to: tf`${record}`.source }]);
    return tf`compact([${record}.input])`;
  }
}

const SELF_LOCKOUT_MESSAGE = [
  "This deploy would take cluster-admin from %s, which is running it, and which the kube stack would call the cluster as.",
  "Keep that admin, and deploy the new ones first. Then let one of them deploy the removal.",
].join("\n");

const NO_KNOWN_ADMIN_MESSAGE = [
  "This deploy would remove every admin (%s) before a new one is known to exist.",
  "Keep one of them, and deploy the new admins first. Then remove it.",
].join("\n");

const NO_OUTPUTS_MESSAGE = [
  "The cluster stack has no outputs, as after a refused destroy, so this deploy cannot be checked for removing an admin.",
  "Deploy access and creatorAdmin as they were last deployed, which restores the outputs, and then make the edit.",
  "Or list whoever runs this deploy under access, with policy: cluster-admin.",
].join("\n");
