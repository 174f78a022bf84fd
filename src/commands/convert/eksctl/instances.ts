import { INSTANCE_TYPES, type InstanceType, parseInstanceTypeName } from "../../../eks/instance-types";
import type { OutputDraft } from "../output-draft";
import type { InputValue } from "../input-value";
import { omitUndefined, undefinedIfEmpty } from "../omit-empty";
import { type EksctlImportContext, setEksctlDefault } from "./context";

const MAX_INSTANCE_TYPES = 20;

/** Imports a node group's instance types, purchase options and size. */
export function importInstances(input: InputValue, group: OutputDraft, { warnings }: EksctlImportContext): void {
  const instanceTypeInput = input.at("instanceType");
  const distribution = input.at("instancesDistribution");
  const typeInputs = [...input.at("instanceTypes").items(), ...distribution.at("instanceTypes").items()];
  if (instanceTypeInput.value === "mixed") instanceTypeInput.markMapped();
  else if (instanceTypeInput.text()) typeInputs.unshift(instanceTypeInput);
  for (const [index, type] of typeInputs.entries()) {
    if (index < MAX_INSTANCE_TYPES) group.appendIfValid("instanceTypes", type.text(), type);
    else type.markUnsupported(`A group takes ${MAX_INSTANCE_TYPES} instance types.`);
  }

  const selector = input.at("instanceSelector");
  if (group.data.instanceTypes)
    selector.markUnsupportedIfUsed("The group lists its instance types, and those are used.");
  else if (selector.entries().length) group.set("instanceTypes", resolveInstanceSelector(selector));
  if (!group.data.instanceTypes && !group.data.launchTemplate) setEksctlDefault(group, "instanceTypes", ["m5.large"]);

  if (input.at("spot").flag()) group.set("capacityType", "spot");
  importInstancesDistribution(distribution, group);
  importCapacityReservation(input, group);

  const [min, desired, max] = ["minSize", "desiredCapacity", "maxSize"].map((key) =>
    input.at(key).markMapped().number(),
  );
  // ekstack defaults the sizes as eksctl does. The exception is a maximum of 0, which EKS refuses.
  const size = omitUndefined({ min, desired, max: max === 0 ? 1 : max });
  if (max === 0) input.at("maxSize").markChanged("The maximum is 1: EKS takes no less.");
  // Not validated here: if the sizes are out of order, the user has to decide which one is wrong.
  group.set("size", min === undefined && max === undefined ? desired : size);
  if (!size) setEksctlDefault(group, "size", 2);
  if (group.data.launchTemplate && !group.data.instanceTypes) {
    warnings.add("ekstack does not read a launch template of your own. Check its instance type against the group's.");
  }
}

function importInstancesDistribution(input: InputValue, group: OutputDraft): void {
  const onDemandBaseInput = input.at("onDemandBaseCapacity");
  const onDemandPercentInput = input.at("onDemandPercentageAboveBaseCapacity");
  const onDemandBase = onDemandBaseInput.markMapped().number() ?? 0;
  const onDemandPercent = onDemandPercentInput.markMapped().number() ?? 100;
  if (onDemandBase === 0 && onDemandPercent === 0) group.set("capacityType", "spot");
  else if (onDemandPercent !== 100) {
    group.setIfValid("instancesDistribution.onDemandBaseCapacity", onDemandBase || undefined, onDemandBaseInput);
    group.setIfValid(
      "instancesDistribution.onDemandPercentageAboveBaseCapacity",
      onDemandPercent,
      onDemandPercentInput,
    );
  }
  const strategy = input.at("spotAllocationStrategy");
  const pools = input.at("spotInstancePools");
  // `lowest-price` is Auto Scaling's default, and the only strategy that has pools.
  const strategyName = strategy.text() ?? (pools.isSet ? "lowest-price" : undefined);
  if (strategyName === "price-capacity-optimized") strategy.markMapped();
  else group.setIfValid("instancesDistribution.spotAllocationStrategy", strategyName, strategy);
  if (strategyName === "lowest-price") group.copy("instancesDistribution.spotInstancePools", pools);
  else pools.markChanged("Only the strategy lowest-price has pools.");
  group.copy("instancesDistribution.spotMaxPrice", input.at("maxPrice"));
  input.at("capacityRebalance").markChanged("A spot instance is replaced when it is interrupted, and not before.");
}

function importCapacityReservation(input: InputValue, group: OutputDraft): void {
  const reservation = input.at("capacityReservation");
  const marketType = input.at("instanceMarketOptions", "marketType");
  const target = reservation.at("capacityReservationTarget");
  const reservationInputs = [
    ...["capacityReservationID", "capacityReservationResourceGroupARN"].map((key) => target.at(key)),
    reservation.at("capacityReservationPreference"),
  ];
  const reservationInput = reservationInputs.find((each) => each.text());
  // Not validated here: if a wrong id were left out, the group would launch On-Demand instances and not use the
  // reservation.
  group.set("capacityReservation", reservationInput?.markMapped().text());
  if (marketType.value === "capacity-block") group.setIfValid("capacityType", "capacityBlock", marketType);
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
  const matchesSelector = (type: InstanceType): boolean =>
    type.arch === arch &&
    type.cpus === (cpus ?? type.cpus) &&
    (!memory || type.memoryMiB === memoryMiB) &&
    // A node group has one AMI, so types with and without GPUs or accelerators cannot be mixed.
    (gpus ? type.gpus?.count === gpus && type.gpus.maker === "nvidia" : !type.gpus && !type.accelerators);
  const matchingTypes = INSTANCE_TYPES.filter(matchesSelector)
    .map(({ name }) => name)
    .filter((name) => gpus || /^[cmrt]\d/.test(name))
    .sort((a, b) => parseInstanceTypeName(b).generation - parseInstanceTypeName(a).generation);
  const types = undefinedIfEmpty(matchingTypes.slice(0, MAX_INSTANCE_TYPES));
  if (!types) selector.markUnsupported("No instance type that ekstack knows meets this. List the types.");
  for (const key of types ? ["vCPUs", "memory", "gpus", "cpuArchitecture"] : []) {
    selector.at(key).markChanged("Turned into a list of instance types. Remove those that your region does not offer.");
  }
  return types;
}
