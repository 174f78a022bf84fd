import fc from "fast-check";
import { importKarpenter } from "../../src/commands/convert/karpenter/import";
import { isRecord, mapScalars, type KeyPath, formatKeyPath, valueAt } from "../../src/data/values";
import { parseManifests } from "../../src/manifests/read";
import { clusterConfig, expectRoundTrip, exported, imported, unreported } from "../support/eksctl";
import { karpenterClass, karpenterPool } from "../support/karpenter";
import { sayableConfigs } from "../support/sayable-configs";

// EKSTACK_RUNS=1000 makes a longer search.
const seeded = (runs: number) => ({ seed: 20261225, numRuns: Number(process.env.EKSTACK_RUNS ?? runs) });

test("export followed by import gives the same config, for all that eksctl can say", () => {
  fc.assert(fc.property(sayableConfigs, expectRoundTrip), seeded(60));
});

const pathsOf = (value: unknown, path: KeyPath = []): KeyPath[] => [
  path,
  ...(Array.isArray(value) ? [...value.entries()] : isRecord(value) ? Object.entries(value) : []).flatMap(
    ([key, item]) => pathsOf(item, [...path, key]),
  ),
];

/** Keys of eksctl's that an export never writes, so that damage reaches the code that reads them. */
const RARE = {
  iamIdentityMappings: [{ arn: "arn:aws:iam::111122223333:role/x-y", groups: ["system:masters", "a"], username: "u" }],
  fargateProfiles: [{ name: "f", selectors: [{ namespace: "a" }] }],
  nodeGroups: [
    { name: "a", taints: { a: "b:NoSchedule" }, instanceSelector: { vCPUs: 2 }, ssh: { publicKeyPath: "none.pub" } },
    { name: "b", amiFamily: "Bottlerocket", bottlerocket: { enableAdminContainer: true, settings: { motd: "m" } } },
    { name: "c", instancePrefix: "p", iam: { withAddonPolicies: { fsx: true } }, preBootstrapCommands: ["a", "b"] },
  ],
};

const junk = fc.jsonValue({ maxDepth: 2 }).map((value) =>
  mapScalars(
    value,
    (scalar) => scalar,
    (key) => `k${Buffer.from(key).toString("hex")}`,
  ),
);

/** `data` with values replaced, and keys added, anywhere but in what names the object. */
const damaged = (data: object) => {
  const isName = (path: KeyPath) => /^(kind|apiVersion|metadata(\.(name|region|version))?)?$/.test(formatKeyPath(path));
  const edit = fc.tuple(fc.constantFrom(...pathsOf(data).filter((path) => !isName(path))), fc.boolean(), junk);
  return fc.array(edit, { maxLength: 6 }).map((edits) => {
    const copy = JSON.parse(JSON.stringify(data));
    for (const [path, isAdded, value] of edits) {
      const holder = valueAt(copy, path.slice(0, -1));
      const key = isAdded && isRecord(holder) ? "stranger" : (path.at(-1) ?? "");
      const fits = Array.isArray(holder) ? typeof key === "number" && key < holder.length : isRecord(holder);
      if (fits) Object.assign(holder as object, { [key]: JSON.parse(JSON.stringify(value)) });
    }
    return copy;
  });
};

const eksctlFiles = fc
  .tuple(sayableConfigs, fc.boolean())
  .map(([settings, isRare]) => clusterConfig({ ...exported(settings).clusterConfig, ...(isRare && RARE) }));

test("no key of an eksctl file goes unreported, whatever it holds", () => {
  fc.assert(
    fc.property(eksctlFiles.chain(damaged), fc.boolean(), (file, existingCluster) => {
      const { fields } = imported(file, { version: "1.36", existingCluster });
      expect(unreported(file, fields)).toEqual([]);
      expect(fields.filter(({ status, note }) => status !== "mapped" && !note)).toEqual([]);
    }),
    seeded(60),
  );
});

test("a key added anywhere is in the result if it is reported as mapped, and not if as unsupported", () => {
  const withStranger = eksctlFiles.chain((file) =>
    fc.constantFrom(...pathsOf(file).filter((path) => isRecord(valueAt(file, path)))).map((path) => {
      const copy = JSON.parse(JSON.stringify(file));
      Object.assign(valueAt(copy, path) as object, { stranger: "needle" });
      return [copy, formatKeyPath([...path, "stranger"])] as const;
    }),
  );
  fc.assert(
    fc.property(withStranger, ([file, path]) => {
      const { fields, written } = imported(file, { version: "1.36" });
      const [{ status }] = fields.filter((field) => field.path === path);
      expect([path, status]).not.toEqual([path, JSON.stringify(written).includes("needle") ? "unsupported" : "mapped"]);
    }),
    seeded(60),
  );
});

test("no key of a config goes unreported in an export", () => {
  fc.assert(
    fc.property(sayableConfigs, (settings) => expect(unreported(settings, exported(settings).fields)).toEqual([])),
    seeded(20),
  );
});

test("no key of a NodePool or an EC2NodeClass goes unreported, whatever it holds", () => {
  fc.assert(
    fc.property(damaged(karpenterPool()), damaged(karpenterClass()), (pool, nodeClass) => {
      const { value } = parseManifests(
        `${JSON.stringify(pool)}\n---\n${JSON.stringify(nodeClass)}`,
        "in.yaml",
        {},
        true,
      );
      const { fields } = importKarpenter(value);
      expect(unreported(pool, fields, "NodePool/default.")).toEqual([]);
      expect(unreported(nodeClass, fields, "EC2NodeClass/default.")).toEqual([]);
    }),
    seeded(60),
  );
});
