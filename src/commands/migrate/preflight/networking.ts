import { hasPodSubnets } from "../../../config/network";
import { builtInPools } from "../../../config/resolve";
import { recordOf, textOf } from "../../../fit/objects";
import { enforcesNetworkPolicy, isOldAddon, NETWORK_POLICY_SWITCH } from "../leftovers";
import { aboutObject, type Fault, objectNamed, objectsOf, type Subject, titleOf } from "./subject";

const KUBE_DNS = /\bkube-dns\.kube-system\b/;
/** Matches the lines of EKS's default Corefile: its plugins, and those of their options that have their own line. */
const STOCK_COREFILE =
  /^(\.:53 \{|\}|errors|log|health|lameduck|ready|kubernetes cluster\.local|pods|fallthrough|ttl|prometheus|forward \. \/etc\/resolv\.conf|max_concurrent|cache|loop|reload|loadbalance|#|$)/;

export function* kubeDnsFaults(subject: Subject): Iterable<Fault> {
  if (!objectNamed(subject, "Service", "kube-dns", "kube-system")) return;
  for (const object of subject.inventory.objects.filter((each) => !isOldAddon(aboutObject(each)))) {
    const about = aboutObject(object);
    if (
      object.kind === "NetworkPolicy" &&
      JSON.stringify(recordOf(object, "spec").egress ?? []).includes('"kube-dns"')
    ) {
      const message = `${titleOf(about)} allows DNS to the pods of kube-dns. On Auto Mode nodes, the node itself answers.`;
      yield {
        rule: "migrate-kube-dns",
        about,
        message,
        fix: "before phase 3, also allow port 53 to the nameserver in the pods' /etc/resolv.conf, with an ipBlock.",
      };
    } else if (KUBE_DNS.test(JSON.stringify([recordOf(object, "spec"), recordOf(object, "data")]))) {
      const message = `${titleOf(about)} names kube-dns.kube-system. That Service is deleted with CoreDNS in phase 5, and the name will not resolve.`;
      yield {
        rule: "migrate-kube-dns",
        about,
        message,
        fix: "use the nameserver in the pod's /etc/resolv.conf, which Auto Mode nodes answer.",
      };
    }
  }
}

export function* settingsFaults(subject: Subject): Iterable<Fault> {
  const coredns = objectNamed(subject, "ConfigMap", "coredns", "kube-system");
  const lines = (textOf(coredns, "data", "Corefile") ?? "").split("\n").map((line) => line.trim());
  const own = lines.find((line) => !STOCK_COREFILE.test(line));
  if (coredns && own) {
    yield {
      rule: "migrate-dns-settings",
      about: aboutObject(coredns),
      message: `CoreDNS has settings of yours, such as "${own}". Pods on Auto Mode nodes use the node's DNS, which has none.`,
      fix: "move forwarding to Route 53 Resolver rules, and names to a private hosted zone. Then waive this.",
    };
  }

  const [eniConfig] = objectsOf(subject, "ENIConfig");
  if (eniConfig && (!hasPodSubnets(subject.target) || builtInPools(subject.target).includes("general-purpose"))) {
    const message =
      "The cluster has ENIConfigs, which Auto Mode ignores: pods would get addresses from their node's subnet.";
    const fix =
      "use a NodeClass with podSubnetSelectorTerms and podSecurityGroupSelectorTerms, which network.podCidr gives each of yours, in place of the built-in general-purpose pool.";
    yield { rule: "migrate-cni-settings", about: aboutObject(eniConfig), message, fix };
  }
  const { name, key } = NETWORK_POLICY_SWITCH;
  const policySwitch = objectNamed(subject, "ConfigMap", name, "kube-system");
  if (policySwitch && enforcesNetworkPolicy(policySwitch) && "vpc-cni" in subject.survey.addons) {
    yield {
      rule: "migrate-cni-settings",
      about: aboutObject(policySwitch),
      message: `Network policy is turned on by ConfigMap ${name}, which is deleted with the vpc-cni add-on. Phase 5 creates it again right after its deploy.`,
      fix: `if you deploy that phase yourself, or it is killed, run: kubectl create configmap --namespace kube-system ${name} --from-literal=${key}=true`,
    };
  }
}
