import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import Ajv from "ajv";
import fc from "fast-check";
import { parse, parseAllDocuments } from "yaml";
import { exportProject } from "../../src/commands/convert/export/export";
import { importKarpenter } from "../../src/commands/convert/karpenter/import";
import { readKarpenter } from "../../src/commands/convert/karpenter/read";
import { notesWithStatus } from "../../src/commands/convert/report";
import { nodeGroupsOf } from "../../src/config/node-groups";
import { Failure } from "../../src/diagnostics/failure";
import { hasErrors } from "../../src/diagnostics/finding";
import { checkPaths } from "../../src/project/check-paths";
import { loadProject, readProject } from "../../src/project/project";
import { exported, imported, meaning, reportOn, unreported } from "../support/eksctl";
import { folderWith } from "../support/files";
import { sayableConfigs } from "../support/sayable-configs";
import { synthIn } from "../support/synth";
import { validateAll } from "../support/validate";

const SHARED = String(process.env.EKSTACK_CORPUS);
const PLACEHOLDER = /\$\{?[A-Z]|\{\{|\{[A-Z_]+\}|<[A-Za-z][^>]*>|PLACEHOLDER|xxxx/;
const GIVEN = { name: "demo", region: "ap-northeast-1", version: "1.36" };

const filesOf = (kind: string) =>
  readdirSync(join(SHARED, "corpus", kind)).map((name) => {
    const path = join(SHARED, "corpus", kind, name);
    return { name, path, text: readFileSync(path, "utf8") };
  });

/** Nothing where the input is refused. Any other error is a bug, and fails the test. */
function unlessRefused<T>(convert: () => T) {
  try {
    return convert();
  } catch (error) {
    if (error instanceof Failure) return undefined;
    throw error;
  }
}

function commonest(lists: string[][]) {
  const counts = new Map<string, number>();
  for (const key of lists.flatMap((list) => [...new Set(list)])) counts.set(key, (counts.get(key) ?? 0) + 1);
  return [...counts]
    .sort((a, b) => b[1] - a[1])
    .slice(0, 8)
    .map(([key, count]) => `${key} ${count}`)
    .join(", ");
}

const print = (...lines: string[]) => process.stderr.write(`${lines.join("\n")}\n`);

const eksctl = filesOf("eksctl").map((file) => {
  const result = unlessRefused(() => imported(file.text, GIVEN));
  const dir = folderWith(result?.files);
  const project = result && readProject({ config: join(dir, "eks.yaml") });
  const hasPlaceholder = PLACEHOLDER.test(file.text.replace(/(^|\s)#.*/g, ""));
  return {
    ...file,
    result,
    dir,
    hasPlaceholder,
    config: project && !hasErrors(project.findings) ? project.value?.config : undefined,
  };
});

/** Read from the file itself, without the converter. */
function keepsGroups({ text, config }: (typeof eksctl)[number]) {
  const file = parse(text, { merge: true });
  return [...(file.managedNodeGroups ?? []), ...(file.nodeGroups ?? [])].every((theirs) => {
    const ours = config && nodeGroupsOf(config).find(({ key }) => key === theirs.name);
    const types =
      theirs.instanceTypes ??
      theirs.instancesDistribution?.instanceTypes ??
      (theirs.instanceType && [theirs.instanceType]);
    const min = theirs.minSize ?? theirs.desiredCapacity ?? 2;
    const initial = theirs.desiredCapacity ?? min;
    const sizes = [min, initial, theirs.maxSize ?? Math.max(1, initial)];
    const hasTypes = !types || String(ours?.instanceTypes) === String([...new Set(types)]);
    return ours && hasTypes && String([ours.size.min, ours.size.initial, ours.size.max]) === String(sizes);
  });
}

test("every key of every eksctl file is reported", () => {
  for (const { text, result, name } of eksctl.filter((file) => file.result && !file.hasPlaceholder)) {
    expect([name, unreported(parse(text, { merge: true }), result?.fields ?? [])]).toEqual([name, []]);
  }
});

test("90% of the eksctl files without placeholders keep their groups, and pass check and terraform validate", async () => {
  const plain = eksctl.filter(({ hasPlaceholder }) => !hasPlaceholder);
  const checked = plain.filter((file) => file.config && keepsGroups(file));
  const stacks = checked.map(({ dir }) => synthIn(dir)).flatMap(({ cluster, kube }) => [cluster, kube]);
  const broken = { ...stacks[0], resource: { ...stacks[0].resource, aws_sqs_queue: { a: { nonsense: 1 } } } };
  const [control, ...faults] = await validateAll([broken, ...stacks]);
  expect(control.join()).toContain("nonsense");
  const passed = checked.filter((_, index) => faults[2 * index].length + faults[2 * index + 1].length === 0);
  print(...new Set(faults.flat()));
  const losses = plain.map(({ result }) => notesWithStatus(result?.fields ?? [], "unsupported"));
  print(
    `eksctl: ${eksctl.length} files, ${eksctl.filter(({ result }) => !result).length} refused, ${plain.length} without placeholders`,
    `pass: ${passed.length}; with nothing unsupported: ${passed.filter(({ result }) => !result?.unsupported.length).length}`,
    `fail: ${plain
      .filter((file) => !passed.includes(file))
      .map(({ name }) => name)
      .join(", ")}`,
    `unsupported: ${commonest(losses.map((lost) => lost.map(({ path }) => path.replace(/\[\d+\]/g, "").replace(/^(managedN|n)odeGroups/, "group"))))}`,
  );
  expect(passed.length / plain.length).toBeGreaterThanOrEqual(0.9);
}, 3_600_000);

test("66 of the eksctl files without placeholders convert whole, pass check, and come back the same from an export", () => {
  const whole = eksctl.filter((file) => !file.hasPlaceholder && file.config && file.result?.unsupported.length === 0);
  for (const { name, text } of whole) {
    // In the file's own region: in another its zones become a count, which eksctl has no word for.
    const [region = GIVEN.region] = /^[a-z-]+-\d$/.exec(parse(text).metadata.region) ?? [];
    const { files, unsupported } = imported(text, { ...GIVEN, region });
    expect([name, unsupported]).toEqual([name, []]);
    const project = loadProject({ config: join(folderWith(files), "eks.yaml") });
    const there = exportProject(project);
    const back = imported(there.text);
    const again = loadProject({ config: join(folderWith(back.files), "eks.yaml") });
    expect([name, reportOn(there.fields).unsupported, back.unsupported, meaning(again.config)]).toEqual([
      name,
      [],
      [],
      meaning(project.config),
    ]);
  }
  print(`eksctl: ${whole.length} convert whole and survive a round trip`);
  expect(whole.length).toBeGreaterThanOrEqual(66);
});

test("the published schema accepts every export", () => {
  const schema = JSON.parse(readFileSync(join(SHARED, "schemas/eksctl-clusterconfig.schema.json"), "utf8"));
  // The schema demands this key of a provider in one place, and forbids it in another. eksctl needs it.
  schema.definitions.OIDCIdentityProvider.properties.type = {};
  // It also demands a gateway, which eksctl forbids in a VPC that exists, and its own example lacks.
  schema.definitions.RemoteNetworkConfig.required = ["remoteNodeNetworks"];
  const validate = new Ajv({ strict: false, logger: false }).compile(schema);
  const faults = (text: string) => (validate(parse(text, { version: "1.1" })) ? [] : validate.errors);
  const subnets = { private: [{ id: "subnet-1", zone: "ap-northeast-1a" }], public: [{ id: "subnet-2" }] };
  const deployed = { vpcId: "vpc-1", subnets, securityGroup: "sg-1" };

  expect(faults("{apiVersion: eksctl.io/v1alpha5, kind: ClusterConfig, metadata: {name: a}}")).not.toEqual([]);
  for (const { dir, name } of eksctl.filter(({ config }) => config)) {
    const project = loadProject({ config: join(dir, "eks.yaml") });
    for (const state of [undefined, deployed])
      expect([name, faults(exportProject(project, state).text)]).toEqual([name, []]);
  }
  fc.assert(
    fc.property(sayableConfigs, (settings) => expect(faults(exported(settings).text)).toEqual([])),
    { seed: 20261225, numRuns: 200 },
  );
});

test("90% of the Karpenter files that are plain YAML convert to manifests that pass check", () => {
  const all = filesOf("karpenter").map((file) => {
    const result = unlessRefused(() => importKarpenter(readKarpenter([file.path]).manifests));
    const isWritten = Object.keys(result?.files ?? {}).length > 0;
    const passes = isWritten && !hasErrors(checkPaths([folderWith(result?.files)], {}).findings);
    return { ...file, passes, lost: notesWithStatus(result?.fields ?? [], "unsupported") };
  });
  const plain = all.filter(
    ({ text }) => !text.includes("{{") && parseAllDocuments(text).every(({ errors }) => !errors.length),
  );
  const passed = plain.filter(({ passes }) => passes);
  print(
    `karpenter: ${all.length} files, ${plain.length} plain YAML`,
    `pass: ${passed.length}; with nothing unsupported: ${passed.filter(({ lost }) => !lost.length).length}`,
    `fail: ${plain
      .filter(({ passes }) => !passes)
      .map(({ name }) => name)
      .join(", ")}`,
    `unsupported: ${commonest(passed.map(({ lost }) => lost.map(({ path }) => path.replace(/^.*?\.spec\.|\[\d+\]/g, ""))))}`,
  );
  expect(passed.length / plain.length).toBeGreaterThanOrEqual(0.9);
});
