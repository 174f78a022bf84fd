import fc from "fast-check";
import { isRecord } from "../../src/data/values";
import { isBookkeepingResource } from "../../src/eks/terraform-addresses";
import { role } from "../support/builders";
import { addresses, synth, synthFiles } from "../support/synth";
import { manifestsFor, validConfigs } from "../support/valid-projects";

test("any valid config synthesizes, and every reference leads to something", () => {
  fc.assert(
    fc.property(validConfigs, (config) => {
      const stacks = synthFiles({ "eks.yaml": config, "manifests/all.yaml": manifestsFor(config) });
      expect(addresses(stacks.kube)).toContain("kubectl_manifest.namespace_team");
      for (const stack of [stacks.cluster, stacks.kube]) {
        const json = JSON.stringify(stack, (key, value) =>
          ["//", "moved", "removed"].includes(key) ? undefined : value,
        );
        expect(json).not.toMatch(/TfToken|\[object Object\]|\bundefined\b/);
        // A plan would call any other record destructive when it is renewed.
        expect(
          Object.keys(stack.resource.terraform_data).filter((name) => !isBookkeepingResource(`terraform_data.${name}`)),
        ).toEqual([]);
        const declared = [
          ...addresses(stack),
          ...addresses({ resource: stack.data }).map((address) => `data.${address}`),
          ...Object.keys(stack.locals ?? {}).map((name) => `local.${name}`),
        ];
        const used =
          json.match(/(?<![\w.])((data\.)?(aws|kubectl|kubernetes|terraform)_\w+|local)\.[A-Za-z_][\w-]*/g) ?? [];
        expect(used.filter((address) => !declared.includes(address) && !isAttribute(address))).toEqual([]);
      }
    }),
    { seed: 1, numRuns: 40, endOnFailure: true },
  );
});

const isAttribute = (address: string) => address.startsWith("kubernetes_network_config.");

/** Lists whose order means something: a preference, or a document that is passed on as it was written. */
const ORDERED = ["instanceTypes", "statements", "kubelet", "configuration"];

function reversed(data: unknown, key = ""): unknown {
  if (Array.isArray(data)) return ORDERED.includes(key) ? data : data.map((item) => reversed(item)).reverse();
  if (!isRecord(data)) return data;
  return Object.fromEntries(
    Object.entries(data)
      .map(([name, value]) => [name, reversed(value, name)])
      .reverse(),
  );
}

test("the order of keys, list items, documents and files never matters", () => {
  const projects = validConfigs.chain((config) => {
    const manifests = manifestsFor(config);
    return fc.tuple(fc.constant(config), fc.shuffledSubarray(manifests, { minLength: manifests.length }));
  });
  fc.assert(
    fc.property(projects, ([config, shuffled]) => {
      const one = synthFiles({ "eks.yaml": config, "manifests/all.yaml": manifestsFor(config) });
      const files = shuffled.map((manifest, index) => [`manifests/${index}.yaml`, reversed(manifest)]);
      const other = synthFiles({ "eks.yaml": reversed(config), ...Object.fromEntries(files) });
      expect(other.cluster).toEqual(one.cluster);
      expect(other.kube).toEqual(one.kube);
    }),
    { seed: 2, numRuns: 25, endOnFailure: true },
  );
});

test("a role that one group makes and another gives by its ARN is refused", () => {
  const nodeGroups = { a: { roleName: "nodes" }, b: { roleArn: role("nodes") } };
  expect(() => synth({ nodeGroups })).toThrow('names the role that is created for group "a"');
});
