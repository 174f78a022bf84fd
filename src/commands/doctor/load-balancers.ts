// Diagnoses Ingresses and LoadBalancer Services that have no address.
import { INGRESSES, isTerminating, type LiveObject, namespacedName, SERVICES } from "../../clients/kubernetes/objects";
import { arrayField, stringField } from "../../fit/objects";
import { type Diagnosis, isOverdue, type RootCause, toDiagnosis } from "./diagnosis";
import type { DoctorSnapshot } from "./snapshot";

const PATHS = { Service: SERVICES, Ingress: INGRESSES, IngressClass: "/apis/networking.k8s.io/v1/ingressclasses" };

export async function diagnoseLoadBalancers(snapshot: DoctorSnapshot): Promise<Diagnosis[]> {
  const objects = await snapshot.kube.listKinds(PATHS);
  const classes = objects.filter(({ kind }) => kind === "IngressClass");
  return objects
    .filter((object) => object.kind === "Ingress" || stringField(object, "spec", "type") === "LoadBalancer")
    .filter((object) => !isTerminating(object) && arrayField(object, "status", "loadBalancer", "ingress").length === 0)
    .flatMap((object) => {
      const { kind, metadata } = object;
      const cause = findCause(object, classes, snapshot);
      if (!cause) return [];
      const about = { kind, name: metadata.name, namespace: metadata.namespace };
      const prefix = `${kind} ${namespacedName(object)} has no address`;
      return toDiagnosis({ rule: "load-balancer-no-address", ...cause }, prefix, { about });
    });
}

function findCause(
  object: LiveObject,
  classes: LiveObject[],
  snapshot: DoctorSnapshot,
): Omit<RootCause, "rule"> | undefined {
  const { kind, metadata } = object;
  const describeFix = `see \`kubectl describe ${kind.toLowerCase()} --namespace ${metadata.namespace} ${metadata.name}\`.`;
  const className = stringField(object, "spec", "ingressClassName");
  const ingressClass = classes.find((each) => each.metadata.name === className);
  if (className && !ingressClass)
    return { why: `IngressClass "${className}" does not exist`, fix: "create it, or correct ingressClassName." };
  const controller =
    stringField(ingressClass, "spec", "controller") ?? stringField(object, "spec", "loadBalancerClass");
  const isAutoModeOn = snapshot.cluster.kubernetesNetworkConfig?.elasticLoadBalancing?.enabled;
  if (controller?.startsWith("eks.amazonaws.com/") && !isAutoModeOn)
    return {
      why: `${controller} is part of Auto Mode, which is off`,
      fix: "turn `autoMode` on, or use another class.",
    };
  const failure = snapshot.lastWarningOf(object)?.message;
  if (failure) return { why: failure, fix: describeFix };
  if (!isOverdue(metadata.creationTimestamp, snapshot.now)) return undefined;
  return {
    why: controller ? `${controller} has not given it one` : "it has no class, and no controller has given it one",
    fix: "check that a controller for its class is installed and runs.",
  };
}
