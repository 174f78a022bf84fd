// Diagnoses admission webhooks and aggregated APIs that the API server calls, and that nothing serves.
import type { V1EndpointSlice, V1Service } from "@kubernetes/client-node";
import { uniqBy } from "es-toolkit/array/uniqBy";
import type { SubjectRef } from "../../clients/kubernetes/objects";
import { valueAt } from "../../data/values";
import { arrayField, stringField } from "../../fit/objects";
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

/** A Service that the API server calls on behalf of one object. */
export interface CalledService {
  caller: SubjectRef;
  /** `NAMESPACE/NAME`. */
  name: string;
  /** Whether a request goes on when the call fails. */
  isOptional: boolean;
  /** The node and the port of each Ready pod, which the API server calls directly. Undefined if that is not known. */
  backends?: { nodeName?: string; port: number }[];
  exists: boolean;
}

export async function listCalledServices({ kube }: DoctorSnapshot): Promise<CalledService[]> {
  const calls = (await kube.listKinds(CALLER_KINDS)).flatMap((object) =>
    [valueAt(object, ["spec"]), ...arrayField(object, "webhooks")].flatMap((call) => {
      const reference = valueAt(call, ["service"]) ?? valueAt(call, ["clientConfig", "service"]);
      const caller = { kind: object.kind, name: object.metadata.name };
      const isOptional = stringField(call, "failurePolicy") === "Ignore";
      return reference ? [{ caller, isOptional, reference: reference as ServiceReference }] : [];
    }),
  );
  const distinctCalls = uniqBy(
    calls.toSorted((a, b) => Number(a.isOptional) - Number(b.isOptional)),
    ({ caller, reference: { namespace, name, port } }) => JSON.stringify([caller, namespace, name, port]),
  );
  return Promise.all(
    distinctCalls.map(async ({ reference, ...call }) => ({ ...call, ...(await readService(kube, reference)) })),
  );
}

async function readService(
  kube: DoctorSnapshot["kube"],
  { namespace, name, port = 443 }: ServiceReference,
): Promise<Pick<CalledService, "name" | "exists" | "backends">> {
  const service = await kube.get<V1Service>(`/api/v1/namespaces/${namespace}/services/${name}`);
  const facts = { name: `${namespace}/${name}`, exists: Boolean(service) };
  if (service?.spec?.type === "ExternalName") return facts;
  const servicePort = service?.spec?.ports?.find((each) => each.port === port);
  if (!servicePort) return { ...facts, backends: [] };
  const slices = await kube.list<V1EndpointSlice>(`/apis/discovery.k8s.io/v1/namespaces/${namespace}/endpointslices`, {
    labelSelector: `kubernetes.io/service-name=${name}`,
  });
  const backends = slices.flatMap(({ ports, endpoints }) => {
    const targetPort = ports?.find((each) => (each.name ?? "") === (servicePort.name ?? ""))?.port;
    const readyEndpoints = (endpoints ?? []).filter(({ conditions }) => conditions?.ready !== false);
    return targetPort ? readyEndpoints.map(({ nodeName }) => ({ nodeName, port: targetPort })) : [];
  });
  return { ...facts, backends };
}

export function diagnoseCalledServices(services: readonly CalledService[]): Diagnosis[] {
  return services
    .filter(({ backends }) => backends?.length === 0)
    .map(({ caller, name, exists, isOptional }) => {
      const isApi = caller.kind === "APIService";
      const webhookEffect = isOptional ? "Requests skip the webhook." : "Every request that it matches is refused.";
      const effect = isApi ? "Its API is down, and no namespace can finish being deleted." : webhookEffect;
      const problem = exists ? "has no Ready pod on that port" : "does not exist";
      return {
        rule: isApi ? "api-service-unavailable" : "webhook-unavailable",
        severity: isOptional ? "warning" : "error",
        about: caller,
        message: `${caller.kind} ${caller.name} calls Service ${name}, which ${problem}. ${effect}`,
        fix: `restore the Service and its pods. If they were uninstalled: kubectl delete ${caller.kind.toLowerCase()} ${caller.name}`,
      };
    });
}
