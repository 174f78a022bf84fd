import type { TerraformResource } from "cdktf";
import type { Construct } from "constructs";
import { FARGATE_PROFILE_RESOURCE_NAME, FARGATE_PROFILE_RESOURCE_TYPE } from "../../src/eks/terraform-addresses";
import type { FargateProfileOptions, FargateProfiles as Profiles } from "../../src/eks/fargate";
import { accountWideName } from "../../src/eks/names";
import { forEach, rawResource, terraformData } from "../hcl/blocks";
import { type Block, EACH_KEY, type Expr, tf } from "../hcl/expression";
import { sortedUnique } from "../hcl/sets";
import type { Cluster } from "./cluster";
import { Component } from "./component";
import type { LossGuard } from "./guards/loss-guard";
import { createNodeAccessEntry } from "./node-access-entry";
import { awsManagedPolicyArns, Role, trustService } from "./role";

export interface FargateProfilesProps {
  readonly cluster: Cluster;
  /** The profiles, by name. @default none */
  readonly profiles?: Profiles;
  /** Refuses a deletion or replacement of a profile, which would stop its pods. @internal */
  readonly guard?: LossGuard;
}

/** Fargate profiles, and the role that they share. */
export class FargateProfiles extends Component {
  /** Has an instance for each profile. Absent without any. */
  readonly resource?: TerraformResource;
  /** Absent if no profile needs it. */
  readonly role?: Role;
  readonly names: string[];

  constructor(scope: Construct, id: string, { cluster, profiles = {}, guard }: FargateProfilesProps) {
    super(scope, id);
    const entries = Object.entries(profiles);
    this.names = Object.keys(profiles);
    const hashes = entries.map(([name, profile]) => [`FargateProfile/${name}`, immutableSettingsHash(profile)]);
    guard?.record(this, "profiles", tf`${Object.fromEntries(hashes)}`);
    if (entries.length === 0) return;

    const dependsOn: Block[] = [...cluster.network.egress];
    if (entries.some(([, { roleArn }]) => !roleArn)) {
      const role = (this.role = this.makeRole(cluster));
      dependsOn.push(...role.resources, createNodeAccessEntry(this, "fargate", cluster, role, "FARGATE_LINUX"));
    }
    const instances = entries.map(([name, { selectors, subnets, roleArn, tags = {} }]) => [
      name,
      {
        selectors: selectors.map(({ namespace, labels = null }) => ({ namespace, labels })),
        subnet_ids: subnets ? sortedUnique(subnets) : cluster.network.privateSubnetIds,
        role_arn: roleArn ?? tf`${this.role?.resource}.arn`,
        tags,
      },
    ]);
    const content = { namespace: tf`selector.value.namespace`, labels: tf`selector.value.labels` };
    const attributes = {
      cluster_name: tf`${cluster.cluster}.name`,
      fargate_profile_name: EACH_KEY,
      pod_execution_role_arn: tf`each.value.role_arn`,
      subnet_ids: tf`each.value.subnet_ids`,
      tags: tf`each.value.tags`,
      dynamic: { selector: { for_each: tf`each.value.selectors`, content } },
      // EKS stops a profile's pods before it deletes the profile, which can outlast the provider's ten minutes.
      timeouts: { delete: "60m" },
    };
    const precondition = [
      { condition: tf`length(each.value.subnet_ids) > 0`.text, errorMessage: NO_PRIVATE_SUBNET_MESSAGE },
    ];
    this.resource = forEach(
      tf`${Object.fromEntries(instances)}`,
      rawResource(this, FARGATE_PROFILE_RESOURCE_TYPE, FARGATE_PROFILE_RESOURCE_NAME, attributes, {
        dependsOn,
        // Adding a zone to the network must not replace the profile, which would stop its pods.
        lifecycle: {
          ignoreChanges: ["subnet_ids"],
          replaceTriggeredBy: [this.subnetChangeTrigger(profiles)],
          precondition,
        },
      }),
    );
  }

  private makeRole(cluster: Cluster): Role {
    const profileArnPattern = tf`format("%s/*", replace(${cluster.cluster}.arn, ":cluster/", ":fargateprofile/"))`;
    return new Role(this, "fargate", {
      ...cluster.iam,
      name: accountWideName(cluster, "fargate"),
      description: "Pod execution role of Fargate profiles",
      reason: "Fargate registers each pod's node, and pulls its images, as this role. The pods cannot use it.",
      trust: {
        ...trustService("eks-fargate-pods.amazonaws.com"),
        Condition: { ArnLike: { "aws:SourceArn": profileArnPattern } },
      },
      usualPolicies: awsManagedPolicyArns(cluster, "AmazonEKSFargatePodExecutionRolePolicy"),
    });
  }

  /** Returns a reference to a `terraform_data` record that is replaced when the user edits a profile's subnets. */
  private subnetChangeTrigger(profiles: Profiles): string {
    const subnetsByProfile = Object.entries(profiles).map(([name, { subnets = [] }]) => [name, sortedUnique(subnets)]);
    const record = forEach(
      tf`${Object.fromEntries(subnetsByProfile)}`,
      terraformData(this, "fargate_subnets", { triggers_replace: tf`each.value` }),
    );
    return tf`${record}[each.key].id`.source;
  }
}

const NO_PRIVATE_SUBNET_MESSAGE =
  "Fargate runs pods only in private subnets, and the network has none. List some under the profile's subnets.";

/** Hashes the settings of a profile that EKS cannot change in place. The order of the selectors does not count. */
function immutableSettingsHash({ selectors, subnets = [], roleArn = "" }: FargateProfileOptions): Expr {
  const encodedSelectors = selectors.map(({ namespace, labels = {} }) => tf`jsonencode(${{ namespace, labels }})`);
  return tf`sha256(jsonencode([sort(distinct(${encodedSelectors})), ${sortedUnique(subnets)}, ${roleArn}]))`;
}
