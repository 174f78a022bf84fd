import type { Kubernetes } from "../../../clients/kubernetes/kubernetes";
import type { ApiObject } from "../../../clients/kubernetes/objects";
import { objectKeyOf, readObjectId, objectTitleOf } from "../../../eks/kubernetes/object";
import { type RemovedApi, REMOVED_APIS } from "../../../eks/kubernetes/removed-apis";
import { minorVersionOf } from "../../../eks/versions";
import type { UpgradeObstacle } from "./upgrade-checks";

interface RemovedApisInput {
  from: string;
  version: string;
  /** The objects of the manifests. `manifestLocations` has their source locations, keyed by object identity. */
  manifestObjects: object[];
  manifestLocations: Record<string, string | undefined>;
  kube?: Pick<Kubernetes, "list">;
}

/** Finds the manifests and live objects that are written through an API which the new Kubernetes version removes. */
export async function findRemovedApiUses({
  from,
  version,
  manifestObjects: manifests,
  manifestLocations,
  kube,
}: RemovedApisInput): Promise<UpgradeObstacle[]> {
  const removedApis = REMOVED_APIS.filter(
    ({ minor }) => minor > minorVersionOf(from) && minor <= minorVersionOf(version),
  );
  const describeRemoval = ({ apiVersion, successor }: RemovedApi): string =>
    `${apiVersion}, which ${version} removes. Write ${successor}`;
  const messages = await Promise.all(
    removedApis.map(async (removal) => {
      const { apiVersion, kind, plural } = removal;
      const manifestIds = manifests.map(readObjectId).filter((id) => id.apiVersion === apiVersion && id.kind === kind);
      const live = (await kube?.list<ApiObject>(`/apis/${apiVersion}/${plural}`)) ?? [];
      return [
        ...manifestIds.map(
          (id) =>
            `${objectTitleOf(id)} (${manifestLocations[objectKeyOf(id)] ?? "your app"}) is on ${describeRemoval(removal)}.`,
        ),
        // The API server serves every object in every version. Only `managedFields` shows which version a client uses.
        ...live.flatMap(({ metadata: { name, namespace, managedFields = [] } }) => {
          const managers = managedFields
            .filter(
              (entry) => entry.apiVersion === apiVersion && !entry.manager?.startsWith("api-priority-and-fairness"),
            )
            .map(({ manager }) => manager);
          if (managers.length === 0 || manifestIds.some((id) => id.name === name)) return [];
          return `${objectTitleOf({ kind, namespace, name })} was written by ${managers.join(" and ")} through ${describeRemoval(removal)} there.`;
        }),
      ];
    }),
  );
  return messages.flat().map((text) => ({ text }));
}
