import { quantityValue } from "../../../eks/kubernetes/quantity";
import { nodeClassSpec, RESERVED_TAG_PREFIX, RESERVED_TAGS } from "../../../manifests/kinds/node-class";
import { type YamlMapping, OutputDraft } from "../output-draft";
import type { InputValue } from "../input-value";

const GIB = 2 ** 30;
const MANAGED_IMAGE_NOTE = "Auto Mode runs its own Bottlerocket image, and keeps it up to date.";
const FIXED_METADATA_OPTIONS = {
  httpEndpoint: "enabled",
  httpProtocolIPv6: "disabled",
  httpPutResponseHopLimit: 1,
  httpTokens: "required",
};
const KUBELET_KEYS = {
  maxPods: "maxPods",
  evictionHard: "eviction.hard",
  evictionSoft: "eviction.soft",
  evictionSoftGracePeriod: "eviction.softGracePeriod",
  evictionMaxPodGracePeriod: "eviction.maxPodGracePeriod",
};

/** Returns the `spec` of a NodeClass that uses the cluster's node role, private subnets and security group. */
export function defaultNodeClassSpec(): YamlMapping {
  return {
    role: "${node_role_name}",
    subnetSelectorTerms: "${private_subnet_terms}",
    securityGroupSelectorTerms: [{ id: "${node_security_group_id}" }],
  };
}

function amiFamilyText(spec: InputValue): string {
  const aliases = spec
    .at("amiSelectorTerms")
    .items()
    .map((term) => term.at("alias").text());
  return [spec.at("amiFamily").text(), ...aliases].join(" ").toLowerCase();
}

export function isWindowsNodeClass(nodeClass: InputValue): boolean {
  return amiFamilyText(nodeClass.at("spec")).includes("windows");
}

export function convertNodeClass(spec: InputValue): YamlMapping {
  const defaults = defaultNodeClassSpec();
  const result = new OutputDraft(nodeClassSpec, { role: defaults.role });
  for (const key of ["role", "instanceProfile"]) {
    // A principal has only one access entry, and Auto Mode refuses the type of entry that Karpenter's nodes have.
    spec
      .at(key)
      .changed(
        "Changed to ${node_role_name}: Auto Mode nodes need a role of their own. Give pods their rights under serviceAccounts.",
      );
  }
  for (const key of ["subnetSelectorTerms", "securityGroupSelectorTerms"]) {
    for (const term of spec.at(key).items()) result.appendIfValid(key, convertSelectorTerm(term), term);
    result.data[key] ??= defaults[key];
  }
  for (const term of spec.at("capacityReservationSelectorTerms").items()) {
    const { ownerID, ...rest } = convertSelectorTerm(term);
    result.appendIfValid(
      "capacityReservationSelectorTerms",
      ownerID ? { ...rest, owner: term.at("ownerID").text() } : rest,
      term,
    );
  }
  result.copy("placementGroupSelector", spec.at("placementGroupSelector"));
  result.copy("advancedNetworking.associatePublicIPAddress", spec.at("associatePublicIPAddress"));
  result.copy("advancedNetworking.networkInterfaces", spec.at("networkInterfaces"));
  for (const [theirs, ours] of Object.entries(KUBELET_KEYS))
    result.copy(`advancedCompute.kubelet.${ours}`, spec.at("kubelet", theirs));
  convertVolumes(spec, result);

  const tags = spec.at("tags").entries();
  const reserved = tags.filter(({ key }) => key.startsWith(RESERVED_TAG_PREFIX) || RESERVED_TAGS.includes(key));
  for (const tag of reserved) tag.unsupported("EKS keeps this tag for itself.");
  const allowed = tags.filter((tag) => !reserved.includes(tag));
  result.copyStringEntries("tags", allowed);
  reportFixedSettings(spec);
  return result.data;
}

function convertSelectorTerm(term: InputValue): YamlMapping {
  const tags = term
    .at("tags")
    .entries()
    .map((tag) => [tag.key, tag.text() ?? ""] as const);
  const parts = Object.fromEntries(term.entries().map(({ key, value }) => [key, value]));
  return tags.length ? { ...parts, tags: Object.fromEntries(tags) } : parts;
}

/** Reports the settings that Auto Mode does not let the user choose. */
function reportFixedSettings(spec: InputValue): void {
  spec.at("amiFamily").changed(MANAGED_IMAGE_NOTE);
  for (const term of spec.at("amiSelectorTerms").items()) {
    if (term.at("alias").text()?.endsWith("@latest")) term.changed(MANAGED_IMAGE_NOTE);
    else term.unsupported(`${MANAGED_IMAGE_NOTE} It cannot be pinned or replaced.`);
  }
  spec
    .at("userData")
    .unsupportedIfUsed("Auto Mode runs no user data. Use a DaemonSet, or the NodeClass's advancedCompute.");
  spec.at("detailedMonitoring").unsupportedIfUsed("Auto Mode has no detailed monitoring.");
  spec
    .at("instanceStorePolicy")
    .changed("Auto Mode uses local NVMe disks by itself, where they are larger than ephemeralStorage.size.");
  for (const [key, fixed] of Object.entries(FIXED_METADATA_OPTIONS)) {
    const option = spec.at("metadataOptions", key);
    const advice = key === "httpPutResponseHopLimit" ? " Pods cannot use the node's role: use Pod Identity." : "";
    if (option.value === fixed) option.mapped("as Auto Mode always has it");
    else option.unsupported(`In Auto Mode this is always ${fixed}.${advice}`);
  }
}

/** Converts the volume for images and pod files to `ephemeralStorage`. On Bottlerocket that is the second volume. */
function convertVolumes(spec: InputValue, result: OutputDraft): void {
  const volumes = spec.at("blockDeviceMappings").items();
  const isBottlerocket = amiFamilyText(spec).includes("bottlerocket");
  const on = (device: string): InputValue | undefined => volumes.find((each) => each.at("deviceName").value === device);
  const data =
    volumes.find((each) => each.at("rootVolume").value === true) ??
    (isBottlerocket ? on("/dev/xvdb") : (on("/dev/xvda") ?? volumes[0]));
  for (const volume of volumes.filter((each) => each !== data)) {
    if (isBottlerocket && volume === on("/dev/xvda")) volume.changed("Auto Mode sizes the system volume itself.");
    else volume.unsupported("An Auto Mode node has one data volume.");
  }
  if (!data) return;
  data.mappedAt(["deviceName", "rootVolume"], "ephemeralStorage");

  const ebs = data.at("ebs");
  const size = ebs.at("volumeSize");
  const gibibytes = (quantityValue(size.value) ?? NaN) / GIB;
  const isKept = /^\d+[GT]i?$/.test(size.text() ?? "") || Number.isNaN(gibibytes);
  if (!isKept) size.changed(`Changed to ${Math.ceil(gibibytes)}Gi: Auto Mode takes whole numbers of Gi.`);
  result.setIfValid("ephemeralStorage.size", isKept ? size.text() : `${Math.ceil(gibibytes)}Gi`, size);
  for (const key of ["iops", "throughput"] as const) {
    const { minValue, maxValue } = nodeClassSpec.shape.ephemeralStorage.unwrap().shape[key].unwrap();
    const wanted = ebs.at(key).number();
    if (wanted === undefined) continue;
    const value = Math.min(Math.max(wanted, minValue ?? 0), maxValue ?? wanted);
    if (value !== wanted) ebs.at(key).changed(`Changed to ${value}: Auto Mode takes ${minValue} to ${maxValue}.`);
    result.setIfValid(["ephemeralStorage", key], value, ebs.at(key));
  }
  result.copy("ephemeralStorage.kmsKeyID", ebs.at("kmsKeyID"));
  for (const [key, fixed] of Object.entries({ volumeType: "gp3", encrypted: true, deleteOnTermination: true })) {
    if (ebs.at(key).value === fixed) ebs.at(key).mapped("as Auto Mode always has it");
    else ebs.at(key)[key === "encrypted" ? "changed" : "unsupported"](`In Auto Mode this is always ${fixed}.`);
  }
}
