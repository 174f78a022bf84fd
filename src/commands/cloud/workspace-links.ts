// Links the two Terraform Cloud workspaces: remote state sharing, and the run trigger.
import type { CloudClient } from "../../clients/terraform-cloud/client";
import type { SetupChange, WorkspaceAttributes, Workspaces } from "./workspaces";

/** Returns the changes that leave `kube` as the only workspace that can read the state of `cluster`. */
export async function stateSharingChanges(client: CloudClient, { cluster, kube }: Workspaces): Promise<SetupChange[]> {
  const path = (): string => `${cluster.path}/relationships/remote-state-consumers`;
  const scopeBySetting = { "global-remote-state": "organization", "project-remote-state": "project" } as const;
  const enabledSharingSettings = (["global-remote-state", "project-remote-state"] as const).filter(
    (s) => cluster.resource?.attributes[s],
  );
  const changes: SetupChange[] = enabledSharingSettings.map((setting) => ({
    description: `stop sharing the state of ${cluster.name} with the whole ${scopeBySetting[setting]}`,
    apply: () => client.send("PATCH", cluster.path, { type: "workspaces", attributes: { [setting]: false } }),
  }));

  // While state is shared with a whole organization or project, the list does not show who keeps access afterwards.
  const consumers =
    cluster.resource && !enabledSharingSettings.length ? await client.list<WorkspaceAttributes>(path()) : [];
  const otherConsumerNames = consumers
    .filter(({ id }) => id !== kube.resource?.id)
    .map(({ attributes }) => attributes.name);
  if (consumers.length !== 1 || otherConsumerNames.length) {
    const removedConsumersText = otherConsumerNames.length
      ? `, and no longer with ${otherConsumerNames.join(", ")}`
      : "";
    changes.push({
      description: `share the state of ${cluster.name} with ${kube.name} alone${removedConsumersText}`,
      apply: () => client.send("PATCH", path(), [kube.reference]),
    });
  }
  return changes;
}

export async function runTriggerChanges(client: CloudClient, { cluster, kube }: Workspaces): Promise<SetupChange[]> {
  const path = (): string => `${kube.path}/run-triggers`;
  const inboundTriggers = kube.resource ? await client.list(path(), { "filter[run-trigger][type]": "inbound" }) : [];
  const sourceWorkspaceIds = inboundTriggers.map(({ relationships }) => relationships?.sourceable?.data?.id);
  if (cluster.resource && sourceWorkspaceIds.includes(cluster.resource.id)) return [];
  return [
    {
      description: `queue a run of ${kube.name} after each apply of ${cluster.name}`,
      apply: () => client.send("POST", path(), { relationships: { sourceable: { data: cluster.reference } } }),
    },
  ];
}
