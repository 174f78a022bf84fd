import { valueAt } from "../../data/values";
import { suggestSpelling } from "../../diagnostics/suggest";
import { ingressClassOf } from "../../eks/kubernetes/ingress-class";
import { objectTitleOf } from "../../eks/kubernetes/object";
import { type Manifest, mapAt, manifestsOfKind, textAt } from "../../manifests/manifest";
import { describesWholeCluster, type Rule } from "../rule";

const ANNOTATIONS_PATH = ["metadata", "annotations"];
const CLASS_NAME_PATH = ["spec", "ingressClassName"];
const ALB_PREFIX = "alb.ingress.kubernetes.io/";

/** Maps each annotation to the IngressClassParams field that overrides it. */
const OVERRIDDEN_ANNOTATIONS = {
  scheme: "scheme",
  "ip-address-type": "ipAddressType",
  "load-balancer-name": "loadBalancerName",
  "ssl-policy": "sslPolicy",
  "inbound-cidrs": "inboundCIDRs",
  "security-group-prefix-lists": "prefixListsIDs",
};

function findIngressClass(ingress: Manifest, classes: readonly Manifest[]): object | undefined {
  return ingressClassOf(
    textAt(ingress, CLASS_NAME_PATH),
    classes.map(({ object }) => object),
  );
}

export const ingressRules: Rule[] = [
  {
    id: "ingressclass-missing",
    severity: "warning",
    about: "EKS creates no IngressClass. An Ingress without one is stored, and gets no load balancer.",
    reads: ["manifests", "existingCluster", "charts"],
    *check({ manifests, config }) {
      if (!describesWholeCluster(config)) return;
      const classes = manifestsOfKind(manifests, "IngressClass");
      const charts = Object.entries(config.charts).map(([name, { chart }]) => `${name} ${chart}`);
      // An ingress controller's chart installs its own IngressClass.
      if (charts.some((chart) => /ingress|traefik|nginx|kong|contour|load-balancer/.test(chart))) return;
      for (const manifest of manifestsOfKind(manifests, "Ingress").filter((each) => !findIngressClass(each, classes))) {
        const name = textAt(manifest, CLASS_NAME_PATH);
        if (!name && textAt(manifest, [...ANNOTATIONS_PATH, "kubernetes.io/ingress.class"])) continue;
        const names = classes.map((each) => each.name);
        const suggestion = name ? suggestSpelling(name, names) : names[0];
        const problem = name
          ? `uses IngressClass "${name}", which no manifest creates`
          : "names no class, and none is the default";
        const fix = suggestion
          ? `write \`ingressClassName: ${suggestion}\`.`
          : "add an IngressClass whose controller is eks.amazonaws.com/alb.";
        yield {
          manifest,
          path: CLASS_NAME_PATH,
          message: `${objectTitleOf(manifest)} ${problem}. It would get no load balancer.`,
          fix,
        };
      }
    },
  },
  {
    id: "annotation-overridden",
    severity: "warning",
    about: "What an IngressClassParams sets holds for all its Ingresses, whatever their annotations say.",
    *check({ manifests }) {
      const classes = manifestsOfKind(manifests, "IngressClass");
      const params = manifestsOfKind(manifests, "IngressClassParams");
      for (const manifest of params.length ? manifestsOfKind(manifests, "Ingress") : []) {
        const name = valueAt(findIngressClass(manifest, classes), ["spec", "parameters", "name"]);
        const classParams = params.find((each) => each.name === name);
        for (const [annotation, field] of classParams ? Object.entries(OVERRIDDEN_ANNOTATIONS) : []) {
          const path = [...ANNOTATIONS_PATH, ALB_PREFIX + annotation];
          const annotationValue = textAt(manifest, path);
          const paramsValue = classParams && mapAt(classParams, ["spec"])[field];
          if (!annotationValue || !paramsValue || annotationValue.replaceAll(" ", "") === [paramsValue].join())
            continue;
          yield {
            manifest,
            path,
            message: `${objectTitleOf(manifest)} asks for ${annotationValue}, and would get ${[paramsValue].join()}: IngressClassParams "${String(name)}" sets ${field}.`,
            fix: `give it a class whose ${field} is that, or remove the annotation.`,
          };
        }
      }
    },
  },
];
