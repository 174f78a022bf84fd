// Preflight checks for workloads that rely on instance metadata (IMDS) or on the IAM role of their node.
import { nameOf } from "../../../clients/kubernetes/objects";
import { listText } from "../../../diagnostics/english";
import { ADDONS } from "../../../eks/addons";
import { listOf, recordOf } from "../../../fit/objects";
import type { MovingWorkload } from "./moving-workloads";
import { type Fault, objectNamed, type Subject, titleOf } from "./subject";

const METADATA = /169\.254\.169\.254|fd00:ec2::254/;
/** The policies that a node needs for itself. No workload relies on them. */
const NODE_POLICIES =
  /:aws:policy\/(AmazonEKSWorkerNode|AmazonEKS_CNI_|AmazonEC2ContainerRegistry|AmazonSSMManagedInstance)/;

function extraRights({ survey, inventory }: Subject, key: string): string[] {
  const { policies = [], statements = [] } = survey.config.nodeGroups[key] ?? {};
  const extra = [...policies, ...(inventory.givenRoles[key] ?? [])].filter((policy) => !NODE_POLICIES.test(policy));
  return [...extra.map((policy) => policy.replace(/.*\//, "")), ...(statements.length ? ["its statements"] : [])];
}

/**
 * Whether pods without hostNetwork can reach instance metadata. Unless ekstack creates the group's launch template,
 * assume that they can.
 */
function isOpenToPods({ survey }: Subject, key: string): boolean {
  const { metadataHopLimit, launchTemplate } = survey.config.nodeGroups[key] ?? {};
  return (metadataHopLimit ?? (launchTemplate === true ? 1 : 2)) > 1;
}

function hasOwnIdentity(subject: Subject, { namespace, spec }: MovingWorkload): boolean {
  const name = spec.serviceAccountName ?? "default";
  const account = objectNamed(subject, "ServiceAccount", name, namespace);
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
    Object.values(ADDONS).some((facts) => facts.workload?.name === name && (facts.partOfAutoMode ?? !facts.policies))
  );
}

/** Returns a workload's environment, arguments, commands and nameservers as searchable text, without its ConfigMaps. */
function settingsText({ spec }: MovingWorkload): string {
  const containers = [...spec.containers, ...(spec.initContainers ?? [])];
  return JSON.stringify([
    containers.map(({ env, args, command }) => [env, args, command]),
    listOf(spec, "dnsConfig", "nameservers"),
  ]);
}

function configMapsText(subject: Subject, { namespace, spec }: MovingWorkload): string {
  const names = [
    ...(spec.volumes ?? []).map(({ configMap }) => configMap?.name),
    ...spec.containers.flatMap(({ envFrom = [], env = [] }) => [
      ...envFrom.map(({ configMapRef }) => configMapRef?.name),
      ...env.map(({ valueFrom }) => valueFrom?.configMapKeyRef?.name),
    ]),
  ];
  return JSON.stringify(
    names.map((name) => name && recordOf(objectNamed(subject, "ConfigMap", name, namespace), "data")),
  );
}

export function* identityFaults(subject: Subject, mover: MovingWorkload): Iterable<Fault> {
  const { namespace, spec, pods } = mover;
  const account = `${namespace}/${spec.serviceAccountName ?? "default"}`;
  const podIdentity = `give it a role through Pod Identity: add "${account}" under serviceAccounts in the config, and deploy.`;
  if (!spec.hostNetwork && METADATA.test(settingsText(mover) + configMapsText(subject, mover))) {
    yield {
      rule: "migrate-metadata",
      about: mover,
      message: `${titleOf(mover)} names the address of instance metadata, which pods on Auto Mode nodes cannot reach.`,
      fix: `set AWS_REGION, and take the node's name from the downward API. For credentials, ${podIdentity}`,
    };
  }
  if (hasOwnIdentity(subject, mover) || needsNoRole(mover)) return;

  const { groups, nodes } = subject.scope;
  const own = nodes.filter((node) => pods.some((pod) => pod.spec.nodeName === nameOf(node)));
  const keys = groups
    .filter((group) => pods.length === 0 || own.some((node) => group.holds(node)))
    .map(({ key }) => key)
    .filter((key) => spec.hostNetwork || isOpenToPods(subject, key));
  const rights = [...new Set(keys.flatMap((key) => extraRights(subject, key)))];
  if (rights.length === 0) return;
  yield {
    rule: "migrate-node-role",
    about: mover,
    message: `${titleOf(mover)} has no role of its own, and can use that of its node, with ${listText(rights, "and")}. On Auto Mode it would lose those rights.`,
    fix: `${podIdentity} If it never calls AWS, waive this.`,
  };
}

/**
 * Warns about each node group whose pods may reach instance metadata. An AWS SDK asks it for the region by default,
 * which no pod spec shows.
 */
export function* openGroupFaults(subject: Subject): Iterable<Fault> {
  for (const name of subject.scope.keys.filter(
    (key) => key in subject.survey.config.nodeGroups && isOpenToPods(subject, key),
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
