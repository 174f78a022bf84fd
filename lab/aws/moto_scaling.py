"""Patches the Auto Scaling calls that moto is missing or gets wrong, and refuses the requests that AWS refuses."""

import uuid

from moto.autoscaling.exceptions import AutoscalingClientError, ValidationError
from moto.autoscaling.models import AutoScalingBackend, FakeAutoScalingGroup
from moto.autoscaling.responses import AutoScalingResponse
from moto.core.responses import ActionResult
from moto_launches import launch_faults
from moto_patch import wrap


def group_named(scaling, name):
    if name not in scaling.autoscaling_groups:
        raise ValidationError(f"AutoScalingGroup name not found - AutoScalingGroup '{name}' not found")
    return scaling.autoscaling_groups[name]


def check_sizes(least, desired, most):
    if least > most:
        raise ValidationError(f"Max bound, {most}, must be greater than or equal to min bound, {least}")
    if desired is not None and not least <= desired <= most:
        raise ValidationError(
            f"Desired capacity:{desired} must be between the specified min size:{least} and max size:{most}"
        )


def patch_updates():
    def start_instance_refresh(response):
        """Replaces every instance at once. As on AWS, nothing is drained."""
        scaling = response.autoscaling_backend
        for state in list(group_named(scaling, response._get_param("AutoScalingGroupName")).instance_states):
            scaling.terminate_instance(state.instance.id, False)
        return ActionResult({"InstanceRefreshId": str(uuid.uuid4())})

    AutoScalingResponse.start_instance_refresh = start_instance_refresh

    @wrap(AutoScalingResponse)
    def update_auto_scaling_group(stock, response):
        """Unpatched moto reads these two settings only at creation, so Terraform sees any change to them as drift."""
        result = stock(response)
        group = group_named(response.autoscaling_backend, response._get_param("AutoScalingGroupName"))
        group.capacity_rebalance = response._get_bool_param("CapacityRebalance", group.capacity_rebalance)
        group.termination_policies = response._get_param("TerminationPolicies") or group.termination_policies
        return result


def refuse_what_auto_scaling_refuses():
    @wrap(FakeAutoScalingGroup)
    def _set_launch_configuration(stock, group, name, template, mixed_instances_policy):
        stock(group, name, template, mixed_instances_policy)
        fault = (template or mixed_instances_policy) and next(launch_faults(group), None)
        if fault:
            raise ValidationError(f"You must use a valid fully-formed launch template. {fault}")

    @wrap(AutoScalingBackend)
    def create_auto_scaling_group(stock, scaling, **request):
        if request["name"] in scaling.autoscaling_groups:
            raise AutoscalingClientError("AlreadyExists", "AutoScalingGroup by this name already exists")
        check_sizes(int(request["min_size"]), request["desired_capacity"], int(request["max_size"]))
        return stock(scaling, **request)

    @wrap(FakeAutoScalingGroup)
    def update(stock, group, **request):
        least, most = (getattr(group, key) if request[key] is None else request[key] for key in ("min_size", "max_size"))
        check_sizes(least, request["desired_capacity"], most)
        before = dict(vars(group))
        names_no_source = not any(
            request[key] for key in ("launch_config_name", "launch_template", "mixed_instances_policy")
        )
        # Unpatched moto drops the mixed instances policy at any update that does not repeat it.
        if names_no_source and group.mixed_instances_policy:
            policy = group.mixed_instances_policy
            specification = {"LaunchTemplateId": group.ec2_launch_template.id, "Version": group.launch_template_version}
            template = {**policy["LaunchTemplate"], "LaunchTemplateSpecification": specification}
            request["mixed_instances_policy"] = {**policy, "LaunchTemplate": template}
        try:
            stock(group, **request)
        except ValidationError:
            vars(group).update(before)
            raise

    @wrap(AutoScalingResponse)
    def set_desired_capacity(stock, response):
        group = group_named(response.autoscaling_backend, response._get_param("AutoScalingGroupName"))
        check_sizes(group.min_size, response._get_int_param("DesiredCapacity"), group.max_size)
        return stock(response)

    @wrap(AutoScalingResponse)
    def delete_auto_scaling_group(stock, response):
        group = group_named(response.autoscaling_backend, response._get_param("AutoScalingGroupName"))
        if group.instance_states and not response._get_bool_param("ForceDelete", False):
            raise AutoscalingClientError(
                "ResourceInUse", "You cannot delete an AutoScalingGroup while there are instances still in the group."
            )
        for state in group.instance_states:
            state.protected_from_scale_in = False
        return stock(response)


def patch_auto_scaling():
    patch_updates()
    refuse_what_auto_scaling_refuses()
