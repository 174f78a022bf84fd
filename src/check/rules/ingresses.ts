import { valueAt } from "../../data/values";
import { nearMiss } from "../../diagnostics/suggest";
import { ingressClassOf } from "../../eks/kubernetes/ingress-class";
import { titleOf } from "../../eks/kubernetes/object";
import { type Manifest, mapAt, ofKind, textAt } from "../../manifests/manifest";
import { isKnown, type Rule } from "../rule";

const ANNOTATIONS = ["metadata", "annotations"];
const CLASS_NAME = ["spec", "ingressClassName"];
const ALB = "alb.ingress.kubernetes.io/";

/** Maps each annotation to the IngressClassParams field that overrides it. */
const OVERRIDDEN = {
  scheme: "scheme",
  "ip-address-type": "ipAddressType",
  "load-balancer-name": "loadBalancerName",
  "ssl-policy": "sslPolicy",
  "inbound-cidrs": "inboundCIDRs",
  "security-group-prefix-lists": "prefixListsIDs",
};

function classOf(ingress: Manifest, classes: readonly Manifest[]): object | undefined {
  return ingressClassOf(
    textAt(ingress, CLASS_NAME),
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
      if (!isKnown(config)) return;
      const classes = ofKind(manifests, "IngressClass");
      const charts = Object.entries(config.charts).map(([name, { chart }]) => `${name} ${chart}`);
      // An ingress controller's chart installs its own IngressClass.
      if (charts.some((chart) => /ingress|traefik|nginx|kong|contour|load-balancer/.test(chart))) return;
      for (const manifest of ofKind(manifests, "Ingress").filter((each) => !classOf(each, classes))) {
        const name = textAt(manifest, CLASS_NAME);
        if (!name && textAt(manifest, [...ANNOTATIONS, "kubernetes.io/ingress.class"])) continue;
        const names = classes.map((each) => each.name);
        const near = name ? nearMiss(name, names) : names[0];
        const lack = name
          ? `uses IngressClass "${name}", which no manifest creates`
          : "names no class, and none is the default";
        const fix = near
          ? `write \`ingressClassName: ${near}\`.`
          : "add an IngressClass whose controller is eks.amazonaws.com/alb.";
        yield {
          manifest,
          path: CLASS_NAME,
          message: `${titleOf(manifest)} ${lack}. It would get no load balancer.`,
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
      const [classes, params] = [ofKind(manifests, "IngressClass"), ofKind(manifests, "IngressClassParams")];
      for (const manifest of params.length ? ofKind(manifests, "Ingress") : []) {
        const name = valueAt(classOf(manifest, classes), ["spec", "parameters", "name"]);
        const ruling = params.find((each) => each.name === name);
        for (const [annotation, field] of ruling ? Object.entries(OVERRIDDEN) : []) {
          const path = [...ANNOTATIONS, ALB + annotation];
          const [asked, set] = [textAt(manifest, path), ruling && mapAt(ruling, ["spec"])[field]];
          if (!asked || !set || asked.replaceAll(" ", "") === [set].join()) continue;
          yield {
            manifest,
            path,
            message: `${titleOf(manifest)} asks for ${asked}, and would get ${[set].join()}: IngressClassParams "${String(name)}" sets ${field}.`,
            fix: `give it a class whose ${field} is that, or remove the annotation.`,
          };
        }
      }
    },
  },
];
