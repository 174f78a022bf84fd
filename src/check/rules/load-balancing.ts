import { suggestSpelling } from "../../diagnostics/suggest";
import { isKind, objectTitleOf } from "../../eks/kubernetes/object";
import { AUTO_MODE_ALB, AUTO_MODE_NLB } from "../../manifests/kinds/ingress-class";
import { type Manifest, mapAt, manifestsOfKind, textAt } from "../../manifests/manifest";
import { describesWholeCluster, objectRule, type Rule } from "../rule";

const ANNOTATIONS_PATH = ["metadata", "annotations"];
const PARAMETERS_PATH = ["spec", "parameters"];
const CLASS_ANNOTATION = "kubernetes.io/ingress.class";
const ALB_PREFIX = "alb.ingress.kubernetes.io/";
const NLB_PREFIX = "service.beta.kubernetes.io/aws-load-balancer-";

/** The annotations that the EKS user guide lists as not supported, each with what to do instead. */
const IGNORED_ANNOTATIONS = new Map([
  [CLASS_ANNOTATION, "use spec.ingressClassName."],
  [`${ALB_PREFIX}group.name`, "set spec.group.name in the class's IngressClassParams."],
  [`${ALB_PREFIX}waf-acl-id`, `use ${ALB_PREFIX}wafv2-acl-arn.`],
  [`${ALB_PREFIX}web-acl-id`, `use ${ALB_PREFIX}wafv2-acl-arn.`],
  [`${ALB_PREFIX}dry-run-plan`, "remove it: the load balancer is created anyway."],
  [`${ALB_PREFIX}create-acm-cert`, `create the certificate in ACM, and name it in ${ALB_PREFIX}certificate-arn.`],
  [`${ALB_PREFIX}acm-pca-arn`, `create the certificate in ACM, and name it in ${ALB_PREFIX}certificate-arn.`],
  ["service.beta.kubernetes.io/load-balancer-source-ranges", "use spec.loadBalancerSourceRanges."],
  [`${NLB_PREFIX}type`, `remove it, and write \`loadBalancerClass: ${AUTO_MODE_NLB}\` under spec.`],
  [`${NLB_PREFIX}internal`, `use ${NLB_PREFIX}scheme.`],
  [`${NLB_PREFIX}proxy-protocol`, `put proxy_protocol_v2.enabled=true in ${NLB_PREFIX}target-group-attributes.`],
  [`${NLB_PREFIX}access-log-enabled`, `put access_logs.s3.enabled in ${NLB_PREFIX}attributes.`],
  [`${NLB_PREFIX}access-log-s3-bucket-name`, `put access_logs.s3.bucket in ${NLB_PREFIX}attributes.`],
  [`${NLB_PREFIX}access-log-s3-bucket-prefix`, `put access_logs.s3.prefix in ${NLB_PREFIX}attributes.`],
  [
    `${NLB_PREFIX}cross-zone-load-balancing-enabled`,
    `put load_balancing.cross_zone.enabled in ${NLB_PREFIX}attributes.`,
  ],
]);

const ingressClasses = (manifests: readonly Manifest[]): Manifest[] => manifestsOfKind(manifests, "IngressClass");
const controllerOf = (ingressClass: Manifest): string => textAt(ingressClass, ["spec", "controller"]) ?? "";

/** The Ingresses and Services that Auto Mode would serve, as far as the manifests tell. */
function servedByAutoMode(manifests: readonly Manifest[]): Manifest[] {
  const controllers = new Map(ingressClasses(manifests).map((each) => [each.name, controllerOf(each)]));
  return manifests.filter((manifest) => {
    if (isKind(manifest, "Service")) {
      const { type, loadBalancerClass } = mapAt(manifest, ["spec"]);
      return type === "LoadBalancer" && (loadBalancerClass ?? AUTO_MODE_NLB) === AUTO_MODE_NLB;
    }
    if (!isKind(manifest, "Ingress")) return false;
    const name =
      textAt(manifest, ["spec", "ingressClassName"]) ?? textAt(manifest, [...ANNOTATIONS_PATH, CLASS_ANNOTATION]);
    if (name !== undefined && controllers.has(name)) return controllers.get(name) === AUTO_MODE_ALB;
    return name === "alb" || Object.keys(mapAt(manifest, ANNOTATIONS_PATH)).some((key) => key.startsWith(ALB_PREFIX));
  });
}

export const loadBalancingRules: Rule[] = [
  objectRule(ingressClasses, {
    id: "ingressclass-invalid",
    severity: "error",
    about: "An IngressClass for Auto Mode names its controller exactly, and takes only its IngressClassParams.",
    *check(ingressClass) {
      const controller = controllerOf(ingressClass);
      if (!suggestSpelling(controller, [AUTO_MODE_ALB])) return;
      if (controller !== AUTO_MODE_ALB) {
        const message = `${objectTitleOf(ingressClass)} names ${controller}, which serves no Ingress.`;
        yield { path: ["spec", "controller"], message, fix: `write ${AUTO_MODE_ALB}.` };
      }
      const { apiGroup, kind } = mapAt(ingressClass, PARAMETERS_PATH);
      if (typeof kind === "string" && (apiGroup !== "eks.amazonaws.com" || kind !== "IngressClassParams")) {
        const message = `${objectTitleOf(ingressClass)} has parameters of a kind that Auto Mode does not read.`;
        yield {
          path: PARAMETERS_PATH,
          message,
          fix: "write `apiGroup: eks.amazonaws.com` and `kind: IngressClassParams`.",
        };
      }
    },
  }),
  {
    id: "ingressclass-params-missing",
    severity: "error",
    about: "The IngressClassParams that an IngressClass names must exist.",
    reads: ["manifests", "existingCluster"],
    *check({ manifests, config }) {
      const names = new Set(manifestsOfKind(manifests, "IngressClassParams").map(({ name }) => name));
      for (const manifest of ingressClasses(manifests)) {
        const { apiGroup, kind, name } = mapAt(manifest, PARAMETERS_PATH);
        if (apiGroup !== "eks.amazonaws.com" || kind !== "IngressClassParams") continue;
        if (typeof name !== "string" || names.has(name)) continue;
        const suggestion = suggestSpelling(name, names);
        yield {
          manifest,
          path: [...PARAMETERS_PATH, "name"],
          severity: describesWholeCluster(config) ? "error" : "warning",
          message: `${objectTitleOf(manifest)} uses IngressClassParams "${name}", which is not among the manifests.\nWithout it, its Ingresses get no load balancer.`,
          fix: suggestion ? `write "${suggestion}".` : "add it, or remove parameters.",
        };
      }
    },
  },
  objectRule(servedByAutoMode, {
    id: "annotation-ignored",
    severity: "warning",
    about: "Auto Mode ignores some annotations of the AWS Load Balancer Controller on Ingresses and Services.",
    reads: ["autoMode", "existingCluster"],
    *check(manifest, { config }) {
      if (describesWholeCluster(config) && !config.autoMode) return;
      for (const key of Object.keys(mapAt(manifest, ANNOTATIONS_PATH))) {
        const fix = IGNORED_ANNOTATIONS.get(key);
        if (fix)
          yield {
            path: [...ANNOTATIONS_PATH, key],
            message: `Auto Mode ignores ${key} on ${objectTitleOf(manifest)}.`,
            fix,
          };
      }
    },
  }),
];
