import { valueAt } from "../../../data/values";
import { formatList } from "../../../diagnostics/wording";
import { arrayField, stringField } from "../../../fit/objects";
import {
  objectRefOf,
  type PreflightIssue,
  inventoryObjectsOf,
  type PreflightInput,
  formatObjectRef,
} from "./preflight-input";

/** The minimum add-on versions, from the EKS user guide, "Enable EKS Auto Mode on an existing cluster". */
const MIN_ADDON_VERSIONS: Record<string, string> = {
  "vpc-cni": "v1.19.0",
  "aws-ebs-csi-driver": "v1.37.0",
  "snapshot-controller": "v8.1.0",
  "eks-pod-identity-agent": "v1.3.4",
};

function isOlderVersion(version: string, than: string): boolean {
  const [release] = /^v\d+\.\d+\.\d+/.exec(version) ?? [];
  return release !== undefined && release.localeCompare(than, "en", { numeric: true }) < 0;
}

function imagesOf(workload: object | undefined): string[] {
  return arrayField(workload, "spec", "template", "spec", "containers").flatMap(
    (each) => stringField(each, "image") ?? [],
  );
}

/** Reports what prevents Auto Mode from being turned on. */
export function* checkAutoModePrerequisites(subject: PreflightInput): Iterable<PreflightIssue> {
  const { config, cluster, addons } = subject.survey;
  if (cluster.computeConfig?.enabled) return;
  if (cluster.accessConfig?.authenticationMode === "CONFIG_MAP") {
    yield {
      rule: "migrate-authentication-mode",
      about: { kind: "Cluster", name: config.name },
      message: "The cluster's authentication mode is CONFIG_MAP, and Auto Mode's nodes join through access entries.",
      fix: `turn them on, which keeps aws-auth and cannot be undone: aws eks update-cluster-config --region ${config.region} --name ${config.name} --access-config authenticationMode=API_AND_CONFIG_MAP`,
    };
  }
  // The EKS API does not list a CNI that the cluster's bootstrap installed, so read its version from the image tag.
  const awsNode = inventoryObjectsOf(subject, "DaemonSet").find(({ metadata }) => metadata.name === "aws-node");
  const versions: Record<string, string> = { "vpc-cni": imagesOf(awsNode)[0]?.replace(/.*:/, "") ?? "", ...addons };
  for (const [name, oldest] of Object.entries(MIN_ADDON_VERSIONS)) {
    if (!isOlderVersion(versions[name] ?? "", oldest)) continue;
    yield {
      rule: "migrate-addon-version",
      about: { kind: "Addon", name },
      message: `${name} is at ${versions[name]}, and Auto Mode needs ${oldest} or later.`,
      fix: `set addons.${name}.version to one that \`aws eks describe-addon-versions --addon-name ${name}\` lists, and deploy.`,
    };
  }
}

export function* checkAutoscalers(subject: PreflightInput): Iterable<PreflightIssue> {
  for (const deployment of inventoryObjectsOf(subject, "Deployment").filter(
    (each) => valueAt(each, ["spec", "replicas"]) !== 0,
  )) {
    const about = objectRefOf(deployment);
    const stop = `kubectl scale --namespace ${about.namespace} deployment/${about.name} --replicas=0`;
    const runs = (image: RegExp): boolean => imagesOf(deployment).some((each) => image.test(each));
    if (runs(/(^|\/)cluster-autoscaler([:@]|$)/)) {
      yield {
        rule: "migrate-cluster-autoscaler",
        severity: subject.scope.staying.length ? "warning" : undefined,
        about,
        message: `${formatObjectRef(about)} is Cluster Autoscaler. It would add old nodes for the evicted pods, and delete those that a rollback needs.`,
        fix: `stop it: ${stop}`,
      };
    } else if (runs(/(^|\/)karpenter\/controller([:@]|$)/)) {
      yield {
        rule: "migrate-karpenter",
        about,
        message: `${formatObjectRef(about)} is a Karpenter of your own. It would launch nodes for the evicted pods, and its nodes are not moved.`,
        fix: "upgrade it to 1.1 or later, convert its pools with `ekstack import karpenter`, deploy them, delete its own pools and uninstall it. Keep its NodePool and NodeClaim CRDs: Auto Mode shares them.",
      };
    }
  }
}

export function* checkUnmanagedNodes({ survey, scope }: PreflightInput): Iterable<PreflightIssue> {
  if (scope.foreign.length === 0) return;
  yield {
    rule: "migrate-other-nodes",
    about: { kind: "Cluster", name: survey.config.name },
    message: `The config does not manage ${formatList(scope.foreign, "and")}. Pods there are not moved, and phase 5 refuses to remove CoreDNS and the other add-ons meanwhile.`,
    fix: "drain and remove them. If you took a group out of the config, put it back or deploy.",
  };
}
