import { valueAt } from "../../data/values";
import type { StackName } from "../../eks/names";
import { listEksCreatedResources, type EksCreatedResource } from "./added-by-eks";
import { ResourceInventory, resourceNameOf } from "./inventory";
import { type ExplainedNetwork, explainNetwork } from "./network";
import { evaluateResources } from "./resources";
import { type ExplainedRole, explainRoles } from "./roles";
import { type ExplainedSecurityGroup, explainSecurityGroups } from "./security-groups";

/** The result of `ekstack explain`. It is also the output of `--json`. */
export interface Explanation {
  cluster: string;
  roles: ExplainedRole[];
  securityGroups: ExplainedSecurityGroup[];
  network: ExplainedNetwork;
  addedByEks: EksCreatedResource[];
  /** Terraform modules, whose resources are not in the JSON. */
  unreadModules: string[];
}

/** Explains the Terraform JSON of both stacks. It makes no AWS calls. */
export async function explain(stacks: Record<StackName, object>): Promise<Explanation> {
  const inventory = new ResourceInventory(await evaluateResources(stacks));
  return {
    cluster: inventory.cluster ? resourceNameOf(inventory.cluster) : "",
    roles: explainRoles(inventory),
    securityGroups: explainSecurityGroups(inventory),
    network: explainNetwork(inventory),
    addedByEks: listEksCreatedResources(inventory),
    unreadModules: Object.values(stacks).flatMap((json) => Object.keys(valueAt(json, ["module"]) ?? {})),
  };
}
