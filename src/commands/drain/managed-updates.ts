import type { Update } from "@aws-sdk/client-eks";
import type { Aws } from "../../clients/aws/aws";
import { pollUntil } from "../../clients/wait";
import { Failure } from "../../diagnostics/failure";
import type { RollingUpdateTarget } from "../../eks/drain-step";

interface NodeGroupId {
  clusterName: string;
  nodegroupName: string;
}

/**
 * Waits until the managed node group is not updating. An update continues after the run that started it has ended, and
 * EKS accepts no other meanwhile. No timeout is needed, because EKS ends every update by itself.
 */
async function waitUntilNotUpdating({ eks }: Aws, groupId: NodeGroupId): Promise<void> {
  await pollUntil(Infinity, async () => (await eks.describeNodegroup(groupId)).nodegroup?.status !== "UPDATING");
}

/** Starts an update of a managed group, and waits for its end. */
export async function updateManagedNodeGroup(
  aws: Aws,
  nodegroupName: string,
  startUpdate: (groupId: NodeGroupId) => Promise<{ update?: Update }>,
): Promise<void> {
  const { name } = aws.target;
  await waitUntilNotUpdating(aws, { clusterName: name, nodegroupName });
  let { update } = await startUpdate({ clusterName: name, nodegroupName });
  await pollUntil(Infinity, async () => {
    ({ update } = await aws.eks.describeUpdate({ name, nodegroupName, updateId: update?.id }));
    return update?.status !== "InProgress";
  });
  if (update?.status === "Successful") return;
  const errors = update?.errors?.map(({ errorCode, errorMessage }) => `${errorCode}: ${errorMessage}`) ?? [];
  throw new Failure(
    [`EKS could not update group ${nodegroupName}.`, ...errors].join("\n  "),
    "fix the error, and deploy again.",
    1,
  );
}

/**
 * Runs a rolling update of a managed node group that is pinned to a Kubernetes version, unless it already has the right
 * launch template version and AMI release.
 */
export async function rollVersionPinnedGroup(
  aws: Aws,
  nodegroupName: string,
  updateTarget: RollingUpdateTarget,
  log: (line: string) => void,
): Promise<void> {
  const { version, templateVersion, release, force } = updateTarget;
  const groupId = { clusterName: aws.target.name, nodegroupName };
  await waitUntilNotUpdating(aws, groupId);
  const { launchTemplate: template, releaseVersion } = (await aws.eks.describeNodegroup(groupId)).nodegroup ?? {};
  if ((template?.version ?? "") === templateVersion && (release ?? releaseVersion) === releaseVersion) return;
  log(`EKS is rolling ${nodegroupName}, at version ${version}.`);
  const launchTemplate = template && { id: template.id, version: templateVersion };
  const request = { ...groupId, version, launchTemplate, force, releaseVersion: release ?? undefined };
  await updateManagedNodeGroup(aws, nodegroupName, () => aws.eks.updateNodegroupVersion(request));
}
