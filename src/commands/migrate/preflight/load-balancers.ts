import type { LiveObject } from "../../../clients/kubernetes/objects";
import { ingressClassOf } from "../../../eks/kubernetes/ingress-class";
import { textOf } from "../../../fit/objects";
import { aboutObject, type Fault, FIRST_STEPS, objectsOf, steps, type Subject, titleOf } from "./subject";

const OLD_ALB = "ingress.k8s.aws/alb";
const OLD_NLB = "service.k8s.aws/nlb";

/**
 * A LoadBalancer Service without a class belongs to the AWS Load Balancer Controller or to the cloud provider, unless
 * Auto Mode has claimed it.
 */
function isOldService(service: LiveObject): boolean {
  if (textOf(service, "spec", "type") !== "LoadBalancer") return false;
  if (service.metadata.finalizers?.includes("service.eks.amazonaws.com/resources")) return false;
  return (textOf(service, "spec", "loadBalancerClass") ?? OLD_NLB) === OLD_NLB;
}

function isOldIngress(ingress: LiveObject, classes: readonly LiveObject[]): boolean {
  const legacy = ingress.metadata.annotations?.["kubernetes.io/ingress.class"];
  if (legacy) return legacy === "alb";
  const chosen = ingressClassOf(textOf(ingress, "spec", "ingressClassName"), classes);
  return textOf(chosen, "spec", "controller") === OLD_ALB;
}

export function* loadBalancerFaults(subject: Subject): Iterable<Fault> {
  const classes = objectsOf(subject, "IngressClass");
  const old = [
    ...objectsOf(subject, "Service").filter(isOldService),
    ...objectsOf(subject, "Ingress").filter((ingress) => isOldIngress(ingress, classes)),
  ];
  for (const object of old) {
    const about = aboutObject(object);
    const { kind, name, namespace } = about;
    const kubectl = `kubectl --namespace ${namespace}`;
    const host = textOf(object, "status", "loadBalancer", "ingress", 0, "hostname") ?? "the old load balancer";
    const change =
      kind === "Service"
        ? "with `loadBalancerClass: eks.amazonaws.com/nlb` and no clusterIP or nodePort. It is internal unless its aws-load-balancer-scheme annotation says internet-facing."
        : "with no kubernetes.io/ingress.class annotation, and an IngressClass whose controller is eks.amazonaws.com/alb. Its group goes in that class's IngressClassParams.";
    yield {
      rule: "migrate-load-balancer",
      // The load balancer keeps its targets on the node groups that stay, so it is only a warning if any do.
      severity: subject.scope.staying.length ? "warning" : undefined,
      about,
      message: `The load balancer of ${titleOf(about)} is not Auto Mode's, and cannot be handed over.`,
      fix: `build a new one beside it, and shift the traffic.${steps(
        ...FIRST_STEPS,
        `Copy the ${kind} as "${name}-auto", ${change}`,
        `Try the new address: ${kubectl} get ${kind.toLowerCase()} ${name}-auto`,
        `Move your DNS records from ${host} to it, and wait out their TTL.`,
        `While the old controller still runs: ${kubectl} delete ${kind.toLowerCase()} ${name}`,
      )}`,
    };
  }
}
