import type { Account } from "../aws/account";
import { parsePrincipalArn } from "../aws/arn";
import { undefinedIfAbsent } from "../aws/not-found";
import { instanceProfileNameOf } from "../kube/auto-mode/objects";

/**
 * Puts the role of the built-in pools into the instance profile of the NodeClass `default`. EKS deletes that profile
 * only some time after the cluster (aws/containers-roadmap#2531), and the lab never does.
 */
export async function ensureDefaultInstanceProfile(
  { iam, region }: Account,
  clusterName: string,
  roleArn: string,
): Promise<void> {
  const RoleName = parsePrincipalArn(roleArn)?.name;
  const InstanceProfileName = instanceProfileNameOf(region, clusterName, "default");
  const { InstanceProfile } =
    (await iam.getInstanceProfile({ InstanceProfileName }).catch(undefinedIfAbsent)) ??
    (await iam.createInstanceProfile({ InstanceProfileName }));
  if (!InstanceProfile?.Roles?.length) await iam.addRoleToInstanceProfile({ InstanceProfileName, RoleName });
}
