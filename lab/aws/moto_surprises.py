"""Adds AWS behaviours that a caller would not expect, and that moto leaves out."""

import time

from moto.ec2.exceptions import EC2ClientError
from moto.ec2.models import EC2Backend
from moto.ec2.models.availability_zones_and_regions import RegionsAndZonesBackend, Zone
from moto.ec2.responses.elastic_block_store import DESCRIBE_VOLUMES_RESPONSE, ElasticBlockStore
from moto.iam.models import IAMBackend
from moto.logs.models import LogsBackend
from moto_patch import wrap

# When each policy was attached, by the role's name.
attachments = {}
# The log groups of deleted clusters to which EKS has yet to deliver the last logs.
late_logs = set()


def add_retired_zone():
    """Adds the zone apne1-az3, which older accounts still see but in which few resources can be created."""
    RegionsAndZonesBackend.zones["ap-northeast-1"].append(Zone("ap-northeast-1b", "ap-northeast-1", "apne1-az3"))

    @wrap(EC2Backend)
    def create_nat_gateway(stock, ec2, subnet_id, *args, **kwargs):
        if ec2.get_subnet(subnet_id).availability_zone_id == "apne1-az3":
            raise EC2ClientError("NotAvailableInZone", "Nat Gateway is not available in this availability zone")
        return stock(ec2, subnet_id, *args, **kwargs)


def hide_managed_volumes():
    """Auto Mode's volumes are listed only when requested by id, or with IncludeManagedResources."""

    @wrap(ElasticBlockStore)
    def describe_volumes(stock, response):
        if response._get_param("VolumeIds") or str(response._get_param("IncludeManagedResources")).lower() == "true":
            return stock(response)
        volumes = response.ec2_backend.describe_volumes(filters=response._filters_from_querystring())
        shown = [each for each in volumes if all(tag["key"] != "eks:eks-cluster-name" for tag in each.get_tags())]
        return response.response_template(DESCRIBE_VOLUMES_RESPONSE).render(volumes=shown)


def time_attachments():
    @wrap(IAMBackend)
    def attach_role_policy(stock, iam, policy_arn, role_name):
        stock(iam, policy_arn, role_name)
        attachments.setdefault(role_name, {})[policy_arn] = time.time() * 1000


def remake_log_groups():
    """EKS recreates a deleted log group, with no retention and no tags, to deliver the last of a cluster's logs."""

    @wrap(LogsBackend)
    def delete_log_group(stock, logs, name):
        stock(logs, name)
        if (logs.region_name, name) in late_logs:
            late_logs.remove((logs.region_name, name))
            logs.create_log_group(name, {})


def add_surprises():
    add_retired_zone()
    hide_managed_volumes()
    time_attachments()
    remake_log_groups()
