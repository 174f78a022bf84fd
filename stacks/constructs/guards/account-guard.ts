import type { Construct } from "constructs";
import { OTHER_ACCOUNT_FIX } from "../../../src/eks/refusal-messages";
import { onlyIf, rawDataSource, recordOnce } from "../../hcl/blocks";
import { type Expr, tf } from "../../hcl/expression";
import { Component } from "../component";

export interface AccountGuardProps {
  /** The cluster's name. */
  name: string;
  /** The config's `accountId`, which the provider enforces. */
  accountId?: string;
  /** The account of the credentials. */
  callerAccount: Expr;
  /** The `node_role_arn` output of the last deploy of `cluster`. It may be missing or empty. */
  deployedRoleArn: Expr;
  /** The `cluster_endpoint` output of that deploy. It may be missing. */
  deployedEndpoint: Expr;
  /**
   * Given for stack `cluster`, which can read its outputs with any account's credentials. `liveEndpoint` is empty if
   * the caller's account has no such cluster. Stack `kube` can read the outputs only in an account where the cluster
   * exists, so its `terraform_data` record must not depend on them.
   */
  clusterStack?: { isFirstDeploy: Expr; liveEndpoint: Expr };
  /** For stack `kube`: the `cluster_name` output. */
  deployedName?: Expr;
}

/**
 * Refuses credentials for a different AWS account than that of the first deploy. In that account Terraform would find
 * none of its resources, drop them from the state and create them again.
 */
export class AccountGuard extends Component {
  /** Whether this plan creates the record: on a first deploy, or on state from before the record existed. */
  readonly isRecordNew: Expr;

  constructor(
    scope: Construct,
    id: string,
    private readonly props: AccountGuardProps,
  ) {
    super(scope, id);
    const { name, callerAccount, clusterStack } = props;
    const roleAccount = tf`try(split(":", ${props.deployedRoleArn})[4], "")`;
    const firstAccount = clusterStack ? tf`coalesce(${roleAccount}, ${callerAccount})` : callerAccount;
    const record = recordOnce(this, "account", tf`${{ id: firstAccount, since: tf`plantimestamp()` }}`);
    const messageFor = (account: Expr): Expr =>
      tf`format(${OTHER_ACCOUNT_MESSAGE}, ${name}, ${account}, ${callerAccount})`;

    // The condition is on the record itself, so that it is reported even when a read in the wrong account fails.
    const condition = tf`self.input.id == ${callerAccount}`;
    record.addOverride("lifecycle.postcondition", [{ condition, error_message: messageFor(tf`self.input.id`) }]);
    // A destroy or a refresh only warns of a failed condition, and then writes the state. An invalid value stops both.
    const recordedAccount = tf`${record}.input.id`;
    this.local(
      "account_is_right",
      tf`${recordedAccount} == ${callerAccount} ? true : tobool(${messageFor(recordedAccount)})`,
    );

    this.isRecordNew = this.local("account_is_unrecorded", tf`${record}.input.since == plantimestamp()`);
    const otherAccountError = tf`contains(["", ${callerAccount}], ${roleAccount}) ? "" : ${messageFor(roleAccount)}`;
    const errorMessages = [
      otherAccountError,
      ...(props.accountId ? [] : [tf`${roleAccount} == "" ? ${this.otherClusterError()} : ""`]),
    ];
    this.refuseFor("account", tf`[for reason in ${errorMessages} : reason if ${this.isRecordNew}]`);
  }

  /**
   * Returns an error message unless the deployed cluster runs in the caller's account. This is the only check available
   * without Auto Mode, when no output names the account.
   */
  private otherClusterError(): Expr {
    const { name, callerAccount, deployedEndpoint, clusterStack } = this.props;
    const liveEndpoint = clusterStack?.liveEndpoint ?? this.readEndpoint();
    const isSameCluster = tf`${liveEndpoint} != "" && try(${deployedEndpoint}, ${liveEndpoint}) == ${liveEndpoint}`;
    const isAllowed = clusterStack ? tf`${clusterStack.isFirstDeploy} || ${isSameCluster}` : isSameCluster;
    return tf`(${isAllowed} ? "" : format(${OTHER_CLUSTER_MESSAGE}, ${name}, ${callerAccount}, ${callerAccount}))`;
  }

  private readEndpoint(): Expr {
    const cluster = rawDataSource(this, "aws_eks_cluster", "in_account", { name: this.props.deployedName });
    return tf`try(${onlyIf(this.isRecordNew, cluster)}[0].endpoint, "")`;
  }
}

const OTHER_ACCOUNT_MESSAGE = [
  "Cluster %s was deployed to AWS account %s, but these credentials are of account %s.",
  `Fix: ${OTHER_ACCOUNT_FIX}`,
].join("\n");

const OTHER_CLUSTER_MESSAGE = [
  "The cluster %s that this state holds does not run in AWS account %s, and the state does not say which account it is in.",
  "Fix: choose that account's credentials with AWS_PROFILE, or set assumeRole. If this is the right account, add to the config:",
  '  accountId: "%s"',
].join("\n");
