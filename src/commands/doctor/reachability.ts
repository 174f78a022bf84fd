// Diagnoses nodes that cannot reach each other, and webhooks that the control plane cannot reach.
import type { V1EndpointSlice, V1Service } from "@kubernetes/client-node";
import { uniqBy } from "es-toolkit/array/uniqBy";
import { type NodesPeer, peersOfNodes } from "../../clients/aws/network";
import { namespacedName } from "../../clients/kubernetes/objects";
import type { Config } from "../../config/resolve";
import { isWaived } from "../../config/waivers";
import { valueAt } from "../../data/values";
import { tcpPort } from "../../eks/connections";
import {
  type BlockedConnection,
  blockedBetweenNodes,
  checkConnection,
  controlPlanePeer,
  REACHABILITY_RULE,
  reachabilityFix,
} from "../../eks/reachability";
import { arrayField } from "../../fit/objects";
import type { Diagnosis } from "./diagnosis";
import type { DoctorSnapshot } from "./snapshot";

const ADMISSION_API = "/apis/admissionregistration.k8s.io/v1";

/** The kinds of object that make the API server call a Service. */
const CALLER_KINDS = {
  MutatingWebhookConfiguration: `${ADMISSION_API}/mutatingwebhookconfigurations`,
  ValidatingWebhookConfiguration: `${ADMISSION_API}/validatingwebhookconfigurations`,
  APIService: "/apis/apiregistration.k8s.io/v1/apiservices",
};

interface ServiceReference {
  namespace: string;
  name: string;
  port?: number;
}

export async function diagnoseReachability(snapshot: DoctorSnapshot, { waivers }: Config): Promise<Diagnosis[]> {
  if (isWaived(waivers, REACHABILITY_RULE)) return [];
  const peers = peersOfNodes(snapshot, snapshot.nodes, snapshot.classes);
  const problems = [
    ["Pods on different nodes cannot reach each other.", blockedBetweenNodes(snapshot, peers)],
    ["The API server's calls to webhooks time out.", await findBlockedWebhooks(snapshot, peers)],
  ] as const;
  return problems
    .filter(([, connections]) => connections.length > 0)
    .map(([headline, connections]) => ({
      rule: REACHABILITY_RULE,
      message: [headline, ...new Set(connections.map(({ message }) => message))].join("\n"),
      fix: reachabilityFix(connections),
    }));
}

async function findBlockedWebhooks(snapshot: DoctorSnapshot, peers: NodesPeer[]): Promise<BlockedConnection[]> {
  const callers = await snapshot.kube.listKinds(CALLER_KINDS);
  const references = callers
    .flatMap((caller) => [
      valueAt(caller, ["spec", "service"]),
      ...arrayField(caller, "webhooks").map((webhook) => valueAt(webhook, ["clientConfig", "service"])),
    ])
    .filter(Boolean) as ServiceReference[];
  const connections: BlockedConnection[] = [];
  for (const reference of uniqBy(references, ({ namespace, name, port }) => `${namespace}/${name}:${port}`)) {
    for (const { nodeName, port } of await readBackends(snapshot, reference)) {
      const peer = peers.find(({ nodes }) => nodes.some((node) => namespacedName(node) === nodeName));
      if (!peer) continue;
      const backend = { ...peer, name: `Service ${reference.namespace}/${reference.name} on ${peer.name}` };
      connections.push(...checkConnection(snapshot, [controlPlanePeer(snapshot), backend], [tcpPort(port)]));
    }
  }
  return connections;
}

/** Returns the node and the port of each pod behind the Service's port. The API server calls the pod directly. */
async function readBackends(
  { kube }: DoctorSnapshot,
  { namespace, name, port = 443 }: ServiceReference,
): Promise<{ nodeName?: string; port: number }[]> {
  const service = await kube.get<V1Service>(`/api/v1/namespaces/${namespace}/services/${name}`);
  const servicePort = service?.spec?.ports?.find((each) => each.port === port);
  if (!servicePort) return [];
  const slices = await kube.list<V1EndpointSlice>(`/apis/discovery.k8s.io/v1/namespaces/${namespace}/endpointslices`, {
    labelSelector: `kubernetes.io/service-name=${name}`,
  });
  return slices.flatMap(({ ports, endpoints }) => {
    const targetPort = ports?.find((each) => (each.name ?? "") === (servicePort.name ?? ""))?.port;
    return targetPort ? (endpoints ?? []).map(({ nodeName }) => ({ nodeName, port: targetPort })) : [];
  });
}
