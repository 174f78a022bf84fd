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
  const nodeClass = new OutputDraft(nodeClassSpec, { role: defaults.role });
  for (const key of ["role", "instanceProfile"]) {
    // A principal has only one access entry, and Auto Mode refuses the type of entry that Karpenter's nodes have.
    spec
      .at(key)
      .markChanged(
        "Changed to ${node_role_name}: Auto Mode nodes need a role of their own. Give pods their rights under serviceAccounts.",
      );
  }
  for (const key of ["subnetSelectorTerms", "securityGroupSelectorTerms"]) {
    for (const term of spec.at(key).items()) nodeClass.appendIfValid(key, convertSelectorTerm(term), term);
    nodeClass.data[key] ??= defaults[key];
  }
  for (const term of spec.at("capacityReservationSelectorTerms").items()) {
    const { ownerID, ...rest } = convertSelectorTerm(term);
    nodeClass.appendIfValid(
      "capacityReservationSelectorTerms",
      ownerID ? { ...rest, owner: term.at("ownerID").text() } : rest,
      term,
    );
  }
  nodeClass.copy("placementGroupSelector", spec.at("placementGroupSelector"));
  nodeClass.copy("advancedNetworking.associatePublicIPAddress", spec.at("associatePublicIPAddress"));
  nodeClass.copy("advancedNetworking.networkInterfaces", spec.at("networkInterfaces"));
  for (const [karpenterKey, autoModeKey] of Object.entries(KUBELET_KEYS))
    nodeClass.copy(`advancedCompute.kubelet.${autoModeKey}`, spec.at("kubelet", karpenterKey));
  convertVolumes(spec, nodeClass);

  const tags = spec.at("tags").entries();
  const reservedTags = tags.filter(({ key }) => key.startsWith(RESERVED_TAG_PREFIX) || RESERVED_TAGS.includes(key));
  for (const tag of reservedTags) tag.markUnsupported("EKS keeps this tag for itself.");
  const allowedTags = tags.filter((tag) => !reservedTags.includes(tag));
  nodeClass.copyStringEntries("tags", allowedTags);
  reportFixedSettings(spec);
  return nodeClass.data;
}

function convertSelectorTerm(term: InputValue): YamlMapping {
  const tags = term
    .at("tags")
    .entries()
    .map((tag) => [tag.key, tag.text() ?? ""] as const);
  const fields = Object.fromEntries(term.entries().map(({ key, value }) => [key, value]));
  return tags.length ? { ...fields, tags: Object.fromEntries(tags) } : fields;
}

/** Reports the settings that Auto Mode does not let the user choose. */
function reportFixedSettings(spec: InputValue): void {
  spec.at("amiFamily").markChanged(MANAGED_IMAGE_NOTE);
  for (const term of spec.at("amiSelectorTerms").items()) {
    if (term.at("alias").text()?.endsWith("@latest")) term.markChanged(MANAGED_IMAGE_NOTE);
    else term.markUnsupported(`${MANAGED_IMAGE_NOTE} It cannot be pinned or replaced.`);
  }
  spec
    .at("userData")
    .markUnsupportedIfUsed("Auto Mode runs no user data. Use a DaemonSet, or the NodeClass's advancedCompute.");
  spec.at("detailedMonitoring").markUnsupportedIfUsed("Auto Mode has no detailed monitoring.");
  spec
    .at("instanceStorePolicy")
    .markChanged("Auto Mode uses local NVMe disks by itself, where they are larger than ephemeralStorage.size.");
  for (const [key, fixedValue] of Object.entries(FIXED_METADATA_OPTIONS)) {
    const option = spec.at("metadataOptions", key);
    const advice = key === "httpPutResponseHopLimit" ? " Pods cannot use the node's role: use Pod Identity." : "";
    if (option.value === fixedValue) option.markMapped("as Auto Mode always has it");
    else option.markUnsupported(`In Auto Mode this is always ${fixedValue}.${advice}`);
  }
}

/** Converts the volume for images and pod files to `ephemeralStorage`. On Bottlerocket that is the second volume. */
function convertVolumes(spec: InputValue, nodeClass: OutputDraft): void {
  const volumes = spec.at("blockDeviceMappings").items();
  const isBottlerocket = amiFamilyText(spec).includes("bottlerocket");
  const volumeAt = (device: string): InputValue | undefined =>
    volumes.find((each) => each.at("deviceName").value === device);
  const dataVolume =
    volumes.find((each) => each.at("rootVolume").value === true) ??
    (isBottlerocket ? volumeAt("/dev/xvdb") : (volumeAt("/dev/xvda") ?? volumes[0]));
  for (const volume of volumes.filter((each) => each !== dataVolume)) {
    if (isBottlerocket && volume === volumeAt("/dev/xvda"))
      volume.markChanged("Auto Mode sizes the system volume itself.");
    else volume.markUnsupported("An Auto Mode node has one data volume.");
  }
  if (!dataVolume) return;
  dataVolume.markMappedAt(["deviceName", "rootVolume"], "ephemeralStorage");

  const ebs = dataVolume.at("ebs");
  const size = ebs.at("volumeSize");
  const gibibytes = (quantityValue(size.value) ?? NaN) / GIB;
  const keepsSizeText = /^\d+[GT]i?$/.test(size.text() ?? "") || Number.isNaN(gibibytes);
  if (!keepsSizeText) size.markChanged(`Changed to ${Math.ceil(gibibytes)}Gi: Auto Mode takes whole numbers of Gi.`);
  nodeClass.setIfValid("ephemeralStorage.size", keepsSizeText ? size.text() : `${Math.ceil(gibibytes)}Gi`, size);
  for (const key of ["iops", "throughput"] as const) {
    const { minValue, maxValue } = nodeClassSpec.shape.ephemeralStorage.unwrap().shape[key].unwrap();
    const requestedValue = ebs.at(key).number();
    if (requestedValue === undefined) continue;
    const value = Math.min(Math.max(requestedValue, minValue ?? 0), maxValue ?? requestedValue);
    if (value !== requestedValue)
      ebs.at(key).markChanged(`Changed to ${value}: Auto Mode takes ${minValue} to ${maxValue}.`);
    nodeClass.setIfValid(["ephemeralStorage", key], value, ebs.at(key));
  }
  nodeClass.copy("ephemeralStorage.kmsKeyID", ebs.at("kmsKeyID"));
  for (const [key, fixedValue] of Object.entries({ volumeType: "gp3", encrypted: true, deleteOnTermination: true })) {
    const field = ebs.at(key);
    const note = `In Auto Mode this is always ${fixedValue}.`;
    if (field.value === fixedValue) field.markMapped("as Auto Mode always has it");
    else if (key === "encrypted") field.markChanged(note);
    else field.markUnsupported(note);
  }
}
