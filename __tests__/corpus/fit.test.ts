import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseAllDocuments } from "yaml";
import { verdictJson, verdictText } from "../../src/fit/report";
import { manifestFiles } from "../../src/manifests/read";
import { fitPaths } from "../../src/project/fit-paths";
import { config } from "../support/builders";
import { folderWith, ROOT } from "../support/files";

const files = manifestFiles([join(process.env.EKSTACK_CORPUS ?? "", "corpus")]);
const WORKLOAD = /^(v1 Pod|apps\/v1 (Deployment|StatefulSet|DaemonSet)|batch\/v1 (Job|CronJob))$/;

/** Counted without the product's reader, so that a workload that it drops is missed. */
function workloadsIn(file: string) {
  const documents = parseAllDocuments(readFileSync(file, "utf8"), { logLevel: "silent" });
  return documents.filter((each) => WORKLOAD.test(`${String(each.get("apiVersion"))} ${String(each.get("kind"))}`))
    .length;
}

const written = (settings: object) => join(folderWith({ "eks.yaml": config(settings) }), "eks.yaml");

test.each([
  ["the built-in pools", written({})],
  ["the project's own eks.yaml", join(ROOT, "eks.yaml")],
  ["a node group", written({ autoMode: false, nodeGroups: { web: { instanceTypes: ["m5.2xlarge"], size: 10 } } })],
])("under %s, each complete workload gets a verdict, and at most a tenth are unknown", (name, file) => {
  const counts = { fits: 0, pending: 0, unknown: 0, incomplete: 0, "unrendered files": 0 };
  for (const path of files) {
    const { workloads, findings } = fitPaths([path], { config: file });
    if (findings.some(({ rule }) => rule === "template-unrendered")) counts["unrendered files"]++;
    else expect([path, workloads.length]).toEqual([path, workloadsIn(path)]);
    for (const each of workloads) {
      expect(verdictText(each) + JSON.stringify(verdictJson(each))).not.toMatch(/undefined|NaN|Infinity|\[object/);
      expect(each.reasons.length === 0).toBe(each.verdict === "fits");
      counts[each.reasons[0]?.why.startsWith("it is incomplete") ? "incomplete" : each.verdict]++;
    }
  }
  process.stderr.write(`${files.length} files under ${name}: ${JSON.stringify(counts)}\n`);
  expect(counts.fits).toBeGreaterThan(0);
  expect(counts.unknown).toBeLessThanOrEqual((counts.fits + counts.pending + counts.unknown) / 10);
});

test("all the files at once, with every pool among them, meet no error of ours", () => {
  const { workloads } = fitPaths(files, { config: written({}) });
  expect(workloads.length).toBeGreaterThan(50);
  expect(workloads.map(verdictText).join()).not.toMatch(/undefined|NaN|Infinity|\[object/);
});
