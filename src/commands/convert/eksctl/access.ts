import { shortPolicy } from "../access-policy";
import type { Data } from "../draft";
import type { Input } from "../input";
import { compact, nonEmpty } from "../omit-empty";
import type { Context } from "./context";

export function importAccess(context: Context): void {
  const { root, config, existingCluster } = context;
  const access = root.at("accessConfig");
  if (!existingCluster) {
    importMode(access.at("authenticationMode"), context);
    if (access.at("bootstrapClusterCreatorAdminPermissions").flag() === false) config.set("creatorAdmin", false);
  }
  for (const entry of access.at("accessEntries").items()) importEntry(entry, context);
  for (const mapping of root.at("iamIdentityMappings").items()) importMapping(mapping, context);
}

/** EKS cannot change the authentication mode back from `API`, so a file that asks for aws-auth must keep aws-auth. */
function importMode(mode: Input, { config, warnings }: Context): void {
  if (!mode.isSet) {
    warnings.add(
      "The cluster uses access entries only: aws-auth has no effect. For both, as with eksctl, set `authenticationMode: API_AND_CONFIG_MAP` before the first deploy.",
    );
  } else if (mode.value === "CONFIG_MAP") {
    config.set("authenticationMode", "API_AND_CONFIG_MAP");
    mode.changed("Changed to API_AND_CONFIG_MAP: ekstack needs access entries. aws-auth works beside them.");
  } else if (mode.value === "API") mode.mapped();
  else config.copy("authenticationMode", mode);
}

/** Converts the `accessPolicies` of an access entry or of a capability. */
export function grantsIn(input: Input): (Data | undefined)[] {
  return input
    .at("accessPolicies")
    .items()
    .map((grant) => {
      const arn = grant.at("policyARN").mapped().text();
      const scope = grant.at("accessScope");
      // Keep an empty list of namespaces, which validation refuses later. Omitting it would grant the whole cluster.
      const isNarrow = scope.at("type").mapped().text() !== "cluster";
      const namespaces = isNarrow ? scope.at("namespaces").mapped().texts() : undefined;
      return compact({ policy: arn && shortPolicy(arn), namespaces });
    });
}

function importEntry(input: Input, context: Context): void {
  const [type, grants] = [input.at("type").mapped().text(), grantsIn(input)];
  const entry = {
    principal: input.at("principalARN").mapped().text(),
    type: type === "STANDARD" ? undefined : type,
    ...(grants.length === 1 ? grants[0] : { policies: nonEmpty(grants) }),
    groups: nonEmpty(input.at("kubernetesGroups").mapped().texts()),
    username: input.at("kubernetesUsername").mapped().text(),
  };
  add(entry, input.at("principalARN"), input, context);
}

function importMapping(input: Input, context: Context): void {
  const [arn, listed, username] = [input.at("arn"), input.at("groups"), input.at("username")];
  const groups = listed.texts();
  if (!arn.text())
    return void input.unsupported("An access entry is for one role or user, not an account or a service.");
  if (groups.includes("system:nodes"))
    return void input.unsupported("List the role of nodes under access, with a type such as EC2_LINUX.");

  arn.changed("An access entry takes the place of the line in aws-auth. The ARN must include the role's path.");
  input.at("noDuplicateARNs").mapped();
  for (const group of listed.items()) {
    if (group.value === "system:masters") group.changed("`policy: cluster-admin` grants the same.");
    else if (group.text()?.startsWith("system:")) group.unsupported('EKS refuses a group that starts with "system:".');
    else group.carried();
  }
  const isReserved = /^(system|eks|aws|amazon|iam):/.test(username.mapped().text() ?? "");
  if (isReserved) username.unsupported("EKS refuses a username with this prefix.");
  const entry = {
    principal: arn.text(),
    policy: groups.includes("system:masters") ? "cluster-admin" : undefined,
    groups: nonEmpty(groups.filter((group) => !group.startsWith("system:"))),
    username: isReserved ? undefined : username.text(),
  };
  add(entry, arn, input, context);
}

function add(entry: Data, principal: Input, whole: Input, { config }: Context): void {
  if (config.list<Data>("access").some((other) => other.principal === entry.principal)) {
    whole.unsupported("This principal has an entry already, and EKS keeps only one. Add these rights to it.");
  } else if (!config.add("access", compact(entry) ?? {}, principal)) {
    whole.unsupported(principal.note);
  }
}
