import { accountWideName, defaultRoleNames, type StackName } from "../eks/names";
import type { Config } from "./resolve";

export function roleNamesOf(config: Config): ReturnType<typeof defaultRoleNames> {
  const { iam } = config;
  const defaultNames = defaultRoleNames(config);
  return {
    cluster: iam.clusterRoleName ?? iam.clusterRoleArn?.replace(/.*\//, "") ?? defaultNames.cluster,
    builtInNodes: iam.builtInNodeRoleName ?? defaultNames.builtInNodes,
    nodes: iam.nodeRoleName ?? defaultNames.nodes,
  };
}

export function workspaceName(config: Config, stack: StackName): string {
  const configuredName = config.state.backend === "cloud" ? config.state.workspaces[stack] : undefined;
  return configuredName ?? accountWideName(config, stack, 90);
}

/** Returns the namespaces of charts and Secrets, which the stack creates if they do not exist. */
export function autoCreatedNamespaces({ charts, secrets }: Pick<Config, "charts" | "secrets">): string[] {
  return [
    ...new Set([
      ...Object.values(charts).map(({ namespace }) => namespace),
      ...Object.keys(secrets).map((key) => key.replace(/\/.*/, "")),
    ]),
  ];
}
