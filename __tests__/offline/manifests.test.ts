import { canonicalDuration } from "../../src/eks/kubernetes/duration";
import { canonicalQuantity } from "../../src/eks/kubernetes/quantity";
import { parseManifests } from "../../src/manifests/read";

const parse = (text: string, values = {}) => parseManifests(text, "m.yaml", values);
const HEAD = "apiVersion: example.com/v1\nkind: Widget\nmetadata:\n  name: a\n";
const data = (text: string, values = {}) => {
  const { value, findings } = parse(`${HEAD}data: ${text}\n`, values);
  expect(findings).toEqual([]);
  return value[0].object.data;
};

describe("placeholders", () => {
  test("keep their type as a whole value, and are text within text", () => {
    const values = { cpu: 8, zones: ["a", "c"], ENV: "prod" };
    expect(data('{a: ${cpu}, b: "${zones}", c: ${cpu}-${ENV}, "k/${ENV}": [${ENV}]}', values)).toEqual({
      a: 8,
      b: ["a", "c"],
      c: "8-prod",
      "k/prod": ["prod"],
    });
  });

  test("leave what belongs to shells and policies", () => {
    const text = "${HOME} $${name} ${aws:username} ${x:-y} $name";
    expect(data(`{a: '${text}'}`, { name: "filled" })).toEqual({ a: text });
  });

  test("are not read in comments", () => {
    expect(data("{} # ${nothing}")).toEqual({});
  });

  test("are not read in what a variable holds", () => {
    expect(data("{a: x${a}}", { a: "${b}", b: "no" })).toEqual({ a: "x${b}" });
  });

  test("an annotation turns them off", () => {
    const { value, findings } = parse(`${HEAD}  annotations: {ekstack/fill: "false"}\ndata: {a: "\${i} \${x}"}\n`, {
      x: 1,
    });
    expect([findings, value[0].object.data]).toEqual([[], { a: "${i} ${x}" }]);
  });

  test("an unknown one is an error at its line", () => {
    expect(
      parse(`${HEAD}data:\n  a: b\n  c: \${vpcid}\n  d: x\${list}\n`, { vpc_id: "v", list: [] }).findings,
    ).toMatchObject([
      { rule: "placeholder-unknown", line: 7, fix: "write ${vpc_id}." },
      { rule: "placeholder-not-text", line: 8 },
    ]);
  });
});

test("scalars are read as kubectl reads them", () => {
  expect(data("{mode: 0644, flag: yes, day: 2026-01-02, time: 12:30}")).toEqual({
    mode: 420,
    flag: true,
    day: "2026-01-02",
    time: "12:30",
  });
});

test("a List gives its items, each with its own lines", () => {
  const { value } = parse(
    "apiVersion: v1\nkind: List\nitems:\n  - {apiVersion: v1, kind: Namespace, metadata: {name: a}}\n  - {apiVersion: v1, kind: Service, metadata: {name: b}}\n",
  );
  expect(value.map((m) => [m.name, m.namespace, m.locationOf([]).line])).toEqual([
    ["a", undefined, 4],
    ["b", "default", 5],
  ]);
});

test("what is no object is an error, and the documents around it are still read", () => {
  const { value, findings } = parse(`replicas: 2\n---\n---\n${HEAD}---\n&a [*a]\n`);
  expect(value).toHaveLength(1);
  expect(findings.map(({ rule, line }) => `${rule} ${line}`).sort()).toEqual(["manifest-invalid 1", "yaml-syntax 9"]);
});

test.each([
  [1000, "1k"],
  ["1024Gi", "1Ti"],
  [0.5, "500m"],
  ["1.5Gi", "1536Mi"],
  [64, "64"],
  ["12e6", "12e6"],
  ["0Gi", "0"],
  ["8 GB", undefined],
])("the quantity %j is stored as %j", (given, stored) => expect(canonicalQuantity(given)).toBe(stored));

test.each([
  ["24h", "24h0m0s"],
  ["90m", "1h30m0s"],
  ["5m", "5m0s"],
  ["30s", "30s"],
  ["21d", undefined],
])("the duration %j is stored as %j", (given, stored) => expect(canonicalDuration(given)).toBe(stored));
