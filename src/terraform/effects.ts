import { pathText, valueAt } from "../source/data";
import { isGroup, retirementOf, type Surroundings } from "./group-effects";
import { EFFECTS, type Label, NEW } from "./label";
import { isOurRecord, recordPurpose } from "./records";
import type { ResourceChange } from "./terraform";
import { changedKeys, UPDATES } from "./update-effects";

/** What is lost with a resource of each type, or an object of each kind. */
const LOSSES: Record<string, string> = {
  aws_eks_cluster: "the cluster and everything in it is lost",
  aws_eks_access_entry: "its principal can no longer call the cluster",
  aws_eks_access_policy_association: "its principal loses these rights",
  aws_eks_addon: "the add-on's pods stop",
  aws_eks_pod_identity_association: "pods of the service account lose their AWS credentials",
  aws_iam_role: "whatever runs as the role loses its credentials",
  aws_iam_role_policy: "the role loses these rights",
  aws_iam_role_policy_attachment: "the role loses these rights",
  aws_nat_gateway: "connections through it drop",
  aws_eip: "the public address is given up for good",
  aws_route: "traffic loses this route",
  aws_vpc_endpoint: "nodes lose their private route to the service",
  aws_kms_key: "what it encrypted cannot be read once the key is gone",
  aws_cloudwatch_log_group: "the logs in it are lost",
  NodePool: "its nodes are drained and terminated",
  NodeClass: "pools that use it can launch no node",
  Namespace: "everything in the namespace is deleted with it",
  PersistentVolumeClaim: "its volume may be deleted with it",
  CustomResourceDefinition: "every object of the kind is deleted with it",
};

/** Labels one change of a plan, or returns nothing if it changes nothing. */
export function labelOf(
  resource: ResourceChange,
  around: Surroundings = { changes: [resource], drains: true },
): Label | undefined {
  const { mode, type, name, change, action_reason } = resource;
  const does = (action: string): boolean => change.actions.includes(action);
  // OpenTofu lists the opening of an ephemeral resource among the changes.
  if (mode === "data" || mode === "ephemeral" || does("no-op")) return undefined;
  if (type === "terraform_data" && isOurRecord(name)) return ["harmless", recordPurpose(name, change)];
  if (type === "aws_ec2_tag") return ["harmless", "a tag"];
  if (does("forget")) return ["harmless", "left as it is, and no longer managed"];
  if (isGroup(resource) && does("delete")) return retirementOf(resource, around);
  if (type === "aws_launch_template" && does("delete")) return ["harmless", "goes once no group uses it"];

  const kind = type === "kubernetes_manifest" ? String(valueAt(change.before, ["manifest", "kind"])) : type;
  const loss = LOSSES[kind];
  if (does("delete") && does("create")) {
    const fields = change.replace_paths?.map(pathText).join(", ");
    const cause =
      action_reason === "replace_because_tainted"
        ? "an earlier deploy did not finish it"
        : `${fields ?? "what it depends on"} cannot change in place`;
    return ["replaces", loss ? `${cause}; meanwhile ${loss}` : cause];
  }
  if (does("delete")) return ["destroys", loss ?? "it is deleted"];
  if (does("create")) return ["harmless", NEW];

  const labels = UPDATES[kind]?.(change) ?? [];
  const [gravest] = labels.toSorted(([a], [b]) => EFFECTS.indexOf(b) - EFFECTS.indexOf(a));
  if (gravest) return [gravest[0], labels.map(([, why]) => why).join("; ")];
  const fields = changedKeys(change, type === "kubernetes_manifest" ? ["manifest"] : []).filter(
    (key) => !["tags_all", "latest_version", "default_version"].includes(key),
  );
  return ["harmless", `${fields.join(", ") || "tags"} updated in place`];
}
