// Preflight checks for workloads that rely on instance metadata (IMDS) or on the IAM role of their node.
import { namespacedName } from "../../../clients/kubernetes/objects";
import { formatList } from "../../../diagnostics/wording";
import { KNOWN_ADDONS } from "../../../eks/addons";
import { arrayField, recordField } from "../../../fit/objects";
import type { MovingWorkload } from "./moving-workloads";
import { type PreflightIssue, findInventoryObject, type PreflightInput, formatObjectRef } from "./preflight-input";

const IMDS_ADDRESS = /169\.254\.169\.254|fd00:ec2::254/;
/** The policies that a node needs for itself. No workload relies on them. */
const BASE_NODE_POLICY_PATTERN =
  /:aws:policy\/(AmazonEKSWorkerNode|AmazonEKS_CNI_|AmazonEC2ContainerRegistry|AmazonSSMManagedInstance)/;

function extraNodeRolePolicies({ snapshot, inventory }: PreflightInput, key: string): string[] {
  const { policies = [], statements = [] } = snapshot.config.nodeGroups[key] ?? {};
  const extraPolicies = [...policies, ...(inventory.givenRoles[key] ?? [])].filter(
    (policy) => !BASE_NODE_POLICY_PATTERN.test(policy),
  );
  return [
    ...extraPolicies.map((policy) => policy.replace(/.*\//, "")),
    ...(statements.length ? ["its statements"] : []),
  ];
}

/**
 * Whether pods without hostNetwork can reach instance metadata. Unless ekstack creates the group's launch template,
 * assume that they can.
 */
function canPodsReachImds({ snapshot }: PreflightInput, key: string): boolean {
  const { metadataHopLimit, launchTemplate } = snapshot.config.nodeGroups[key] ?? {};
  return (metadataHopLimit ?? (launchTemplate === true ? 1 : 2)) > 1;
}

function hasOwnIdentity(input: PreflightInput, { namespace, spec }: MovingWorkload): boolean {
  const name = spec.serviceAccountName ?? "default";
  const serviceAccount = findInventoryObject(input, "ServiceAccount", name, namespace);
  return (
    input.inventory.identities.includes(`${namespace}/${name}`) ||
    Boolean(serviceAccount?.metadata.annotations?.["eks.amazonaws.com/role-arn"]) ||
    spec.containers.some(({ env = [] }) => env.some((each) => each.name === "AWS_ACCESS_KEY_ID"))
  );
}

/** Whether the workload is an add-on that calls no AWS service, or that Auto Mode replaces. */
function needsNoRole({ name, namespace }: MovingWorkload): boolean {
  return (
    namespace === "kube-system" &&
    Object.values(KNOWN_ADDONS).some(
      (addon) => addon.workload?.name === name && (addon.partOfAutoMode ?? !addon.policies),
    )
  );
}

/** Returns a workload's environment, arguments, commands and nameservers as searchable text, without its ConfigMaps. */
function podSettingsText({ spec }: MovingWorkload): string {
  const containers = [...spec.containers, ...(spec.initContainers ?? [])];
  return JSON.stringify([
    containers.map(({ env, args, command }) => [env, args, command]),
    arrayField(spec, "dnsConfig", "nameservers"),
  ]);
}

function configMapsText(input: PreflightInput, { namespace, spec }: MovingWorkload): string {
  const names = [
    ...(spec.volumes ?? []).map(({ configMap }) => configMap?.name),
    ...spec.containers.flatMap(({ envFrom = [], env = [] }) => [
      ...envFrom.map(({ configMapRef }) => configMapRef?.name),
      ...env.map(({ valueFrom }) => valueFrom?.configMapKeyRef?.name),
    ]),
  ];
  return JSON.stringify(
    names.map((name) => name && recordField(findInventoryObject(input, "ConfigMap", name, namespace), "data")),
  );
}

export function* checkWorkloadIdentity(input: PreflightInput, workload: MovingWorkload): Iterable<PreflightIssue> {
  const { namespace, spec, pods } = workload;
  const serviceAccount = `${namespace}/${spec.serviceAccountName ?? "default"}`;
  const podIdentityFix = `give it a role through Pod Identity: add "${serviceAccount}" under serviceAccounts in the config, and deploy.`;
  if (!spec.hostNetwork && IMDS_ADDRESS.test(podSettingsText(workload) + configMapsText(input, workload))) {
    yield {
      rule: "migrate-metadata",
      objectRef: workload,
      message: `${formatObjectRef(workload)} names the address of instance metadata, which pods on Auto Mode nodes cannot reach.`,
      fix: `set AWS_REGION, and take the node's name from the downward API. For credentials, ${podIdentityFix}`,
    };
  }
  if (hasOwnIdentity(input, workload) || needsNoRole(workload)) return;

  const { groups, nodes } = input.scope;
  const workloadNodes = nodes.filter((node) => pods.some((pod) => pod.spec.nodeName === namespacedName(node)));
  const groupKeys = groups
    .filter((group) => pods.length === 0 || workloadNodes.some((node) => group.hasNode(node)))
    .map(({ key }) => key)
    .filter((key) => spec.hostNetwork || canPodsReachImds(input, key));
  const nodeRolePolicies = [...new Set(groupKeys.flatMap((key) => extraNodeRolePolicies(input, key)))];
  if (nodeRolePolicies.length === 0) return;
  yield {
    rule: "migrate-node-role",
    objectRef: workload,
    message: `${formatObjectRef(workload)} has no role of its own, and can use that of its node, with ${formatList(nodeRolePolicies, "and")}. On Auto Mode it would lose those rights.`,
    fix: `${podIdentityFix} If it never calls AWS, waive this.`,
  };
}

/**
 * Warns about each node group whose pods may reach instance metadata. An AWS SDK asks it for the region by default,
 * which no pod spec shows.
 */
export function* checkNodeGroupImdsAccess(input: PreflightInput): Iterable<PreflightIssue> {
  for (const name of input.scope.keys.filter(
    (key) => key in input.snapshot.config.nodeGroups && canPodsReachImds(input, key),
  )) {
    yield {
      rule: "migrate-metadata",
      severity: "warning",
      objectRef: { kind: "NodeGroup", name },
      message: `Pods on group "${name}" may be able to reach instance metadata. On Auto Mode nodes they cannot.`,
      fix: "give those that call AWS an AWS_REGION, and a role through Pod Identity: see serviceAccounts in the config.",
    };
  }
}
