import { valueAt } from "../../data/values";
import type { StackName } from "../../eks/names";
import { addedByEks, type Addition } from "./added-by-eks";
import { Inventory, nameOf } from "./inventory";
import { type Network, networkOf } from "./network";
import { resourcesOf } from "./resources";
import { type Role, rolesOf } from "./roles";
import { type SecurityGroup, securityGroupsOf } from "./security-groups";

/** The result of `ekstack explain`. It is also the output of `--json`. */
export interface Explanation {
  cluster: string;
  roles: Role[];
  securityGroups: SecurityGroup[];
  network: Network;
  addedByEks: Addition[];
  /** Terraform modules, whose resources are not in the JSON. */
  unreadModules: string[];
}

/** Explains the Terraform JSON of both stacks. It makes no AWS calls. */
export async function explain(stacks: Record<StackName, object>): Promise<Explanation> {
  const inventory = new Inventory(await resourcesOf(stacks));
  return {
    cluster: inventory.cluster ? nameOf(inventory.cluster) : "",
    roles: rolesOf(inventory),
    securityGroups: securityGroupsOf(inventory),
    network: networkOf(inventory),
    addedByEks: addedByEks(inventory),
    unreadModules: Object.values(stacks).flatMap((json) => Object.keys(valueAt(json, ["module"]) ?? {})),
  };
}
