"""Patches transit gateway attachments to keep their tags, stay listed once deleted, and block subnet deletion."""

from moto.ec2.exceptions import DependencyViolationError
from moto.ec2.models import EC2Backend
from moto.ec2.responses.transit_gateway_attachments import TransitGatewayAttachment
from moto_patch import wrap


def patch_transit_gateways():
    @wrap(TransitGatewayAttachment)
    def create_transit_gateway_vpc_attachment(stock, response):
        # Unpatched moto reads the tag specification of a route table here.
        tags = response._parse_tag_specification().get("transit-gateway-attachment", {})
        response._parse_tag_specification = lambda: {"transit-gateway-route-table": tags}
        return stock(response)

    @wrap(EC2Backend)
    def delete_transit_gateway_vpc_attachment(stock, ec2, transit_gateway_attachment_id):
        deleted = stock(ec2, transit_gateway_attachment_id)
        ec2.transit_gateway_attachments[deleted.id] = deleted
        return deleted

    @wrap(EC2Backend)
    def delete_subnet(stock, ec2, subnet_id):
        live = [each for each in list(ec2.transit_gateway_attachments.values()) if each.state != "deleted"]
        if any(subnet_id in getattr(each, "subnet_ids", []) for each in live):
            raise DependencyViolationError(f"The subnet '{subnet_id}' has dependencies and cannot be deleted.")
        return stock(ec2, subnet_id)
