// Works out which load balancer Auto Mode should create for a Service or an Ingress.
import type { V1IngressClass, V1IngressSpec, V1ServiceSpec } from "@kubernetes/client-node";
import type { IngressClassParamsSpec } from "../crds/types";
import type { Metadata } from "../control/objects";
import type { DesiredLoadBalancer } from "./balancer";
import { parseTag } from "../tags";

export interface ExposedObject<Spec = unknown> {
  metadata: Metadata;
  spec: Spec;
  status?: { loadBalancer?: { ingress?: { hostname?: string }[] } };
}
export type Service = ExposedObject<V1ServiceSpec>;
export type Ingress = ExposedObject<V1IngressSpec>;
export interface IngressClassParams {
  metadata: Metadata;
  spec?: IngressClassParamsSpec;
}

const NLB_CLASS = "eks.amazonaws.com/nlb";
const DEFAULT_CLASS_ANNOTATION = "ingressclass.kubernetes.io/is-default-class";

const splitCommaList = (text?: string): string[] | undefined => text?.split(",").map((each) => each.trim());

export function desiredForService({ metadata, spec }: Service): DesiredLoadBalancer | undefined {
  if (spec.type !== "LoadBalancer" || (spec.loadBalancerClass ?? NLB_CLASS) !== NLB_CLASS) return undefined;
  const annotationValue = (name: string): string | undefined =>
    metadata.annotations?.[`service.beta.kubernetes.io/aws-load-balancer-${name}`];
  return {
    kind: "service",
    stack: `${metadata.namespace}/${metadata.name}`,
    isPublic: annotationValue("scheme") === "internet-facing",
    port: spec.ports?.[0]?.port ?? 80,
    tags: splitCommaList(annotationValue("additional-resource-tags"))?.map(parseTag) ?? [],
    subnetIds: splitCommaList(annotationValue("subnets")),
  };
}

export function desiredForIngress(
  ingress: Ingress,
  classes: V1IngressClass[],
  params: IngressClassParams[],
): DesiredLoadBalancer | undefined {
  const { metadata, spec } = ingress;
  const ingressClass = classes.find((each) =>
    spec.ingressClassName
      ? each.metadata?.name === spec.ingressClassName
      : each.metadata?.annotations?.[DEFAULT_CLASS_ANNOTATION] === "true",
  );
  if (ingressClass?.spec?.controller !== "eks.amazonaws.com/alb") return undefined;
  const classParams = params.find((each) => each.metadata.name === ingressClass.spec?.parameters?.name);
  if (ingressClass.spec.parameters && !classParams) return undefined;
  const { group, scheme, subnets, tags = [] } = classParams?.spec ?? {};
  return {
    kind: "ingress",
    stack: group?.name ?? `${metadata.namespace}/${metadata.name}`,
    isPublic: (scheme ?? metadata.annotations?.["alb.ingress.kubernetes.io/scheme"]) === "internet-facing",
    port: 80,
    tags: tags.map(({ key, value }) => ({ Key: key, Value: value })),
    subnetIds: subnets?.ids ?? splitCommaList(metadata.annotations?.["alb.ingress.kubernetes.io/subnets"]),
  };
}
