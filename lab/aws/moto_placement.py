"""Adds placement groups, capacity reservations and Capacity Blocks, which moto does not have, and the constraints that
they put on a launch.
"""

import uuid
from collections import defaultdict

from moto.core.responses import ActionResult
from moto.ec2.exceptions import EC2ClientError
from moto.ec2.models.instance_types import INSTANCE_TYPES
from moto.ec2.responses import EC2Response
from moto.utilities.utils import get_partition

# By region, and then by name or by id.
placement_groups = defaultdict(dict)
reservations = defaultdict(dict)


def action(method):
    setattr(EC2Response, method.__name__, lambda response: ActionResult(method(response, response._get_param)))


def running(ec2, key, value):
    return [each for each in ec2.all_instances() if each.state == "running" and getattr(each, key, None) == value]


def register(response, kind, prefix, id_key, arn_key, arn_end=None, **fields):
    ec2, new_id = response.ec2_backend, f"{prefix}-0{uuid.uuid4().hex[:16]}"
    ec2.create_tags([new_id], response._parse_tag_specification().get(kind, {}))
    arn = f"arn:{get_partition(ec2.region_name)}:ec2:{ec2.region_name}:{ec2.account_id}:{kind}/{arn_end or new_id}"
    return {id_key: new_id, arn_key: arn, **fields}


def with_tags(ec2, item, item_id):
    return {**item, "Tags": [{"Key": key, "Value": value} for key, value in ec2.tags[item_id].items()]}


def found(ec2, table, keys, code):
    known = table[ec2.region_name]
    for key in keys or []:
        if key not in known:
            raise EC2ClientError(code, f"'{key}' does not exist")
    return [known[key] for key in keys or known]


def add_placement_groups():
    @action
    def create_placement_group(response, param):
        name, groups = param("GroupName"), placement_groups[response.region]
        if name in groups:
            raise EC2ClientError("InvalidPlacementGroup.Duplicate", f"The placement group '{name}' already exists.")
        fields = {"GroupName": name, "Strategy": param("Strategy"), "State": "available"}
        groups[name] = register(response, "placement-group", "pg", "GroupId", "GroupArn", name, **fields)
        return {"PlacementGroup": groups[name]}

    @action
    def describe_placement_groups(response, param):
        ec2 = response.ec2_backend
        groups = found(ec2, placement_groups, param("GroupNames"), "InvalidPlacementGroup.Unknown")
        return {"PlacementGroups": [with_tags(ec2, each, each["GroupId"]) for each in groups]}

    @action
    def delete_placement_group(response, param):
        ec2, name = response.ec2_backend, param("GroupName")
        found(ec2, placement_groups, [name], "InvalidPlacementGroup.Unknown")
        if running(ec2, "placement_group", name):
            raise EC2ClientError("InvalidPlacementGroup.InUse", f"The placement group '{name}' is in use.")
        del placement_groups[response.region][name]
        return {}


def add_reservations():
    def reserve(response, kind, instance_type, zone, count):
        if instance_type not in INSTANCE_TYPES:
            raise EC2ClientError("InvalidParameterValue", f"The instance type '{instance_type}' is not valid")
        fields = {"InstanceType": instance_type, "AvailabilityZone": zone, "TotalInstanceCount": int(count)}
        keys = ("CapacityReservationId", "CapacityReservationArn")
        made = register(response, "capacity-reservation", "cr", *keys, State="active", ReservationType=kind, **fields)
        reservations[response.region][made[keys[0]]] = {**made, "OwnerId": response.current_account}
        return {"CapacityReservation": made}

    @action
    def create_capacity_reservation(response, param):
        return reserve(response, "default", param("InstanceType"), param("AvailabilityZone"), param("InstanceCount"))

    @action
    def describe_capacity_block_offerings(response, param):
        """Returns one offering, in the region's first zone, which starts immediately."""
        name, zone, count = param("InstanceType"), f"{response.region}a", param("InstanceCount")
        if "capacity-block" not in INSTANCE_TYPES.get(name, {}).get("SupportedUsageClasses", []):
            raise EC2ClientError("InvalidParameterValue", f"'{name}' is not supported for Capacity Blocks")
        offering = {"InstanceType": name, "AvailabilityZone": zone, "InstanceCount": count}
        return {"CapacityBlockOfferings": [{"CapacityBlockOfferingId": f"cb_{name}_{zone}_{count}", **offering}]}

    @action
    def purchase_capacity_block(response, param):
        return reserve(response, "capacity-block", *param("CapacityBlockOfferingId").split("_")[1:])

    @action
    def describe_capacity_reservations(response, param):
        ec2 = response.ec2_backend
        listed = found(ec2, reservations, param("CapacityReservationIds"), "InvalidCapacityReservationId.NotFound")
        tagged = [with_tags(ec2, each, each["CapacityReservationId"]) for each in listed]
        return {"CapacityReservations": [{**each, "AvailableInstanceCount": left_of(ec2, each)} for each in tagged]}


def left_of(ec2, reservation):
    return reservation["TotalInstanceCount"] - len(running(ec2, "reservation_id_", reservation["CapacityReservationId"]))


def targets_of(data):
    """The name of a template's placement group, and the id of its reservation."""
    target = (data.get("CapacityReservationSpecification") or {}).get("CapacityReservationTarget") or {}
    return (data.get("Placement") or {}).get("GroupName"), target.get("CapacityReservationId")


def efas_of(data):
    return [each for each in data.get("NetworkInterfaces") or [] if each.get("InterfaceType", "").startswith("efa")]


def placement_faults(ec2, data, name):
    """Yields the EFA, placement and reservation errors of a launch template's dry run, for one instance type."""
    network, interfaces = INSTANCE_TYPES[name]["NetworkInfo"], data.get("NetworkInterfaces") or []
    if len(efas_of(data)) > network.get("EfaInfo", {}).get("MaximumEfaInterfaces", 0):
        yield f"{name} does not support {len(efas_of(data))} EFA interfaces"
    if any(int(each.get("NetworkCardIndex", 0)) >= network.get("MaximumNetworkCards", 1) for each in interfaces):
        yield f"{name} has no network card of that index"
    if interfaces and interfaces[0].get("InterfaceType") == "efa-only":
        yield "The primary network interface cannot be EFA-only"
    if len(interfaces) > 1 and any(each.get("AssociatePublicIpAddress") for each in interfaces):
        yield "The associatePublicIPAddress parameter cannot be specified when launching with multiple network interfaces"

    group_name, reservation_id = targets_of(data)
    group = placement_groups[ec2.region_name].get(group_name)
    if group_name and not group:
        yield f"The placement group '{group_name}' is unknown"
    elif group and group["Strategy"] not in INSTANCE_TYPES[name]["PlacementGroupInfo"]["SupportedStrategies"]:
        yield f"Cluster placement groups are not supported by the '{name}' instance type"

    reservation = reservations[ec2.region_name].get(reservation_id, {})
    is_block = (data.get("InstanceMarketOptions") or {}).get("MarketType") == "capacity-block"
    if reservation_id and not reservation:
        yield f"The capacity reservation '{reservation_id}' does not exist"
    elif reservation and reservation["InstanceType"] != name:
        yield f"Capacity reservation '{reservation_id}' is not for {name}"
    elif is_block != (reservation.get("ReservationType") == "capacity-block"):
        yield "The market type capacity-block is required for a Capacity Block, and for nothing else"


def has_room(ec2, data, zone):
    """Whether EC2 could launch one more instance of the template in this zone."""
    group_name, reservation_id = targets_of(data)
    reservation = reservations[ec2.region_name].get(reservation_id)
    if reservation and (reservation["AvailabilityZone"] != zone or left_of(ec2, reservation) < 1):
        return False
    is_cluster = placement_groups[ec2.region_name].get(group_name, {}).get("Strategy") == "cluster"
    peers = running(ec2, "placement_group", group_name) if is_cluster else []
    return all(ec2.get_subnet(each.subnet_id).availability_zone == zone for each in peers)


def note_placement(instance, data):
    instance.placement_group, instance.reservation_id_ = targets_of(data)
    instance.efa_count = len(efas_of(data))


def add_placement():
    add_placement_groups()
    add_reservations()
