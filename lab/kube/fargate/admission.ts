// On EKS, a webhook assigns each new pod that a Fargate profile selects to Fargate's scheduler. In the lab, a
// MutatingAdmissionPolicy does that.
import { hash } from "node:crypto";
import type { FargateProfile, FargateProfileSelector } from "@aws-sdk/client-eks";
import { escapeRegExp } from "es-toolkit/string/escapeRegExp";
import { waitFor } from "../../host/wait";
import type { KubeApi } from "../control/api";
import type { Pod } from "../control/objects";

export const FARGATE_SCHEDULER = "fargate-scheduler";
export const PROFILE_LABEL = "eks.amazonaws.com/fargate-profile";

const POLICY_NAME = "fargate-profiles.eks.amazonaws.com";
const API_VERSION = "admissionregistration.k8s.io/v1beta1";
const POD_LABELS_CEL = "object.metadata.?labels.orValue({})";
const ELIGIBLE_POD_CONDITIONS = [
  "!object.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind == 'DaemonSet')",
  "object.metadata.?annotations[?'eks.amazonaws.com/compute-type'].orValue('') != 'ec2'",
];

function wildcardMatchCel(valueCel: string, pattern = ""): string {
  const source = escapeRegExp(pattern).replaceAll("\\*", ".*").replaceAll("\\?", ".");
  return `${valueCel}.matches(${JSON.stringify(`^${source}$`)})`;
}

function selectorCel({ namespace, labels = {} }: FargateProfileSelector): string {
  const labelConditions = Object.entries(labels).map(
    ([key, value]) =>
      `${POD_LABELS_CEL}.exists(key, ${wildcardMatchCel("key", key)} && ${wildcardMatchCel("object.metadata.labels[key]", value)})`,
  );
  return [wildcardMatchCel("request.namespace", namespace), ...labelConditions].join(" && ");
}

/** Applies the admission policy for these profiles, and resolves once the API server enforces it. */
export async function applyFargateAdmissionPolicy(api: KubeApi, profiles: FargateProfile[]): Promise<void> {
  // Only this exact version of the policy matches a pod of this name, so a dry run shows when it is in force.
  const probeName = `probe-${hash("sha256", JSON.stringify(profiles)).slice(0, 16)}`;
  const profileConditions = profiles
    .map(({ fargateProfileName: name = "", selectors = [] }) => [name, selectors.map(selectorCel).join(" || ")])
    .sort(([a = ""], [b = ""]) => (a < b ? -1 : 1))
    .concat([[probeName, `request.?name.orValue('') == '${probeName}'`]]);
  const matchingProfilesCel = `[${profileConditions.map(([name, test]) => `(${test}) ? '${name}' : ''`).join(", ")}].filter(name, name != '')`;
  const requestedProfileCel = `${POD_LABELS_CEL}[?'${PROFILE_LABEL}'].orValue('')`;
  const chosenProfileCel = `${requestedProfileCel} in variables.matching ? string(${requestedProfileCel}) : string(variables.matching[0])`;
  const expression = `Object{metadata: Object.metadata{labels: {'${PROFILE_LABEL}': ${chosenProfileCel}}}, spec: Object.spec{schedulerName: '${FARGATE_SCHEDULER}'}}`;
  const apply = (kind: string, plural: string, spec: object): Promise<unknown> =>
    api.apply(`/apis/${API_VERSION}/${plural}/${POLICY_NAME}`, {
      apiVersion: API_VERSION,
      kind,
      metadata: { name: POLICY_NAME },
      spec,
    });

  await apply("MutatingAdmissionPolicy", "mutatingadmissionpolicies", {
    matchConstraints: {
      resourceRules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["pods"] }],
    },
    matchConditions: [...ELIGIBLE_POD_CONDITIONS, `size(${matchingProfilesCel}) > 0`].map((each, at) => ({
      name: `test-${at}`,
      expression: each,
    })),
    variables: [{ name: "matching", expression: matchingProfilesCel }],
    reinvocationPolicy: "Never",
    mutations: [{ patchType: "ApplyConfiguration", applyConfiguration: { expression } }],
  });
  await apply("MutatingAdmissionPolicyBinding", "mutatingadmissionpolicybindings", { policyName: POLICY_NAME });

  const pod = {
    metadata: { name: probeName, labels: { [PROFILE_LABEL]: probeName } },
    spec: { containers: [{ name: "probe", image: "probe" }] },
  };
  const isInForce = async (): Promise<boolean> => {
    const { spec, metadata } = await api.dryRun<Pod>("/api/v1/namespaces/default/pods", pod);
    return spec.schedulerName === FARGATE_SCHEDULER && metadata.labels?.[PROFILE_LABEL] === probeName;
  };
  await waitFor("the API server to enforce the Fargate profiles", isInForce, 60);
}
