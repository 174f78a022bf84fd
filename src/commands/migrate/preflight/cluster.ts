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

function isOlderVersion(version: string, minVersion: string): boolean {
  const [release] = /^v\d+\.\d+\.\d+/.exec(version) ?? [];
  return release !== undefined && release.localeCompare(minVersion, "en", { numeric: true }) < 0;
}

function imagesOf(workload: object | undefined): string[] {
  return arrayField(workload, "spec", "template", "spec", "containers").flatMap(
    (each) => stringField(each, "image") ?? [],
  );
}

/** Reports what prevents Auto Mode from being turned on. */
export function* checkAutoModePrerequisites(input: PreflightInput): Iterable<PreflightIssue> {
  const { config, cluster, addons } = input.snapshot;
  if (cluster.computeConfig?.enabled) return;
  if (cluster.accessConfig?.authenticationMode === "CONFIG_MAP") {
    yield {
      rule: "migrate-authentication-mode",
      objectRef: { kind: "Cluster", name: config.name },
      message: "The cluster's authentication mode is CONFIG_MAP, and Auto Mode's nodes join through access entries.",
      fix: `turn them on, which keeps aws-auth and cannot be undone: aws eks update-cluster-config --region ${config.region} --name ${config.name} --access-config authenticationMode=API_AND_CONFIG_MAP`,
    };
  }
  // The EKS API does not list a CNI that the cluster's bootstrap installed, so read its version from the image tag.
  const awsNode = inventoryObjectsOf(input, "DaemonSet").find(({ metadata }) => metadata.name === "aws-node");
  const versions: Record<string, string> = { "vpc-cni": imagesOf(awsNode)[0]?.replace(/.*:/, "") ?? "", ...addons };
  for (const [name, minVersion] of Object.entries(MIN_ADDON_VERSIONS)) {
    if (!isOlderVersion(versions[name] ?? "", minVersion)) continue;
    yield {
      rule: "migrate-addon-version",
      objectRef: { kind: "Addon", name },
      message: `${name} is at ${versions[name]}, and Auto Mode needs ${minVersion} or later.`,
      fix: `set addons.${name}.version to one that \`aws eks describe-addon-versions --addon-name ${name}\` lists, and deploy.`,
    };
  }
}

export function* checkAutoscalers(input: PreflightInput): Iterable<PreflightIssue> {
  for (const deployment of inventoryObjectsOf(input, "Deployment").filter(
    (each) => valueAt(each, ["spec", "replicas"]) !== 0,
  )) {
    const objectRef = objectRefOf(deployment);
    const scaleDownCommand = `kubectl scale --namespace ${objectRef.namespace} deployment/${objectRef.name} --replicas=0`;
    const runsImage = (image: RegExp): boolean => imagesOf(deployment).some((each) => image.test(each));
    if (runsImage(/(^|\/)cluster-autoscaler([:@]|$)/)) {
      yield {
        rule: "migrate-cluster-autoscaler",
        severity: input.scope.remainingCompute.length ? "warning" : undefined,
        objectRef,
        message: `${formatObjectRef(objectRef)} is Cluster Autoscaler. It would add old nodes for the evicted pods, and delete those that a rollback needs.`,
        fix: `stop it: ${scaleDownCommand}`,
      };
    } else if (runsImage(/(^|\/)karpenter\/controller([:@]|$)/)) {
      yield {
        rule: "migrate-karpenter",
        objectRef,
        message: `${formatObjectRef(objectRef)} is a Karpenter of your own. It would launch nodes for the evicted pods, and its nodes are not moved.`,
        fix: "upgrade it to 1.1 or later, convert its pools with `ekstack import karpenter`, deploy them, delete its own pools and uninstall it. Keep its NodePool and NodeClaim CRDs: Auto Mode shares them.",
      };
    }
  }
}

export function* checkUnmanagedNodes({ snapshot, scope }: PreflightInput): Iterable<PreflightIssue> {
  if (scope.foreign.length === 0) return;
  yield {
    rule: "migrate-other-nodes",
    objectRef: { kind: "Cluster", name: snapshot.config.name },
    message: `The config does not manage ${formatList(scope.foreign, "and")}. Pods there are not moved, and phase 5 refuses to remove CoreDNS and the other add-ons meanwhile.`,
    fix: "drain and remove them. If you took a group out of the config, put it back or deploy.",
  };
}
