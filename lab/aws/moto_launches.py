"""Patches launch templates and Auto Scaling groups, so that a group's instances match its launch template."""

import math

from moto.autoscaling.models import ASG_NAME_TAG, FakeAutoScalingGroup, InstanceState
from moto.ec2.models import EC2Backend
from moto.ec2.models.instance_types import INSTANCE_TYPES
from moto.ec2.responses.launch_templates import LaunchTemplates
from moto.ec2.utils import convert_tag_spec, parse_user_data
from moto.iam.models import iam_backends
from moto.utilities.utils import get_partition
from moto_patch import wrap
from moto_placement import has_room, note_placement, placement_faults


def patch_launch_templates():
    @wrap(EC2Backend)
    def create_launch_template(stock, ec2, name, description, data, tags):
        """moto copies the template's own tags into its data, where Terraform sees them as drift."""
        kept = [each for each in data.pop("TagSpecifications", []) if each["ResourceType"] != "launch-template"]
        return stock(ec2, name, description, {**data, "TagSpecifications": kept} if kept else data, tags)

    @wrap(LaunchTemplates)
    def create_launch_template_version(stock, response):
        """moto leaves a later version's user data in a form that it cannot launch, and ignores SourceVersion."""
        ec2, param = response.ec2_backend, response._get_param
        name = param("LaunchTemplateName")
        template = ec2.get_launch_template_by_name(name) if name else ec2.get_launch_template(param("LaunchTemplateId"))
        inherited = template.get_version(param("SourceVersion")).data if param("SourceVersion") else {}
        user_data = parse_user_data(param("LaunchTemplateData.UserData")) or inherited.get("UserData")
        result = stock(response)
        data = template.latest_version().data
        data.update({**inherited, **data, "UserData": user_data})
        return result


def template_of(group):
    return group.ec2_launch_template.get_version(group.launch_template_version)


def types_of(group):
    overrides = (group.mixed_instances_policy or {}).get("LaunchTemplate", {}).get("Overrides", [])
    return [each["InstanceType"] for each in overrides if "InstanceType" in each] or [group.instance_type]


def security_groups_of(data):
    interface = (data.get("NetworkInterfaces") or [{}])[0]
    return data.get("SecurityGroupIds") or interface.get("Groups") or []


def profile_of(group, data):
    asked = data.get("IamInstanceProfile") or {}
    profiles = iam_backends[group.account_id][get_partition(group.region)].instance_profiles.values()
    return next((each for each in profiles if each.name == asked.get("Name") or each.arn == asked.get("Arn")), None)


def launch_faults(group):
    """Yields the errors of the dry run with which Auto Scaling tests a launch template before it accepts it."""
    ec2, data = group.ec2_backend, template_of(group).data
    images = ec2.describe_images(filters={"image-id": [group.image_id]})
    if not images:
        yield f"The image id '[{group.image_id}]' does not exist"
    for name in types_of(group):
        if name not in INSTANCE_TYPES:
            yield f"The instance type '{name}' is not valid"
        elif images[0].architecture not in INSTANCE_TYPES[name]["ProcessorInfo"]["SupportedArchitectures"]:
            yield f"The architecture of {name} does not match the architecture '{images[0].architecture}' of the AMI"
        else:
            yield from placement_faults(ec2, data, name)
    for disk in (each["Ebs"] for each in data.get("BlockDeviceMappings", []) if "Ebs" in each):
        if int(disk.get("Throughput") or 0) * 4 > int(disk.get("Iops") or 3000):
            yield "Throughput (MiBps) to iops ratio is too high; maximum is 0.250000 MiBps per iops"
    if data.get("IamInstanceProfile") and not profile_of(group, data):
        yield "Invalid IAM Instance Profile"
    if data.get("KeyName") and data["KeyName"] not in ec2.key_pairs:
        yield f"The key pair '{data['KeyName']}' does not exist"
    if data.get("SecurityGroupIds") and data.get("NetworkInterfaces"):
        yield "Network interfaces and an instance-level security groups may not be specified on the same request"
    for group_id in security_groups_of(data):
        if not ec2.get_security_group_from_id(group_id):
            yield f"The security group '{group_id}' does not exist"


def is_next_spot(group, data):
    if not group.mixed_instances_policy:
        return (data.get("InstanceMarketOptions") or {}).get("MarketType") == "spot"
    shares = group.mixed_instances_policy.get("InstancesDistribution", {})
    base = int(shares.get("OnDemandBaseCapacity", 0))
    above = max(0, len(group.instance_states) + 1 - base)
    wanted = base + math.ceil(above * int(shares.get("OnDemandPercentageAboveBaseCapacity", 100)) / 100)
    return sum(state.instance.lifecycle != "spot" for state in group.instance_states) >= wanted


def launch(group, group_tags):
    """Launches one instance of the group's first type, in the subnet that has the fewest of the group's instances.
    Launches nothing if EC2 has no capacity there.
    """
    ec2, version = group.ec2_backend, template_of(group)
    data = version.data
    used = [state.instance.subnet_id for state in group.instance_states]
    subnet_id = min(group.vpc_zone_identifier.split(","), key=used.count)
    if not has_room(ec2, data, ec2.get_subnet(subnet_id).availability_zone):
        return
    tags = convert_tag_spec(data.get("TagSpecifications", []))
    disks = [each for each in data.get("BlockDeviceMappings", []) if "Ebs" in each]
    root = ec2.amis[group.image_id].root_device_name
    if not any(each["DeviceName"] == root for each in disks):
        disks.append({"DeviceName": root, "Ebs": {}})
    [instance] = ec2.run_instances(
        group.image_id,
        1,
        version.user_data,
        version.security_groups,
        security_group_ids=security_groups_of(data),
        instance_type=types_of(group)[0],
        is_instance_type_default=False,
        instance_market_options=is_next_spot(group, data),
        subnet_id=subnet_id,
        nics=[{"DeviceIndex": 0, "DeleteOnTermination": True}],
        associate_public_ip=(data.get("NetworkInterfaces") or [{}])[0].get("AssociatePublicIpAddress"),
        key_name=data.get("KeyName"),
        metadata_options=data.get("MetadataOptions"),
        block_device_mappings=[
            {**each, "Ebs": {"VolumeSize": 20, "DeleteOnTermination": True, **each["Ebs"]}} for each in disks
        ],
        launch_template={"LaunchTemplateId": version.template.id, "Version": version.number},
        tags={**tags, "instance": {**tags.get("instance", {}), **group_tags, ASG_NAME_TAG: group.name}},
        region_name=group.region,
    ).instances
    profile = profile_of(group, data)
    if profile:
        ec2.associate_iam_instance_profile(instance_id=instance.id, iam_instance_profile_name=profile.name)
    note_placement(instance, data)
    instance.autoscaling_group = group
    instance.launched_from = {
        "LaunchTemplateId": version.template.id,
        "LaunchTemplateName": version.template.name,
        "Version": str(version.number),
    }
    state = InstanceState(instance, protected_from_scale_in=group.new_instances_protected_from_scale_in)
    state.availability_zone = ec2.get_subnet(instance.subnet_id).availability_zone
    group.instance_states.append(state)


def patch_instances():
    """In unpatched moto, a group's instances have no instance profile, key pair or security group, are all in one
    subnet, and report the wrong launch template version.
    """

    @wrap(FakeAutoScalingGroup)
    def replace_autoscaling_group_instances(stock, group, count, tags):
        if not group.ec2_launch_template or not group.vpc_zone_identifier:
            return stock(group, count, tags)
        for _ in range(count):
            launch(group, tags)

    InstanceState.launch_template = property(lambda state: getattr(state.instance, "launched_from", None))
    stock_template = FakeAutoScalingGroup.launch_template.fget
    FakeAutoScalingGroup.launch_template = property(
        lambda group: None if group.mixed_instances_policy else stock_template(group)
    )


def patch_launches():
    patch_launch_templates()
    patch_instances()
