"""Serves moto on a free loopback port, and writes that port to the file named by the first argument. The other
arguments are the Kubernetes versions that get EKS-optimized AMIs.

It first patches moto 5.1.22 in memory, wherever moto would make Terraform hang or see drift, or would delete a resource
that EC2 refuses to delete.
"""

import gc
import json
import os
import sys
import threading
from urllib.parse import parse_qsl

# Loading moto creates many long-lived objects. Garbage collection passes over them would take a third of its time.
gc.disable()

from moto.core import DEFAULT_ACCOUNT_ID
from moto.ec2.models import ec2_backends
from moto.iam import models as iam
from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server

# Python runs in isolated mode (-I), which leaves this folder off the module path.
sys.path.append(os.path.dirname(__file__))
from moto_buckets import keep_tags_of_new_buckets
from moto_gateways import patch_transit_gateways
from moto_images import add_eks_images
from moto_launches import patch_launches
from moto_network import patch_network
from moto_paging import paged
from moto_placement import add_placement
from moto_scaling import patch_auto_scaling
from moto_surprises import add_surprises, attachments, late_logs


def add_block_storage_policy():
    """Adds the V2 policy, which is newer than moto's list. No caller uses it, so V1's document is a placeholder."""
    policies = json.loads(iam.aws_managed_policies_data)
    policies.setdefault("AmazonEKSBlockStoragePolicyV2", policies["AmazonEKSBlockStoragePolicy"])
    iam.aws_managed_policies_data = json.dumps(policies)


def application(images):
    moto = DomainDispatcherApplication(create_backend_app)
    # moto has no locks, so a poll could otherwise see a partly created instance.
    compute = threading.RLock()
    controls = {
        "/_lab/images": images.publish,
        "/_lab/attachments": lambda role: attachments.get(role, {}),
        "/_lab/efas": lambda region, instance: getattr(
            ec2_backends[DEFAULT_ACCOUNT_ID][region].get_instance(instance), "efa_count", 0
        ),
        "/_lab/late-logs": lambda region, name: late_logs.add((region, name)),
    }

    def answer(environ, start_response):
        if environ["REQUEST_METHOD"] == "POST" and environ["PATH_INFO"] in controls:
            result = controls[environ["PATH_INFO"]](**dict(parse_qsl(environ["QUERY_STRING"])))
            start_response("200 OK", [("Content-Type", "application/json")])
            return [json.dumps(result).encode()]
        if not any(f"/{name}/" in environ.get("HTTP_AUTHORIZATION", "") for name in ("ec2", "autoscaling", "ssm")):
            return moto(environ, start_response)
        with compute:
            return moto(environ, start_response)

    return paged(answer)


def serve(port_file, images):
    server = make_server("127.0.0.1", 0, application(images), threaded=True)
    os.environ["MOTO_PORT"] = str(server.port)
    with open(port_file, "w") as file:
        file.write(str(server.port))
    server.serve_forever()


if __name__ == "__main__":
    add_block_storage_policy()
    patch_network()
    patch_transit_gateways()
    add_placement()
    patch_launches()
    patch_auto_scaling()
    keep_tags_of_new_buckets()
    add_surprises()
    images = add_eks_images(sys.argv[2:])
    gc.freeze()
    # Each service and each region is loaded at its first request, so collections stay rare.
    gc.set_threshold(50_000)
    gc.enable()
    serve(sys.argv[1], images)
