import { accountWideName, defaultRoleNames, type StackName } from "../eks/names";
import type { Config } from "./resolve";

export function roleNamesOf(config: Config): ReturnType<typeof defaultRoleNames> {
  const { iam } = config;
  const usual = defaultRoleNames(config);
  return {
    cluster: iam.clusterRoleName ?? iam.clusterRoleArn?.replace(/.*\//, "") ?? usual.cluster,
    builtInNodes: iam.builtInNodeRoleName ?? usual.builtInNodes,
    nodes: iam.nodeRoleName ?? usual.nodes,
  };
}

export function workspaceName(config: Config, stack: StackName): string {
  const given = config.state.backend === "cloud" ? config.state.workspaces[stack] : undefined;
  return given ?? accountWideName(config, stack, 90);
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
