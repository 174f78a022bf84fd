import { DataAwsCallerIdentity } from "@cdktf/provider-aws/lib/data-aws-caller-identity";
import { DataAwsIamSessionContext } from "@cdktf/provider-aws/lib/data-aws-iam-session-context";
import type { Construct } from "constructs";
import { hasToken } from "../../src/data/tokens";
import { ACCESS_POLICIES, type AccessEntryOptions, accessPolicyArn, policyGrantsOf } from "../../src/eks/access";
import { partitionOf } from "../../src/eks/regions";
import { EksAccessEntry, EksAccessPolicyAssociation } from "../hcl/aws-resources";
import { forEach, sleepResource, recordOnce } from "../hcl/blocks";
import { type Block, EACH_KEY, type Expr, tf } from "../hcl/expression";
import { forEachKeyOf } from "../hcl/sets";
import { text } from "../hcl/text";
import type { Cluster } from "./cluster";
import { Component } from "./component";

/**
 * The longest time that a new access entry has been reported to need before it works. Until then the Kubernetes API
 * answers 401, which no provider retries.
 */
const PROPAGATION_SECONDS = 30;

export interface AccessProps {
  readonly cluster: Cluster;
  /** @default none */
  readonly entries?: readonly AccessEntryOptions[];
  /** Whoever first deploys stays an admin. @default true */
  readonly creatorAdmin?: boolean;
  /** The ARN of the principal that runs the deploy. @default looked up */
  readonly callerArn?: string;
}

/** The access entries of people and pipelines, keyed by ARN. */
export class Access extends Component {
  /** Has an instance for each principal. */
  readonly entries: EksAccessEntry;
  /** Has an instance for each policy association, keyed by `PRINCIPAL POLICY`. */
  readonly grants: EksAccessPolicyAssociation;
  /** Depend on this to call the cluster as an admin. */
  readonly propagated: Block;
  /** The `for_each` of `grants`: a map of `{principal, policy, namespaces}`. */
  readonly wanted: Expr;

  constructor(
    scope: Construct,
    id: string,
    readonly props: AccessProps,
  ) {
    super(scope, id);
    const { cluster, region } = props.cluster;
    const principals = (props.entries ?? []).map((entry) => ({ ...entry, key: forEachKeyOf(entry.principal) }));
    const hasTokenPrincipal = principals.some(({ principal }) => hasToken(principal));
    let entries = tf`${Object.fromEntries(
      principals.map(({ key, principal, groups = [], username = null, type }) => [
        key,
        { groups: type ? null : groups.toSorted(), username, type, arn: hasToken(principal) ? principal : undefined },
      ]),
    )}`;
    let grants = tf`${Object.fromEntries(
      principals.flatMap((entry) =>
        policyGrantsOf(entry).map(({ policyName, namespaces = null }) => [
          `${entry.key} ${policyName}`,
          { principal: entry.key, policy: policyName, namespaces },
        ]),
      ),
    )}`;

    if (props.creatorAdmin ?? true) {
      // EKS's own creator flag creates an entry that would conflict with listing the creator later, and using the
      // caller of each run would give the cluster to whoever plans next. So the first caller is recorded, and merged by
      // ARN.
      const arn = props.callerArn ?? new DataAwsCallerIdentity(this, "caller").arn;
      const session = new DataAwsIamSessionContext(this, "current", { arn });
      const creator = tf`${recordOnce(this, "creator", tf`${session}.issuer_arn`)}.input`;
      const policy = ACCESS_POLICIES["cluster-admin"];
      entries = tf`merge({(${creator}) = ${{ groups: [], username: null }}}, ${entries})`;
      grants = tf`merge(${grants},
        {format("%s %s", ${creator}, ${policy}) = ${{ principal: creator, policy, namespaces: null }}})`;
    }

    this.wanted = this.local("grants", grants);

    const policyArns = accessPolicyArn(partitionOf(region), "");
    this.entries = forEach(
      entries,
      new EksAccessEntry(this, "entry.principal", {
        clusterName: cluster.name,
        principalArn: (hasTokenPrincipal ? tf`try(each.value.arn, each.key)` : EACH_KEY).text,
        kubernetesGroups: tf`each.value.groups`.list,
        userName: tf`each.value.username`.text,
        type: principals.some(({ type }) => type) ? tf`try(each.value.type, null)`.text : undefined,
      }),
    );
    this.grants = forEach(
      this.wanted,
      new EksAccessPolicyAssociation(this, "policy.principal", {
        clusterName: cluster.name,
        principalArn: tf`${this.entries}[each.value.principal].principal_arn`.text,
        policyArn: text`${policyArns}${tf`each.value.policy`}`,
        accessScope: {
          type: tf`each.value.namespaces == null ? "cluster" : "namespace"`.text,
          namespaces: tf`each.value.namespaces`.list,
        },
      }),
    );
    const adminPolicies = [ACCESS_POLICIES["cluster-admin"], ACCESS_POLICIES["admin-view"]];
    const adminGrantTimes = tf`join(" ", [for key, grant in ${this.wanted} : ${this.grants}[key].associated_at
      if contains(${adminPolicies}, grant.policy)])`;
    this.propagated = sleepResource(
      this,
      "access_propagated",
      tf`${adminGrantTimes} == "" ? 0 : ${PROPAGATION_SECONDS}`,
      adminGrantTimes,
    );
  }
}
