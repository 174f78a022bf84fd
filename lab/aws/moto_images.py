"""Adds the EKS-optimized AMIs and their public SSM parameters, which moto does not have. They are created in a region
when it is first queried.
"""

import hashlib
import time
from datetime import date, timedelta

from moto.ec2.models import EC2Backend, ec2_backends
from moto.ec2.models.amis import Ami
from moto.ssm.models import Parameter, ParameterDict, ssm_backends
from moto_patch import wrap

AL2023 = "/aws/service/eks/optimized-ami"
BOTTLEROCKET = "/aws/service/bottlerocket"
WINDOWS = "/aws/service/ami-windows-latest"
UBUNTU = "/aws/service/canonical/ubuntu/eks"
FIRST_RELEASE = date(2026, 11, 2)


def digest(text):
    return hashlib.sha256(text.encode()).hexdigest()


def images_of(version, number):
    """Yields each image of one release: its name, architecture, SSM parameter paths, and extra parameter values."""
    day = (FIRST_RELEASE + timedelta(weeks=number)).strftime("%Y%m%d")
    short = f"1.{50 + number}.0"
    full = f"{short}-{digest(short)[:8]}"
    for arch in ("x86_64", "arm64"):
        for variant in ("standard", "nvidia", "neuron") if arch == "x86_64" else ("standard", "nvidia"):
            name = f"amazon-eks-node-al2023-{arch}-{variant}-{version}-v{day}"
            base = f"{AL2023}/{version}/amazon-linux-2023/{arch}/{variant}"
            values = {"image_name": name, "release_version": f"{version}.{number}-{day}"}
            yield name, arch, [f"{base}/recommended", f"{base}/{name}"], values
        for variant in ("", "-nvidia", "-fips"):
            name = f"bottlerocket-aws-k8s-{version}{variant}-{arch.replace('arm64', 'aarch64')}-v{full}"
            base = f"{BOTTLEROCKET}/aws-k8s-{version}{variant}/{arch}"
            yield name, arch, [f"{base}/latest", f"{base}/{short}", f"{base}/{full}"], {"image_version": full}
    for year in (2019, 2022, 2025) if int(version.split(".")[1]) >= 35 else (2019, 2022):
        for edition in ("Core", "Full"):
            line = f"Windows_Server-{year}-English-{edition}-EKS_Optimized-{version}"
            yield f"{line}-{day[:4]}.{day[4:6]}.{day[6:]}", "x86_64", [f"{WINDOWS}/{line}"], {}
    name = f"ubuntu-eks/k8s_{version}/images/hvm-ssd-gp3/ubuntu-noble-24.04-amd64-server-{day}"
    yield name, "x86_64", [f"{UBUNTU}/24.04/{version}/stable/current/amd64/hvm/ebs-gp3"], {}


class Images:
    def __init__(self, versions):
        self.versions = versions
        self.releases = 1
        self.seeded = {}

    def publish(self):
        """Publishes a newer release of every image, in every region. The older releases stay."""
        self.releases += 1

    def seed(self, account, region):
        done = self.seeded.get((account, region), 0)
        self.seeded[account, region] = self.releases
        for number in range(done, self.releases):
            for version in self.versions:
                for name, arch, paths, values in images_of(version, number):
                    image_id = add_image(ec2_backends[account][region], name, arch)
                    for path in paths:
                        id_key = "ami-id" if path.startswith(UBUNTU) else "image_id"
                        for key, value in {**values, id_key: image_id}.items():
                            add_parameter(account, region, f"{path}/{key}", value)


def add_image(ec2, name, arch):
    image_id = "ami-0" + digest(ec2.region_name + name)[:16]
    ec2.amis[image_id] = Ami(
        ec2,
        image_id,
        name=name,
        owner_id="602401143452",
        owner_alias="amazon",
        public=True,
        architecture=arch,
        virtualization_type="hvm",
        root_device_type="ebs",
        root_device_name="/dev/sda1" if name.startswith(("Windows", "ubuntu")) else "/dev/xvda",
        platform="windows" if name.startswith("Windows") else None,
    )
    return image_id


def add_parameter(account, region, name, value):
    history = ssm_backends[account][region]._parameters.setdefault(name, [])
    history.append(Parameter(account, name, value, "String", None, None, None, time.time(), len(history) + 1, "text"))


def add_eks_images(versions):
    images = Images(versions)

    @wrap(ParameterDict)
    def _check_loading_status(stock, parameters, key):
        if str(key).startswith((AL2023, BOTTLEROCKET, WINDOWS, UBUNTU)):
            images.seed(parameters.account_id, parameters.region_name)
        return stock(parameters, key)

    @wrap(EC2Backend)
    def describe_images(stock, ec2, *args, **kwargs):
        images.seed(ec2.account_id, ec2.region_name)
        return stock(ec2, *args, **kwargs)

    @wrap(Ami)
    def __init__(stock, image, *args, **kwargs):
        """A custom image records the AMI that it was created from, and keeps that AMI's root device."""
        stock(image, *args, **kwargs)
        instance = kwargs.get("instance")
        source = kwargs.get("source_ami") or (instance and image.ec2_backend.amis.get(instance.image_id))
        if source:
            image.source_image_id = source.id
            image.source_image_region = source.ec2_backend.region_name
            image.root_device_name = source.root_device_name
            image.root_device_type = source.root_device_type

    return images
