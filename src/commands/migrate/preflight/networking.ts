import { hasPodSubnets } from "../../../config/network";
import { builtInPools } from "../../../config/resolve";
import { recordField, stringField } from "../../../fit/objects";
import { enforcesNetworkPolicy, isReplacedAddonObject, NETWORK_POLICY_CONFIG_MAP } from "../replaced-addons";
import {
  objectRefOf,
  type PreflightIssue,
  findInventoryObject,
  inventoryObjectsOf,
  type PreflightInput,
  formatObjectRef,
} from "./preflight-input";

const KUBE_DNS_HOSTNAME = /\bkube-dns\.kube-system\b/;
/** Matches the lines of EKS's default Corefile: its plugins, and those of their options that have their own line. */
const DEFAULT_COREFILE_LINE =
  /^(\.:53 \{|\}|errors|log|health|lameduck|ready|kubernetes cluster\.local|pods|fallthrough|ttl|prometheus|forward \. \/etc\/resolv\.conf|max_concurrent|cache|loop|reload|loadbalance|#|$)/;

export function* checkKubeDnsReferences(input: PreflightInput): Iterable<PreflightIssue> {
  if (!findInventoryObject(input, "Service", "kube-dns", "kube-system")) return;
  for (const object of input.inventory.objects.filter((each) => !isReplacedAddonObject(objectRefOf(each)))) {
    const objectRef = objectRefOf(object);
    if (
      object.kind === "NetworkPolicy" &&
      JSON.stringify(recordField(object, "spec").egress ?? []).includes('"kube-dns"')
    ) {
      const message = `${formatObjectRef(objectRef)} allows DNS to the pods of kube-dns. On Auto Mode nodes, the node itself answers.`;
      yield {
        rule: "migrate-kube-dns",
        objectRef,
        message,
        fix: "before phase 3, also allow port 53 to the nameserver in the pods' /etc/resolv.conf, with an ipBlock.",
      };
    } else if (KUBE_DNS_HOSTNAME.test(JSON.stringify([recordField(object, "spec"), recordField(object, "data")]))) {
      const message = `${formatObjectRef(objectRef)} names kube-dns.kube-system. That Service is deleted with CoreDNS in phase 5, and the name will not resolve.`;
      yield {
        rule: "migrate-kube-dns",
        objectRef,
        message,
        fix: "use the nameserver in the pod's /etc/resolv.conf, which Auto Mode nodes answer.",
      };
    }
  }
}

export function* checkDnsAndCniSettings(input: PreflightInput): Iterable<PreflightIssue> {
  const coredns = findInventoryObject(input, "ConfigMap", "coredns", "kube-system");
  const lines = (stringField(coredns, "data", "Corefile") ?? "").split("\n").map((line) => line.trim());
  const customLine = lines.find((line) => !DEFAULT_COREFILE_LINE.test(line));
  if (coredns && customLine) {
    yield {
      rule: "migrate-dns-settings",
      objectRef: objectRefOf(coredns),
      message: `CoreDNS has settings of yours, such as "${customLine}". Pods on Auto Mode nodes use the node's DNS, which has none.`,
      fix: "move forwarding to Route 53 Resolver rules, and names to a private hosted zone. Then waive this.",
    };
  }

  const [eniConfig] = inventoryObjectsOf(input, "ENIConfig");
  if (eniConfig && (!hasPodSubnets(input.target) || builtInPools(input.target).includes("general-purpose"))) {
    const message =
      "The cluster has ENIConfigs, which Auto Mode ignores: pods would get addresses from their node's subnet.";
    const fix =
      "use a NodeClass with podSubnetSelectorTerms and podSecurityGroupSelectorTerms in place of the built-in general-purpose pool. Setting network.podCidr adds both to your NodeClasses.";
    yield { rule: "migrate-cni-settings", objectRef: objectRefOf(eniConfig), message, fix };
  }
  const { name, key } = NETWORK_POLICY_CONFIG_MAP;
  const networkPolicyConfigMap = findInventoryObject(input, "ConfigMap", name, "kube-system");
  if (networkPolicyConfigMap && enforcesNetworkPolicy(networkPolicyConfigMap) && "vpc-cni" in input.snapshot.addons) {
    yield {
      rule: "migrate-cni-settings",
      objectRef: objectRefOf(networkPolicyConfigMap),
      message: `Network policy is turned on by ConfigMap ${name}, which is deleted with the vpc-cni add-on. Phase 5 creates it again right after its deploy.`,
      fix: `if you deploy that phase yourself, or it is killed, run: kubectl create configmap --namespace kube-system ${name} --from-literal=${key}=true`,
    };
  }
}
