import type { Kubernetes } from "../../../clients/kubernetes/kubernetes";
import type { Stored } from "../../../clients/kubernetes/objects";
import { identityOf, idOf, titleOf } from "../../../eks/kubernetes/object";
import { type Removal, REMOVALS } from "../../../eks/kubernetes/removed-apis";
import { minorOf } from "../../../eks/versions";
import type { Obstacle } from "./upgrade-checks";

interface Subject {
  from: string;
  version: string;
  /** The objects of the manifests. `places` has their source locations, keyed by object identity. */
  written: object[];
  places: Record<string, string | undefined>;
  kube?: Pick<Kubernetes, "list">;
}

/** Finds the manifests and live objects that are written through an API which the new Kubernetes version removes. */
export async function removedApis({ from, version, written, places, kube }: Subject): Promise<Obstacle[]> {
  const due = REMOVALS.filter(({ minor }) => minor > minorOf(from) && minor <= minorOf(version));
  const clause = ({ apiVersion, successor }: Removal): string =>
    `${apiVersion}, which ${version} removes. Write ${successor}`;
  const found = await Promise.all(
    due.map(async (removal) => {
      const { apiVersion, kind, plural } = removal;
      const own = written.map(idOf).filter((id) => id.apiVersion === apiVersion && id.kind === kind);
      const live = (await kube?.list<Stored>(`/apis/${apiVersion}/${plural}`)) ?? [];
      return [
        ...own.map((id) => `${titleOf(id)} (${places[identityOf(id)] ?? "your app"}) is on ${clause(removal)}.`),
        // The API server serves every object in every version. Only `managedFields` shows which version a client uses.
        ...live.flatMap(({ metadata: { name, namespace, managedFields = [] } }) => {
          const managers = managedFields
            .filter(
              (entry) => entry.apiVersion === apiVersion && !entry.manager?.startsWith("api-priority-and-fairness"),
            )
            .map(({ manager }) => manager);
          if (managers.length === 0 || own.some((id) => id.name === name)) return [];
          return `${titleOf({ kind, namespace, name })} was written by ${managers.join(" and ")} through ${clause(removal)} there.`;
        }),
      ];
    }),
  );
  return found.flat().map((text) => ({ text }));
}
