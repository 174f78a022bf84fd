import type { LabelledChange } from "../../src/commands/plan/label";
import { planMarkdown } from "../../src/commands/plan/markdown";
import { isDeployBlocked, mergePlans, planAsJson, shouldPlanFail } from "../../src/commands/plan/combined-plan";
import { planText } from "../../src/commands/plan/report";

const change = (name: string, more: Partial<LabelledChange> = {}): LabelledChange => ({
  stack: "kube",
  address: name,
  name,
  effect: "harmless",
  why: "updated in place",
  risks: [],
  fields: [{ path: ["data", name], before: "a", after: "b", risks: more.risks ?? [] }],
  ...more,
});
const plan = (...changes: LabelledChange[]) => ({ changes, warnings: [], stranded: [], inUse: [] });
const MIXED = plan(change("mild"), change("gone", { effect: "destroys" }), change("open", { risks: ["exposure"] }));

test("risky changes come first, and are never called harmless", () => {
  expect(planText(MIXED)).toMatch(
    /^exposure +open\n +data.open: a → b\ndestroys[^]*\nharmless[^]*3 changes: 1 exposure, 1 destroys, 1 harmless\.$/,
  );
  const [open, folded] = planMarkdown(MIXED).split("<details>");
  expect([open, folded]).toEqual([expect.stringMatching(/open[^]*gone/), expect.not.stringMatching(/open|gone/)]);
});

test("only the risks that CI names fail it", () => {
  const risky = plan(change("open", { risks: ["exposure"] }));
  expect([shouldPlanFail(risky, []), shouldPlanFail(risky, ["access"]), shouldPlanFail(risky, ["exposure"])]).toEqual([
    false,
    false,
    true,
  ]);
});

test("of a long text, the lines that differ are shown", () => {
  const lines = [...Array(500).keys()].map((index) => `line ${index}\n`);
  const fields = [{ path: ["script"], before: lines.join(""), after: lines.with(400, "rm -rf\n").join(""), risks: [] }];
  expect(planText(plan(change("script", { fields })))).toContain('script: "line 400\\n" → "rm -rf\\n"');
});

test.each([0, 3, 1000])("1,000 changes, %i of them risky, fit in a comment on GitHub", (risky) => {
  const fields = (index: number) => [
    { path: ["data"], before: "<@".repeat(999), after: `${"あ".repeat(999)}${index}`, risks: [] },
  ];
  const changes = [...Array(1000).keys()].map((index) =>
    change(`object-${index}`, { fields: fields(index), risks: index >= 1000 - risky ? ["access"] : [] }),
  );
  const text = planMarkdown({ ...plan(...changes), warnings: Array(500).fill("<".repeat(100)) });
  expect(Buffer.byteLength(text)).toBeLessThan(65_536);
  expect(text).toMatch(/1000 changes[^]*\d+ more changes \(\w+\) did not fit/);
  if (risky === 3) expect(text.split("<details>")[0]?.match(/\*\*access\*\*/g)).toHaveLength(3);
});

test("the upgrade of every cluster is kept when plans are merged", () => {
  const dev = { stack: "dev", version: "1.36", moves: [], obstacles: [], isStopped: false };
  const moves = [{ name: "Add-on coredns", before: "v1", after: "v2" }];
  const prod = { stack: "prod", version: "1.35", moves, obstacles: ["An insight fails."], isStopped: true };
  const merged = mergePlans([dev, prod].map((upgrade) => ({ ...plan(), upgrades: [upgrade] })));
  expect(planText(merged)).toMatch(
    /^Stack dev: .*1\.36[^]*Stack prod: Before the upgrade to 1\.35:\n {2}An insight fails\.[^]*coredns: v1 → v2/,
  );
  expect(planAsJson(merged)).toMatchObject({ upgrade: dev, upgrades: [dev, prod] });
  expect(isDeployBlocked(merged)).toBe(true);
});
