import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { Aws, type ClusterTarget } from "../../clients/aws/aws";
import { apiEndpointOf } from "../../clients/kubernetes/kubernetes";
import { Failure } from "../../diagnostics/failure";
import { editKubeconfig, withCluster } from "../../yaml/kubeconfig-file";

/** Merges the cluster into the file that kubectl reads first, and selects its context. */
export async function updateKubeconfig(target: ClusterTarget): Promise<{ file: string; context: string }> {
  const { name, region, assumeRole } = target;
  const profile = process.env.AWS_PROFILE;
  const aws = await Aws.connect(target);
  const cluster = await aws.cluster();
  // `aws eks get-token` takes a role but no external id, so only a profile can assume such a role for kubectl.
  if (assumeRole?.externalId) {
    throw new Failure(
      `kubectl cannot assume ${assumeRole.arn}: \`aws eks get-token\` takes no external id.`,
      "add a profile with that role_arn and external_id to ~/.aws/config, and run " +
        `\`aws eks update-kubeconfig --name ${name} --region ${region} --profile PROFILE\`.`,
    );
  }
  const { arn = "" } = cluster;
  const file = process.env.KUBECONFIG?.split(delimiter).find(Boolean) ?? join(homedir(), ".kube", "config");
  const entry = { name, region, arn, ...apiEndpointOf(cluster), profile, roleArn: assumeRole?.arn };
  editKubeconfig(file, (text) => withCluster(text, entry));
  return { file, context: arn };
}
