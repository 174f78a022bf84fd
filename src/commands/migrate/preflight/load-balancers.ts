import type { LiveObject } from "../../../clients/kubernetes/objects";
import { ingressClassOf } from "../../../eks/kubernetes/ingress-class";
import { stringField } from "../../../fit/objects";
import {
  objectRefOf,
  type PreflightIssue,
  PREREQUISITE_STEPS,
  inventoryObjectsOf,
  formatNumberedSteps,
  type PreflightInput,
  formatObjectRef,
} from "./preflight-input";

const LEGACY_ALB_CONTROLLER = "ingress.k8s.aws/alb";
const LEGACY_NLB_CLASS = "service.k8s.aws/nlb";

/**
 * A LoadBalancer Service without a class belongs to the AWS Load Balancer Controller or to the cloud provider, unless
 * Auto Mode has claimed it.
 */
function isLegacyLoadBalancerService(service: LiveObject): boolean {
  if (stringField(service, "spec", "type") !== "LoadBalancer") return false;
  if (service.metadata.finalizers?.includes("service.eks.amazonaws.com/resources")) return false;
  return (stringField(service, "spec", "loadBalancerClass") ?? LEGACY_NLB_CLASS) === LEGACY_NLB_CLASS;
}

function isLegacyAlbIngress(ingress: LiveObject, classes: readonly LiveObject[]): boolean {
  const classAnnotation = ingress.metadata.annotations?.["kubernetes.io/ingress.class"];
  if (classAnnotation) return classAnnotation === "alb";
  const ingressClass = ingressClassOf(stringField(ingress, "spec", "ingressClassName"), classes);
  return stringField(ingressClass, "spec", "controller") === LEGACY_ALB_CONTROLLER;
}

export function* checkLoadBalancers(input: PreflightInput): Iterable<PreflightIssue> {
  const classes = inventoryObjectsOf(input, "IngressClass");
  const legacyObjects = [
    ...inventoryObjectsOf(input, "Service").filter(isLegacyLoadBalancerService),
    ...inventoryObjectsOf(input, "Ingress").filter((ingress) => isLegacyAlbIngress(ingress, classes)),
  ];
  for (const object of legacyObjects) {
    const objectRef = objectRefOf(object);
    const { kind, name, namespace } = objectRef;
    const kubectl = `kubectl --namespace ${namespace}`;
    const host = stringField(object, "status", "loadBalancer", "ingress", 0, "hostname") ?? "the old load balancer";
    const copyInstructions =
      kind === "Service"
        ? "with `loadBalancerClass: eks.amazonaws.com/nlb` and no clusterIP or nodePort. It is internal unless its aws-load-balancer-scheme annotation says internet-facing."
        : "with no kubernetes.io/ingress.class annotation, and an IngressClass whose controller is eks.amazonaws.com/alb. Its group goes in that class's IngressClassParams.";
    yield {
      rule: "migrate-load-balancer",
      // The load balancer keeps its targets on the node groups that stay, so it is only a warning if any do.
      severity: input.scope.remainingCompute.length ? "warning" : undefined,
      objectRef,
      message: `The load balancer of ${formatObjectRef(objectRef)} is not Auto Mode's, and cannot be handed over.`,
      fix: `build a new one beside it, and shift the traffic.${formatNumberedSteps(
        ...PREREQUISITE_STEPS,
        `Copy the ${kind} as "${name}-auto", ${copyInstructions}`,
        `Try the new address: ${kubectl} get ${kind.toLowerCase()} ${name}-auto`,
        `Move your DNS records from ${host} to it, and wait out their TTL.`,
        `While the old controller still runs: ${kubectl} delete ${kind.toLowerCase()} ${name}`,
      )}`,
    };
  }
}
