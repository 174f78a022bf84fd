// Links the two Terraform Cloud workspaces: remote state sharing, and the run trigger.
import type { CloudClient } from "../../clients/terraform-cloud/client";
import type { SetupChange, WorkspaceAttributes, Workspaces } from "./workspaces";

/** Returns the changes that leave `kube` as the only workspace that can read the state of `cluster`. */
export async function stateSharingChanges(client: CloudClient, { cluster, kube }: Workspaces): Promise<SetupChange[]> {
  const path = (): string => `${cluster.path}/relationships/remote-state-consumers`;
  const widely = { "global-remote-state": "organization", "project-remote-state": "project" } as const;
  const open = (["global-remote-state", "project-remote-state"] as const).filter((s) => cluster.found?.attributes[s]);
  const changes: SetupChange[] = open.map((setting) => ({
    description: `stop sharing the state of ${cluster.name} with the whole ${widely[setting]}`,
    apply: () => client.send("PATCH", cluster.path, { type: "workspaces", attributes: { [setting]: false } }),
  }));

  // While state is shared with a whole organization or project, the list does not show who keeps access afterwards.
  const consumers = cluster.found && !open.length ? await client.list<WorkspaceAttributes>(path()) : [];
  const others = consumers.filter(({ id }) => id !== kube.found?.id).map(({ attributes }) => attributes.name);
  if (consumers.length !== 1 || others.length) {
    const losing = others.length ? `, and no longer with ${others.join(", ")}` : "";
    changes.push({
      description: `share the state of ${cluster.name} with ${kube.name} alone${losing}`,
      apply: () => client.send("PATCH", path(), [kube.reference]),
    });
  }
  return changes;
}

export async function runTriggerChanges(client: CloudClient, { cluster, kube }: Workspaces): Promise<SetupChange[]> {
  const path = (): string => `${kube.path}/run-triggers`;
  const inbound = kube.found ? await client.list(path(), { "filter[run-trigger][type]": "inbound" }) : [];
  const sources = inbound.map(({ relationships }) => relationships?.sourceable?.data?.id);
  if (cluster.found && sources.includes(cluster.found.id)) return [];
  return [
    {
      description: `queue a run of ${kube.name} after each apply of ${cluster.name}`,
      apply: () => client.send("POST", path(), { relationships: { sourceable: { data: cluster.reference } } }),
    },
  ];
}
