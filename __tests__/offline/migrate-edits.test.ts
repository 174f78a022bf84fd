import { chmodSync, lstatSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ConfigEdit } from "../../src/yaml/config-edit";
import { refuseUnexpectedChanges } from "../../src/commands/migrate/deploy";
import { removeAddons, removeGroups, turnOnAutoMode } from "../../src/commands/migrate/edits";
import { effectLabelOf } from "../../src/commands/plan/effects";
import { folderWith } from "../support/files";

const HEAD = "name: demo # ours\nregion: ap-northeast-1\nversion: 1.30\n";
const turnOn = turnOnAutoMode(["system", "general-purpose"]);
const IMPLIED = ["coredns", "kube-proxy", "vpc-cni"];
const lines = (indent: string) => IMPLIED.map((name) => `${indent}${name}: {}\n`).join("");

describe.each([
  ["LF", (text: string) => text],
  ["CRLF and a BOM", (text: string) => `\uFEFF${text.replaceAll("\n", "\r\n")}`],
])("with %s", (_, encoded) => {
  test.each([
    ["the switch alone changes", turnOn, "autoMode:   false  # not yet\n", "autoMode:   true  # not yet\n"],
    ["no built-in pools", turnOnAutoMode([]), "autoMode: false\n", "autoMode: { builtInPools: [] }\n"],
    ["pools that the user chose stay", turnOn, "autoMode: {builtInPools: []}\n", "autoMode: {builtInPools: []}\n"],
    [
      "a group goes with its script and its own comments",
      removeGroups(["a"]),
      "nodeGroups:\n  a:\n    userData: |\n      # one\n\n      b: 1\n    # size: 3\n  # the second\n  b:\n",
      "nodeGroups:\n  # the second\n  b:\n",
    ],
    [
      "the comment on the next key stays",
      removeGroups(["b"]),
      "nodeGroups:\n  a:\n  b:\n    size: 1\n\n# who pays\ntags: {a: b}\n",
      "nodeGroups:\n  a:\n\n# who pays\ntags: {a: b}\n",
    ],
    ["the first in braces", removeGroups(["a"]), "nodeGroups: { a: {}, b: {} }\n", "nodeGroups: { b: {} }\n"],
    ["the last in braces", removeGroups(["b"]), "nodeGroups: { a: {}, b: {} }\n", "nodeGroups: { a: {} }\n"],
    [
      "the last group leaves its implied add-ons listed, at the file's indent",
      removeGroups(["a"]),
      "\nnodeGroups:\n    a:\n        size: 1\n\nprotect: true\n",
      `\nprotect: true\naddons:\n${lines("    ")}`,
    ],
    [
      "…after those that are listed",
      removeGroups(["a"]),
      "addons:\n  metrics-server: # for top\nnodeGroups: {a: {}}\n",
      `addons:\n  metrics-server: # for top\n${lines("  ")}`,
    ],
    ["…or under a bare key", removeGroups(["a"]), "addons:\nnodeGroups:\n  a:\n", `addons:\n${lines("  ")}`],
    [
      "…but not those that are turned off",
      removeGroups(["a"]),
      "addons: {kube-proxy: false, coredns: {}}\nnodeGroups:\n  a:\n",
      "addons: {kube-proxy: false, coredns: {}, vpc-cni: {}}\n",
    ],
    [
      "other add-ons stay",
      removeAddons(IMPLIED),
      "addons:\n  coredns:\n    version: v1.1.1\n  aws-efs-csi-driver: {} # shared\n  kube-proxy: false\n",
      "addons:\n  aws-efs-csi-driver: {} # shared\n",
    ],
    ["a key with a comment stays", removeAddons(IMPLIED), "addons: # few\n  coredns: {}\n", "addons: # few\n"],
  ])("%s", (_, edit, before, after) => {
    expect(edit(encoded(HEAD + before))).toBe(encoded(HEAD + after));
    expect(edit(encoded(HEAD + after))).toBe(encoded(HEAD + after));
  });
});

test.each([0, 2])("JSON with an indent of %d stays JSON", (indent) => {
  const head = { name: "demo", region: "ap-northeast-1", version: "1.36" };
  const text = JSON.stringify({ ...head, nodeGroups: { a: {}, b: { size: 1 } }, autoMode: false }, null, indent);
  const edited = removeAddons(["coredns", "vpc-cni"])(removeGroups(["a", "b"])(turnOnAutoMode(["system"])(text)));
  expect(JSON.parse(edited)).toEqual({ ...head, autoMode: { builtInPools: ["system"] }, addons: { "kube-proxy": {} } });
});

test("an edit that would reach further through an alias is refused", () => {
  const text = `${HEAD}nodeGroups:\n  a: &small {size: 1}\n  b: *small\n`;
  expect(() => removeGroups(["a"])(text)).toThrow("without changing something else");
  expect(removeGroups(["b"])(text)).toBe(`${HEAD}nodeGroups:\n  a: &small {size: 1}\n`);
  expect(removeGroups(["a", "b"])(text)).toBe(`${HEAD}addons:\n${lines("  ")}`);
});

test("the file keeps its link and mode, and what someone else saved is never overwritten", () => {
  const before = `${HEAD}autoMode: false\n`;
  const dir = folderWith({ "real.yaml": before });
  const real = join(dir, "real.yaml");
  const link = join(dir, "eks.yaml");
  chmodSync(real, 0o600);
  symlinkSync(real, link);
  const edit = new ConfigEdit(link, turnOn);
  expect(edit.diff).toContain("-autoMode: false\n+autoMode: true");

  edit.write();
  expect(readFileSync(real, "utf8")).toBe(`${HEAD}autoMode: true\n`);
  expect([lstatSync(link).isSymbolicLink(), statSync(real).mode & 0o777]).toEqual([true, 0o600]);
  edit.undo();
  expect(readFileSync(real, "utf8")).toBe(before);

  writeFileSync(real, `${before}# mine\n`);
  expect(() => edit.write()).toThrow("was changed while this ran");
  edit.undo();
  expect(readFileSync(real, "utf8")).toBe(`${before}# mine\n`);
});

describe("a phase's plan", () => {
  const planOf = (type: string, ...actions: string[]) => {
    const change = { actions, before: {}, after: {} };
    const resource = { address: `${type}.this`, mode: "managed" as const, type, name: "this", change };
    const [effect = "harmless", why = ""] = effectLabelOf(resource) ?? [];
    return [{ stack: "cluster" as const, address: resource.address, name: type, effect, why, resource }];
  };

  test("never replaces the cluster", () => {
    const plan = planOf("aws_eks_cluster", "delete", "create");
    expect(() => refuseUnexpectedChanges(plan, { isExpectedChange: () => true })).toThrow("would replace the cluster");
  });

  test("destroys only what the phase is for", () => {
    const plan = planOf("aws_nat_gateway", "delete");
    expect(() => refuseUnexpectedChanges(plan, { isExpectedChange: () => false })).toThrow("destroys  aws_nat_gateway");
    expect(() => refuseUnexpectedChanges(plan, { isExpectedChange: () => true })).not.toThrow();
  });
});
