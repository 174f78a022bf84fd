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

function extraNodeRolePolicies({ survey, inventory }: PreflightInput, key: string): string[] {
  const { policies = [], statements = [] } = survey.config.nodeGroups[key] ?? {};
  const extra = [...policies, ...(inventory.givenRoles[key] ?? [])].filter(
    (policy) => !BASE_NODE_POLICY_PATTERN.test(policy),
  );
  return [...extra.map((policy) => policy.replace(/.*\//, "")), ...(statements.length ? ["its statements"] : [])];
}

/**
 * Whether pods without hostNetwork can reach instance metadata. Unless ekstack creates the group's launch template,
 * assume that they can.
 */
function canPodsReachImds({ survey }: PreflightInput, key: string): boolean {
  const { metadataHopLimit, launchTemplate } = survey.config.nodeGroups[key] ?? {};
  return (metadataHopLimit ?? (launchTemplate === true ? 1 : 2)) > 1;
}

function hasOwnIdentity(subject: PreflightInput, { namespace, spec }: MovingWorkload): boolean {
  const name = spec.serviceAccountName ?? "default";
  const account = findInventoryObject(subject, "ServiceAccount", name, namespace);
  return (
    subject.inventory.identities.includes(`${namespace}/${name}`) ||
    Boolean(account?.metadata.annotations?.["eks.amazonaws.com/role-arn"]) ||
    spec.containers.some(({ env = [] }) => env.some((each) => each.name === "AWS_ACCESS_KEY_ID"))
  );
}

/** Whether the workload is an add-on that calls no AWS service, or that Auto Mode replaces. */
function needsNoRole({ name, namespace }: MovingWorkload): boolean {
  return (
    namespace === "kube-system" &&
    Object.values(KNOWN_ADDONS).some(
      (facts) => facts.workload?.name === name && (facts.partOfAutoMode ?? !facts.policies),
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

function configMapsText(subject: PreflightInput, { namespace, spec }: MovingWorkload): string {
  const names = [
    ...(spec.volumes ?? []).map(({ configMap }) => configMap?.name),
    ...spec.containers.flatMap(({ envFrom = [], env = [] }) => [
      ...envFrom.map(({ configMapRef }) => configMapRef?.name),
      ...env.map(({ valueFrom }) => valueFrom?.configMapKeyRef?.name),
    ]),
  ];
  return JSON.stringify(
    names.map((name) => name && recordField(findInventoryObject(subject, "ConfigMap", name, namespace), "data")),
  );
}

export function* checkWorkloadIdentity(subject: PreflightInput, mover: MovingWorkload): Iterable<PreflightIssue> {
  const { namespace, spec, pods } = mover;
  const account = `${namespace}/${spec.serviceAccountName ?? "default"}`;
  const podIdentity = `give it a role through Pod Identity: add "${account}" under serviceAccounts in the config, and deploy.`;
  if (!spec.hostNetwork && IMDS_ADDRESS.test(podSettingsText(mover) + configMapsText(subject, mover))) {
    yield {
      rule: "migrate-metadata",
      about: mover,
      message: `${formatObjectRef(mover)} names the address of instance metadata, which pods on Auto Mode nodes cannot reach.`,
      fix: `set AWS_REGION, and take the node's name from the downward API. For credentials, ${podIdentity}`,
    };
  }
  if (hasOwnIdentity(subject, mover) || needsNoRole(mover)) return;

  const { groups, nodes } = subject.scope;
  const own = nodes.filter((node) => pods.some((pod) => pod.spec.nodeName === namespacedName(node)));
  const keys = groups
    .filter((group) => pods.length === 0 || own.some((node) => group.hasNode(node)))
    .map(({ key }) => key)
    .filter((key) => spec.hostNetwork || canPodsReachImds(subject, key));
  const rights = [...new Set(keys.flatMap((key) => extraNodeRolePolicies(subject, key)))];
  if (rights.length === 0) return;
  yield {
    rule: "migrate-node-role",
    about: mover,
    message: `${formatObjectRef(mover)} has no role of its own, and can use that of its node, with ${formatList(rights, "and")}. On Auto Mode it would lose those rights.`,
    fix: `${podIdentity} If it never calls AWS, waive this.`,
  };
}

/**
 * Warns about each node group whose pods may reach instance metadata. An AWS SDK asks it for the region by default,
 * which no pod spec shows.
 */
export function* checkNodeGroupImdsAccess(subject: PreflightInput): Iterable<PreflightIssue> {
  for (const name of subject.scope.keys.filter(
    (key) => key in subject.survey.config.nodeGroups && canPodsReachImds(subject, key),
  )) {
    yield {
      rule: "migrate-metadata",
      severity: "warning",
      about: { kind: "NodeGroup", name },
      message: `Pods on group "${name}" may be able to reach instance metadata. On Auto Mode nodes they cannot.`,
      fix: "give those that call AWS an AWS_REGION, and a role through Pod Identity: see serviceAccounts in the config.",
    };
  }
}
