// Rules for a node group's EFA, placement group, capacity reservation and local NVMe disks.
import { findInstanceType, parseInstanceTypeName } from "../../eks/instance-types";
import { needsOneZone, networkCardsOf, type NodeGroup } from "../../eks/resolve-node-group";
import { groupRule, type Violation, type Rule } from "../rule";

function* instanceTypeViolations({
  instanceTypes,
  efa,
  localNvme,
  capacityType,
  placementGroup,
}: NodeGroup): Iterable<Violation> {
  for (const [index, name] of instanceTypes.entries()) {
    const type = findInstanceType(name);
    const path = ["instanceTypes", index];
    if (!type) continue;
    if (efa && !type.efaInterfaces)
      yield {
        path,
        message: `${name} has no EFA.`,
        fix: "use a type that has one, such as g6.8xlarge, or remove efa.",
      };
    else if (placementGroup === true && (parseInstanceTypeName(name).category === "t" || name.includes("-flex.")))
      yield { path, message: `EC2 puts no ${name} in a cluster placement group.`, fix: "take another type." };
    if (localNvme && !type.localNvmeGB)
      yield { path, message: `${name} has no NVMe disk.`, fix: "take a type such as m6id.large, or remove localNvme." };
    if (capacityType === "capacityBlock" && !type.capacityBlocks)
      yield { path, message: `${name} is not sold in Capacity Blocks.`, fix: "write the block's type." };
  }
}

function* placementViolations(group: NodeGroup): Iterable<Violation> {
  const { capacityReservation = "", zones, subnets, efa, instanceTypes } = group;
  const subnetsOrZones = Array.isArray(subnets) ? subnets : zones;
  const path = [Array.isArray(subnets) ? "subnets" : "zones"];
  if (capacityReservation.startsWith("cr-") && subnetsOrZones?.length !== 1)
    yield {
      path: subnetsOrZones ? path : ["capacityReservation"],
      message: "A reservation lies in one zone, and every launch in another would fail.",
      fix: "list its zone alone under zones, or one subnet there under subnets.",
    };
  else if (needsOneZone(group) && subnetsOrZones && subnetsOrZones.length > 1)
    yield { path, message: `${efa ? "EFA's traffic" : "A placement group"} stays in one zone.`, fix: "list one." };
  if (efa && subnets === "public" && networkCardsOf(instanceTypes).cards > 1)
    yield {
      path: ["subnets"],
      message:
        "EC2 gives no public address to an instance with several network interfaces, so the nodes could not join.",
      fix: "use private subnets.",
    };
}

function* capacityTypeViolations({
  capacityType,
  capacityReservation,
  type,
  instanceTypes,
  launchTemplate,
}: NodeGroup): Iterable<Violation> {
  if (capacityType === "spot" && capacityReservation && capacityReservation !== "none")
    yield {
      path: ["capacityReservation"],
      message: "Spot instances use no reservation.",
      fix: "remove one of the two.",
    };
  if (capacityType === "capacityBlock" && type === "selfManaged")
    yield {
      path: ["capacityType"],
      message:
        "Capacity Blocks are not supported in a self-managed group, whose nodes nothing would drain when the block ends.",
      fix: "remove type. EKS drains a managed group in time.",
    };
  else if (
    capacityType === "capacityBlock" &&
    typeof launchTemplate !== "object" &&
    (!capacityReservation || /^(open|none|arn:)/.test(capacityReservation))
  )
    yield {
      path: ["capacityType"],
      message: "The Capacity Block is not named.",
      fix: "set capacityReservation to its id.",
    };
  if (capacityReservation?.startsWith("cr-") && instanceTypes.length > 1)
    yield { path: ["instanceTypes"], message: "A reservation is for one instance type.", fix: "list only that." };
}

export const acceleratorRules: Rule[] = [
  groupRule({
    id: "group-hardware-unfit",
    severity: "error",
    about: "EFA, a placement group, a reservation and local NVMe each need types and zones that suit them.",
    check: (group) => [
      ...instanceTypeViolations(group),
      ...placementViolations(group),
      ...capacityTypeViolations(group),
    ],
  }),
];
