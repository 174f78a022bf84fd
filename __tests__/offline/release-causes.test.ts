import type { Pod } from "../../src/clients/kubernetes/objects";
import { type ClusterEvent, releaseFailureCauses } from "../../src/commands/deploy/release-causes";

const since = new Date("2026-12-01T10:00:00Z");
const objects = [
  { kind: "Deployment", name: "web", namespace: "shop" },
  { kind: "StatefulSet", name: "web-db", namespace: "shop" },
];
const event = (kind: string, name: string, reason: string, message: string, more: object = {}): ClusterEvent => ({
  involvedObject: { kind, name, namespace: "shop", uid: name },
  type: "Warning",
  lastTimestamp: "2026-12-01T10:00:05Z",
  reason,
  message,
  ...more,
});
const pod = (name: string, status: object) => ({ metadata: { name, namespace: "shop", uid: name }, status }) as Pod;
const causes = (events: ClusterEvent[], pods: Pod[] = []) => releaseFailureCauses({ objects, events, pods, since });

test("each warning is shown once, under the object of the chart that it belongs to", () => {
  const byScheduler = { lastTimestamp: null, eventTime: "2026-12-01T10:00:01.000001Z" };
  expect(
    causes([
      event("ReplicaSet", "web-5d9c", "FailedCreate", "exceeded quota: pods"),
      event("Pod", "web-5d9c-a", "Failed", 'Failed to pull image "web:2": not found'),
      event("Pod", "web-5d9c-b", "Failed", "Error: ErrImagePull"),
      event("Pod", "web-db-0", "FailedScheduling", "0/1 nodes are available", byScheduler),
      event("PersistentVolumeClaim", "data-web-db-0", "ProvisioningFailed", "no such class"),
    ]),
  ).toEqual([
    'Deployment "shop/web": FailedCreate: exceeded quota: pods',
    'Deployment "shop/web": Failed: Failed to pull image "web:2": not found',
    'StatefulSet "shop/web-db": FailedScheduling: 0/1 nodes are available',
    'StatefulSet "shop/web-db": ProvisioningFailed: no such class',
  ]);
});

test("what is older than the deploy, is over, or belongs to another workload is left out", () => {
  const events = [
    event("ReplicaSet", "web-5d9c", "FailedCreate", "old", { lastTimestamp: "2026-12-01T09:59:00Z" }),
    event("Pod", "web-5d9c-a", "FailedScheduling", "no node yet"),
    event("Pod", "web-5d9c-a", "Scheduled", "", { type: "Normal" }),
    event("Pod", "web-5d9c-b", "Unhealthy", "not ready yet"),
    event("Pod", "other-0", "Failed", "not ours"),
  ];
  expect(causes(events, [pod("web-5d9c-b", { conditions: [{ type: "Ready", status: "True" }] })])).toEqual([]);
});

test("a pod that is still there says why it waits", () => {
  const waiting = (reason: string) => ({ containerStatuses: [{ state: { waiting: { reason, message: "web:2" } } }] });
  expect(
    causes([], [pod("web-5d9c-a", waiting("ImagePullBackOff")), pod("web-db-0", waiting("ContainerCreating"))]),
  ).toEqual(['Deployment "shop/web": ImagePullBackOff: web:2']);
});
