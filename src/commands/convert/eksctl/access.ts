import { shortAccessPolicyName } from "../access-policy";
import type { YamlMapping } from "../output-draft";
import type { InputValue } from "../input-value";
import { omitUndefined, undefinedIfEmpty } from "../omit-empty";
import type { EksctlImportContext } from "./context";

export function importAccess(context: EksctlImportContext): void {
  const { inputRoot, config, existingCluster } = context;
  const access = inputRoot.at("accessConfig");
  if (!existingCluster) {
    importAuthenticationMode(access.at("authenticationMode"), context);
    if (access.at("bootstrapClusterCreatorAdminPermissions").flag() === false) config.set("creatorAdmin", false);
  }
  for (const entry of access.at("accessEntries").items()) importAccessEntry(entry, context);
  for (const mapping of inputRoot.at("iamIdentityMappings").items()) importIdentityMapping(mapping, context);
}

/** EKS cannot change the authentication mode back from `API`, so a file that asks for aws-auth must keep aws-auth. */
function importAuthenticationMode(mode: InputValue, { config, warnings }: EksctlImportContext): void {
  if (!mode.isSet) {
    warnings.add(
      "The cluster uses access entries only: aws-auth has no effect. For both, as with eksctl, set `authenticationMode: API_AND_CONFIG_MAP` before the first deploy.",
    );
  } else if (mode.value === "CONFIG_MAP") {
    config.set("authenticationMode", "API_AND_CONFIG_MAP");
    mode.markChanged("Changed to API_AND_CONFIG_MAP: ekstack needs access entries. aws-auth works beside them.");
  } else if (mode.value === "API") mode.markMapped();
  else config.copy("authenticationMode", mode);
}

/** Converts the `accessPolicies` of an access entry or of a capability. */
export function convertAccessPolicies(input: InputValue): (YamlMapping | undefined)[] {
  return input
    .at("accessPolicies")
    .items()
    .map((grant) => {
      const arn = grant.at("policyARN").markMapped().text();
      const scope = grant.at("accessScope");
      // Keep an empty list of namespaces, which validation refuses later. Omitting it would grant the whole cluster.
      const isNamespaceScoped = scope.at("type").markMapped().text() !== "cluster";
      const namespaces = isNamespaceScoped ? scope.at("namespaces").markMapped().texts() : undefined;
      return omitUndefined({ policy: arn && shortAccessPolicyName(arn), namespaces });
    });
}

function importAccessEntry(input: InputValue, context: EksctlImportContext): void {
  const type = input.at("type").markMapped().text();
  const grants = convertAccessPolicies(input);
  const entry = {
    principal: input.at("principalARN").markMapped().text(),
    type: type === "STANDARD" ? undefined : type,
    ...(grants.length === 1 ? grants[0] : { policies: undefinedIfEmpty(grants) }),
    groups: undefinedIfEmpty(input.at("kubernetesGroups").markMapped().texts()),
    username: input.at("kubernetesUsername").markMapped().text(),
  };
  addAccessEntry(entry, input.at("principalARN"), input, context);
}

function importIdentityMapping(input: InputValue, context: EksctlImportContext): void {
  const arn = input.at("arn");
  const groupsInput = input.at("groups");
  const username = input.at("username");
  const groups = groupsInput.texts();
  if (!arn.text())
    return void input.markUnsupported("An access entry is for one role or user, not an account or a service.");
  if (groups.includes("system:nodes"))
    return void input.markUnsupported("List the role of nodes under access, with a type such as EC2_LINUX.");

  arn.markChanged("An access entry takes the place of the line in aws-auth. The ARN must include the role's path.");
  input.at("noDuplicateARNs").markMapped();
  for (const group of groupsInput.items()) {
    if (group.value === "system:masters") group.markChanged("`policy: cluster-admin` grants the same.");
    else if (group.text()?.startsWith("system:"))
      group.markUnsupported('EKS refuses a group that starts with "system:".');
    else group.markMappedByDefault();
  }
  const isReserved = /^(system|eks|aws|amazon|iam):/.test(username.markMapped().text() ?? "");
  if (isReserved) username.markUnsupported("EKS refuses a username with this prefix.");
  const entry = {
    principal: arn.text(),
    policy: groups.includes("system:masters") ? "cluster-admin" : undefined,
    groups: undefinedIfEmpty(groups.filter((group) => !group.startsWith("system:"))),
    username: isReserved ? undefined : username.text(),
  };
  addAccessEntry(entry, arn, input, context);
}

function addAccessEntry(
  entry: YamlMapping,
  principal: InputValue,
  entryInput: InputValue,
  { config }: EksctlImportContext,
): void {
  if (config.list<YamlMapping>("access").some((other) => other.principal === entry.principal)) {
    entryInput.markUnsupported("This principal has an entry already, and EKS keeps only one. Add these rights to it.");
  } else if (!config.appendIfValid("access", omitUndefined(entry) ?? {}, principal)) {
    entryInput.markUnsupported(principal.note);
  }
}
