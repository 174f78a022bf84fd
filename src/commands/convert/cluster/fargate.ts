import { omitUndefined } from "../omit-empty";
import { type ClusterImportContext, NOT_ADOPTED_NOTE, markSetByAws } from "./context";

/** Imports the Fargate profiles. Each keeps its subnets and its role, which is referenced and not adopted. */
export function importFargateProfiles({ snapshot, inputRoot, config }: ClusterImportContext): void {
  for (const [name, profile] of Object.entries(snapshot.resources.fargateProfiles ?? {})) {
    const input = inputRoot.at("fargateProfiles", name);
    const { selectors = [], subnets, podExecutionRoleArn: roleArn, tags = {}, status } = profile;
    const settings = omitUndefined({
      selectors: selectors.map(({ namespace, labels = {} }) =>
        omitUndefined({ namespace, labels: omitUndefined(labels) }),
      ),
      subnets,
      roleArn,
      tags: omitUndefined(Object.fromEntries(Object.entries(tags).filter(([key]) => !/^(aws|ekstack):/i.test(key)))),
    });
    if (status !== "ACTIVE") input.markUnsupported(`It is ${status}. ${NOT_ADOPTED_NOTE}`);
    else if (config.setIfValid(["fargateProfiles", name], settings, input)) {
      markSetByAws(input, "fargateProfileArn");
      config.set("adopted.fargateProfiles", [...config.list("adopted.fargateProfiles"), name]);
    }
  }
}
