// Rules that check that a node group's AMI, instance types, Kubernetes version and network are compatible.
import { addonsOf } from "../../config/addons";
import { suggestSpelling } from "../../diagnostics/suggest";
import { findInstanceType, parseInstanceTypeName } from "../../eks/instance-types";
import { AMI_TYPES, osOfAmiType } from "../../eks/node-groups";
import { amiHardwareOf } from "../../eks/resolve-node-group";
import { minorVersionOf } from "../../eks/versions";
import { podAddressingOf, HOST_NETWORK_PODS, podAddressCount, supportsPrefixDelegation } from "../../eks/vpc-cni";
import { groupRule, type Rule } from "../rule";

const LAST_AL2_MINOR = 32;

export const groupImageRules: Rule[] = [
  groupRule({
    id: "ami-type-invalid",
    severity: "error",
    about: "`amiType` must be one that EKS has for the group's version, its instance types and its `os`.",
    reads: ["version"],
    *check({ amiType, instanceTypes, os, launchTemplate, version }, config) {
      if (!amiType) return;
      const path = ["amiType"];
      if (!AMI_TYPES.includes(amiType)) {
        const suggestion = suggestSpelling(amiType, AMI_TYPES);
        const fix = suggestion ? `write ${suggestion}.` : "remove it: the image follows from os and instanceTypes.";
        return yield { path, message: `EKS has no AMI type ${amiType}.`, fix };
      }
      if (amiType === "CUSTOM") {
        const message = "CUSTOM is for a launch template that names an image.";
        if (typeof launchTemplate !== "object") yield { path, message, fix: "remove it, and set ami." };
        return;
      }
      if (amiType.startsWith("AL2_") && minorVersionOf(version ?? config.version ?? "1.0") > LAST_AL2_MINOR)
        yield { path, message: `Amazon Linux 2 ends with 1.${LAST_AL2_MINOR}.`, fix: "remove it, for AL2023." };
      const arch = amiType.includes("ARM_64") ? "arm64" : "amd64";
      const mismatchedType = instanceTypes.find((name) => amiHardwareOf(name).arch !== arch);
      if (mismatchedType) {
        const message = `${amiType} is an ${arch} image, and ${mismatchedType} is not ${arch}.`;
        yield { path, message, fix: "remove amiType: the image follows from the instance types." };
      }
      if (os !== osOfAmiType(amiType))
        yield { path: ["os"], message: `${amiType} is not ${os}.`, fix: "remove os, which follows amiType." };
    },
  }),
  groupRule({
    id: "instance-type-unfit",
    severity: "error",
    about:
      "An instance type must be able to run the image, be sold with the group's capacity type, and support the cluster's IP family.",
    reads: ["ipFamily"],
    *check({ instanceTypes, os, ami, amiType, capacityType }, { ipFamily }) {
      for (const [index, name] of instanceTypes.entries()) {
        const type = findInstanceType(name);
        const path = ["instanceTypes", index];
        const { family, category } = parseInstanceTypeName(name);
        if (family === "a1" && os === "al2023" && !ami && (amiType ?? "AL2023").startsWith("AL2023"))
          yield {
            path,
            message: `AL2023 does not boot on ${name}: it needs Graviton2 or later.`,
            fix: "use t4g or m7g.",
          };
        if (category === "mac") yield { path, message: `${name} runs only macOS.`, fix: "use a type that runs Linux." };
        if (type && !type.spot && capacityType === "spot")
          yield { path, message: `${name} is not sold as spot.`, fix: "take another type, or onDemand." };
        if (type && !supportsPrefixDelegation(type) && ipFamily === "ipv6")
          yield {
            path,
            message: `Pods get IPv6 addresses only on Nitro, and ${name} is Xen.`,
            fix: "use t3, m5 or newer.",
          };
      }
    },
  }),
  groupRule({
    id: "max-pods-without-addresses",
    severity: "warning",
    about: "The kubelet takes as many pods as `maxPods` says, and those that get no address never start.",
    reads: ["addons", "ipFamily", "existingCluster"],
    *check({ instanceTypes, maxPods, kubelet, os }, config) {
      const cni = addonsOf(config).find(({ name }) => name === "vpc-cni");
      if (!cni || config.existingCluster || os === "windows") return;
      const podLimit = maxPods ?? Number(kubelet.maxPods);
      const addressing = podAddressingOf(cni.configuration, config.ipFamily);
      const type = instanceTypes
        .flatMap((name) => findInstanceType(name) ?? [])
        .find((each) => podAddressCount(each, addressing) + HOST_NETWORK_PODS < podLimit);
      if (!type) return;
      const addressCount = podAddressCount(type, addressing);
      const canEnablePrefixDelegation = !addressing.prefixes && supportsPrefixDelegation(type);
      yield {
        path: maxPods ? ["maxPods"] : ["kubelet", "maxPods"],
        message: `${type.name} has ${addressCount} addresses for pods, and the kubelet would take ${podLimit}. The rest would never start.`,
        fix: `write ${addressCount + HOST_NETWORK_PODS}${canEnablePrefixDelegation ? ', or set addons.vpc-cni.configuration.env.ENABLE_PREFIX_DELEGATION: "true"' : ""}.`,
      };
    },
  }),
];
