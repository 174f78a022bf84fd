import { compact } from "../omit-empty";
import { type Context, LEFT_OUT, setByAws } from "./context";

/** Imports the Fargate profiles. Each keeps its subnets and its role, which is referenced and not adopted. */
export function importFargateProfiles({ survey, root, config }: Context): void {
  for (const [name, profile] of Object.entries(survey.found.fargateProfiles ?? {})) {
    const input = root.at("fargateProfiles", name);
    const { selectors = [], subnets, podExecutionRoleArn: roleArn, tags = {}, status } = profile;
    const settings = compact({
      selectors: selectors.map(({ namespace, labels = {} }) => compact({ namespace, labels: compact(labels) })),
      ...{ subnets, roleArn },
      tags: compact(Object.fromEntries(Object.entries(tags).filter(([key]) => !/^(aws|ekstack):/i.test(key)))),
    });
    if (status !== "ACTIVE") input.unsupported(`It is ${status}. ${LEFT_OUT}`);
    else if (config.put(["fargateProfiles", name], settings, input)) {
      setByAws(input, "fargateProfileArn");
      config.set("adopted.fargateProfiles", [...config.list("adopted.fargateProfiles"), name]);
    }
  }
}
