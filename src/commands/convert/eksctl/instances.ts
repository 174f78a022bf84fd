import { INSTANCE_TYPES, type InstanceType, parseInstanceTypeName } from "../../../eks/instance-types";
import type { OutputDraft } from "../output-draft";
import type { InputValue } from "../input-value";
import { omitUndefined, undefinedIfEmpty } from "../omit-empty";
import { type EksctlImportContext, setEksctlDefault } from "./context";

const MAX_INSTANCE_TYPES = 20;

/** Imports a node group's instance types, purchase options and size. */
export function importInstances(input: InputValue, group: OutputDraft, { warnings }: EksctlImportContext): void {
  const single = input.at("instanceType");
  const distribution = input.at("instancesDistribution");
  const listed = [...input.at("instanceTypes").items(), ...distribution.at("instanceTypes").items()];
  if (single.value === "mixed") single.mapped();
  else if (single.text()) listed.unshift(single);
  for (const [index, type] of listed.entries()) {
    if (index < MAX_INSTANCE_TYPES) group.appendIfValid("instanceTypes", type.text(), type);
    else type.unsupported(`A group takes ${MAX_INSTANCE_TYPES} instance types.`);
  }

  const selector = input.at("instanceSelector");
  if (group.data.instanceTypes) selector.unsupportedIfUsed("The group lists its instance types, and those are used.");
  else if (selector.entries().length) group.set("instanceTypes", resolveInstanceSelector(selector));
  if (!group.data.instanceTypes && !group.data.launchTemplate) setEksctlDefault(group, "instanceTypes", ["m5.large"]);

  if (input.at("spot").flag()) group.set("capacityType", "spot");
  importInstancesDistribution(distribution, group);
  importCapacityReservation(input, group);

  const [min, desired, max] = ["minSize", "desiredCapacity", "maxSize"].map((key) => input.at(key).mapped().number());
  // ekstack defaults the sizes as eksctl does. The exception is a maximum of 0, which EKS refuses.
  const size = omitUndefined({ min, desired, max: max === 0 ? 1 : max });
  if (max === 0) input.at("maxSize").changed("The maximum is 1: EKS takes no less.");
  // Not validated here: if the sizes are out of order, the user has to decide which one is wrong.
  group.set("size", min === undefined && max === undefined ? desired : size);
  if (!size) setEksctlDefault(group, "size", 2);
  if (group.data.launchTemplate && !group.data.instanceTypes) {
    warnings.add("ekstack does not read a launch template of your own. Check its instance type against the group's.");
  }
}

function importInstancesDistribution(input: InputValue, group: OutputDraft): void {
  const base = input.at("onDemandBaseCapacity");
  const share = input.at("onDemandPercentageAboveBaseCapacity");
  const nodes = base.mapped().number() ?? 0;
  const percent = share.mapped().number() ?? 100;
  if (nodes === 0 && percent === 0) group.set("capacityType", "spot");
  else if (percent !== 100) {
    group.setIfValid("instancesDistribution.onDemandBaseCapacity", nodes || undefined, base);
    group.setIfValid("instancesDistribution.onDemandPercentageAboveBaseCapacity", percent, share);
  }
  const strategy = input.at("spotAllocationStrategy");
  const pools = input.at("spotInstancePools");
  // `lowest-price` is Auto Scaling's default, and the only strategy that has pools.
  const named = strategy.text() ?? (pools.isSet ? "lowest-price" : undefined);
  if (named === "price-capacity-optimized") strategy.mapped();
  else group.setIfValid("instancesDistribution.spotAllocationStrategy", named, strategy);
  if (named === "lowest-price") group.copy("instancesDistribution.spotInstancePools", pools);
  else pools.changed("Only the strategy lowest-price has pools.");
  group.copy("instancesDistribution.spotMaxPrice", input.at("maxPrice"));
  input.at("capacityRebalance").changed("A spot instance is replaced when it is interrupted, and not before.");
}

function importCapacityReservation(input: InputValue, group: OutputDraft): void {
  const reservation = input.at("capacityReservation");
  const market = input.at("instanceMarketOptions", "marketType");
  const target = reservation.at("capacityReservationTarget");
  const ways = [
    ...["capacityReservationID", "capacityReservationResourceGroupARN"].map((key) => target.at(key)),
    reservation.at("capacityReservationPreference"),
  ];
  const given = ways.find((each) => each.text());
  // Not validated here: if a wrong id were left out, the group would launch On-Demand instances and not use the
  // reservation.
  group.set("capacityReservation", given?.mapped().text());
  if (market.value === "capacity-block") group.setIfValid("capacityType", "capacityBlock", market);
  if (input.at("efaEnabled").flag()) group.set("efa", true);
  group.setIfValid("placementGroup", input.at("placement", "groupName").text(), input.at("placement", "groupName"));
}

/** Resolves `instanceSelector` once, from ekstack's catalog of instance types. eksctl queries EC2 at each run. */
function resolveInstanceSelector(selector: InputValue): string[] | undefined {
  const cpus = selector.at("vCPUs").number();
  const gpus = selector.at("gpus").number();
  const memory = selector.at("memory").text();
  const [, amount, unit] = /^([\d.]+) *(mib|gib)?$/i.exec(memory ?? "") ?? [];
  const memoryMiB = Number(amount) * (unit?.toLowerCase() === "mib" ? 1 : 1024);
  const arch = selector.at("cpuArchitecture").text() === "arm64" ? "arm64" : "amd64";
  const fits = (type: InstanceType): boolean =>
    type.arch === arch &&
    type.cpus === (cpus ?? type.cpus) &&
    (!memory || type.memoryMiB === memoryMiB) &&
    // A node group has one AMI, so types with and without GPUs or accelerators cannot be mixed.
    (gpus ? type.gpus?.count === gpus && type.gpus.maker === "nvidia" : !type.gpus && !type.accelerators);
  const newestFirst = INSTANCE_TYPES.filter(fits)
    .map(({ name }) => name)
    .filter((name) => gpus || /^[cmrt]\d/.test(name))
    .sort((a, b) => parseInstanceTypeName(b).generation - parseInstanceTypeName(a).generation);
  const types = undefinedIfEmpty(newestFirst.slice(0, MAX_INSTANCE_TYPES));
  if (!types) selector.unsupported("No instance type that ekstack knows meets this. List the types.");
  for (const key of types ? ["vCPUs", "memory", "gpus", "cpuArchitecture"] : []) {
    selector.at(key).changed("Turned into a list of instance types. Remove those that your region does not offer.");
  }
  return types;
}
