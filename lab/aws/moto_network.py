"""Patches subnets, security groups and network interfaces, so that Terraform sees no drift in them and so that they
block deletions as they do on AWS.
"""

from ipaddress import ip_network

from moto.ec2.exceptions import DependencyViolationError, EC2ClientError
from moto.ec2.models import EC2Backend
from moto.ec2.models.elastic_network_interfaces import NetworkInterface
from moto.ec2.models.security_groups import SecurityGroupRule
from moto.ec2.models.subnets import Subnet
from moto.ec2.responses.subnets import Subnets
from moto.ec2.utils import generic_filter
from moto.elbv2.models import ELBv2Backend
from moto_patch import wrap


def interfaces(ec2):
    return [each for each in list(ec2.enis.values()) if not each.instance or each.instance.state != "terminated"]


def patch_ipv6_subnets():
    """The provider waits for an association by filtering on its id, and reads a state that moto nests twice."""

    def associations(subnet):
        return [
            {**association, "ipv6CidrBlockState": {"state": "associated"}}
            for association in subnet.ipv6_cidr_block_associations.values()
            if association["ipv6CidrBlockState"]["State"] == "associated"
        ]

    stock_filter = Subnet.get_filter_value

    def get_filter_value(subnet, name, method_name=None):
        if name == "ipv6-cidr-block-association.association-id":
            return [association["associationId"] for association in associations(subnet)]
        return stock_filter(subnet, name, method_name)

    Subnet.ipv6_cidr_block_association_set = property(associations)
    Subnet.get_filter_value = get_filter_value


def keep_subnet_dns_options():
    Subnet.private_dns_name_options_on_launch = {"HostnameType": "ip-name"}
    Subnet.enable_dns64 = False

    @wrap(Subnets)
    def modify_subnet_attribute(stock, response):
        subnet = response.ec2_backend.get_subnet(response._get_param("SubnetId"))
        subnet.enable_dns64 = response._get_param("EnableDns64.Value", subnet.enable_dns64)
        options = {
            "HostnameType": response._get_param("PrivateDnsHostnameTypeOnLaunch"),
            "EnableResourceNameDnsARecord": response._get_param("EnableResourceNameDnsARecordOnLaunch.Value"),
            "EnableResourceNameDnsAAAARecord": response._get_param("EnableResourceNameDnsAAAARecordOnLaunch.Value"),
        }
        asked = {name: value for name, value in options.items() if value is not None}
        subnet.private_dns_name_options_on_launch = {**subnet.private_dns_name_options_on_launch, **asked}
        return stock(response)


def restrict_second_ranges():
    """Enforces the VPC user guide's restrictions on which secondary CIDR blocks a VPC can add."""
    private = [ip_network(each) for each in ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16")]
    never = [ip_network(each) for each in ("198.19.0.0/16", "172.31.0.0/16")]

    @wrap(EC2Backend)
    def associate_vpc_cidr_block(stock, ec2, vpc_id, cidr_block, is_ipv6):
        if not is_ipv6:
            vpc, new = ec2.get_vpc(vpc_id), ip_network(cidr_block)
            held = [each for each in vpc.get_cidr_block_association_set() if each["cidr_block_state"]["state"] == "associated"]
            if any(new.overlaps(ip_network(each["cidr_block"])) for each in held):
                raise EC2ClientError("InvalidVpc.Range", f"The CIDR '{new}' conflicts with another of the VPC.")
            foreign = [each for each in private if not ip_network(vpc.cidr_block).subnet_of(each)]
            if not 16 <= new.prefixlen <= 28 or any(new.overlaps(each) for each in foreign + never):
                raise EC2ClientError("InvalidVpc.Range", f"The CIDR '{new}' is restricted.")
        return stock(ec2, vpc_id, cidr_block, is_ipv6)

    @wrap(EC2Backend)
    def disassociate_vpc_cidr_block(stock, ec2, association_id):
        for subnet in ec2.describe_subnets():
            held = ec2.get_vpc(subnet.vpc_id)._cidr_block_association_set.get(association_id)
            if held and ip_network(held["cidr_block"]).overlaps(ip_network(subnet.cidr_block)):
                raise EC2ClientError("InvalidCidrBlock.InUse", f"The vpc has a subnet in {held['cidr_block']}")
        return stock(ec2, association_id)


def patch_rule_descriptions():
    """moto drops the description of a rule whose source is another security group."""
    SecurityGroupRule.description = property(
        lambda rule: rule.ip_range.get("Description") or rule.source_group.get("Description")
    )


def patch_interface_lifetimes():
    """moto gives a load balancer no network interfaces, and never deletes the interface of a NAT gateway."""

    @wrap(ELBv2Backend)
    def create_load_balancer(stock, elb, *args, **kwargs):
        balancer = stock(elb, *args, **kwargs)
        description = "ELB " + balancer.arn.split(":loadbalancer/")[1]
        balancer.interfaces = [
            elb.ec2_backend.create_network_interface(
                subnet, None, group_ids=balancer.security_groups, description=description
            )
            for subnet in balancer.subnets
        ]
        for interface in balancer.interfaces:
            interface.requester_managed = True
            interface.status = "in-use"
            interface.faces_internet = balancer.scheme != "internal"
        return balancer

    @wrap(ELBv2Backend)
    def delete_load_balancer(stock, elb, arn):
        for interface in getattr(elb.load_balancers.get(arn), "interfaces", []):
            elb.ec2_backend.enis.pop(interface.id, None)
        return stock(elb, arn)

    @wrap(EC2Backend)
    def delete_nat_gateway(stock, ec2, nat_gateway_id):
        gateway = stock(ec2, nat_gateway_id)
        ec2.enis.pop(gateway._eni.id, None)
        return gateway


def filter_nat_gateways_by_tag():
    """moto ignores the tag filters of DescribeNatGateways."""

    @wrap(EC2Backend)
    def describe_nat_gateways(stock, ec2, filters, nat_gateway_ids):
        by_tag = {name: values for name, values in (filters or {}).items() if name.startswith("tag:") or name == "tag-key"}
        return generic_filter(by_tag, stock(ec2, filters, nat_gateway_ids))


def count_addresses_in_use():
    """moto keeps the addresses of a terminated instance, and has no types of network interface."""

    def available_ip_address_count(subnet):
        inside = [each for each in interfaces(subnet.ec2_backend) if each.subnet.id == subnet.id]
        return subnet._available_ip_addresses - sum(len(each.private_ip_addresses or []) for each in inside)

    Subnet.available_ip_address_count = property(available_ip_address_count)

    @wrap(NetworkInterface)
    def get_filter_value(stock, interface, name, *args):
        if name != "interface-type":
            return stock(interface, name, *args)
        ec2 = interface.ec2_backend
        if any(gateway._eni is interface for gateway in list(ec2.nat_gateways.values())):
            return "nat_gateway"
        if any(interface.id in (each.network_interface_ids or []) for each in list(ec2.vpc_end_points.values())):
            return "vpc_endpoint"
        return "interface"


def refuse_deleting_what_is_in_use():
    """Adds EC2's DependencyViolation errors, which are what makes a destroy hang on a VPC."""

    @wrap(EC2Backend)
    def delete_subnet(stock, ec2, subnet_id):
        if any(each.subnet.id == subnet_id for each in interfaces(ec2)):
            raise DependencyViolationError(f"The subnet '{subnet_id}' has dependencies and cannot be deleted.")
        return stock(ec2, subnet_id)

    @wrap(EC2Backend)
    def _delete_security_group(stock, ec2, vpc_id, group_id):
        if any(group.id == group_id for each in interfaces(ec2) for group in each.group_set):
            raise DependencyViolationError(f"resource {group_id} has a dependent object")
        return stock(ec2, vpc_id, group_id)

    @wrap(EC2Backend)
    def detach_internet_gateway(stock, ec2, internet_gateway_id, vpc_id):
        inside = [each for each in interfaces(ec2) if each.subnet.vpc_id == vpc_id]
        if any(each.public_ip or getattr(each, "faces_internet", False) for each in inside):
            raise DependencyViolationError(f"Network {vpc_id} has some mapped public address(es).")
        return stock(ec2, internet_gateway_id, vpc_id)

    @wrap(EC2Backend)
    def delete_vpc(stock, ec2, vpc_id):
        # Unpatched moto already refuses while the VPC has a subnet, which also covers network interfaces.
        if any(group.name != "default" for group in list(ec2.groups.get(vpc_id, {}).values())):
            raise DependencyViolationError(f"The vpc '{vpc_id}' has dependencies and cannot be deleted.")
        return stock(ec2, vpc_id)


def patch_network():
    patch_ipv6_subnets()
    keep_subnet_dns_options()
    restrict_second_ranges()
    patch_rule_descriptions()
    patch_interface_lifetimes()
    filter_nat_gateways_by_tag()
    count_addresses_in_use()
    refuse_deleting_what_is_in_use()
