// A `removed` block can name a module call, or a resource whose code the user deletes. It cannot name a part of a
// module that is still called. So resources leave a root in units: a whole module call, or one resource.
import type { OldRoot, StateResource } from "./state";

export interface Units {
  /** Returns the address of the module call, or of the resource itself, with which the resource leaves or stays. */
  of(resource: StateResource): string;
  /** The unit that holds the cluster. It leaves even if something in it gets no new owner. */
  cluster: string;
}

export function unitsOf({ resources }: OldRoot, cluster: StateResource): Units {
  const clusterModule = cluster.modules.at(-1);
  const isTerraformAwsEks =
    cluster.address.endsWith(".aws_eks_cluster.this[0]") &&
    resources.some(({ type, modules }) => type === "aws_partition" && modules.at(-1) === clusterModule);
  // The state does not say where a module comes from. Those that lead to the cluster are taken for the user's own code.
  const ownModules = isTerraformAwsEks ? cluster.modules.slice(0, -1) : cluster.modules;
  const of = ({ modules, address }: StateResource): string =>
    modules.find((module) => !ownModules.includes(module)) ?? address;
  return { of, cluster: of(cluster) };
}
