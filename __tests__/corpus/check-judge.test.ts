// check against an outside judge: a real kube-apiserver that serves the published schemas.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { runRules } from "../../src/check/check";
import { parseManifests } from "../../src/manifests/read";
import { TODAY } from "../support/findings";
import { mutations } from "./judge/mutations";
import { whyAccepted, whyRefused } from "./judge/reasons";
import { type Judge, KINDS, SHARED, startJudge } from "./judge/server";
import { VALID } from "./judge/valid";

let judge: Judge;
beforeAll(async () => {
  judge = await startJudge();
});
afterAll(() => judge?.stop());

interface Case {
  kind: string;
  title: string;
  text: string;
}

const yaml = (object: object) => stringify(object, { version: "1.1", aliasDuplicateObjects: false });

const SEED = Number(process.env.SEED ?? 1);
// Drawn before the server starts: on a busy machine this blocks for longer than the server keeps an idle connection.
const MUTATED = mutations(3000, SEED).map(({ kind, title, object }) => ({ kind, title, text: yaml(object) }));

async function compare({ kind, title, text }: Case) {
  const read = parseManifests(text, "case.yaml", {}, true);
  const findings = [...read.findings, ...runRules(undefined, read.value, TODAY)];
  // With no object read, the command exits with 2, which is a refusal too.
  const errors = findings.filter(({ severity }) => severity === "error" || read.value.length === 0);
  const objections = await judge.objections(kind, text);
  if (errors.length > 0 === objections.length > 0)
    return { title, outcome: errors.length ? "both refuse" : "both accept" };

  const reasons = errors.length ? errors.map(whyRefused) : objections.map((each) => whyAccepted(each, text, findings));
  const reason = reasons.includes(undefined) ? "UNEXPLAINED" : [...new Set(reasons)].sort().join("; ");
  const said = [...errors.map(({ message }) => message), ...objections].join(" | ").replaceAll("\n", " ");
  return {
    title,
    outcome: `only ${errors.length ? "check" : "the server"} refuses (${reason})`,
    said: said.slice(0, 240),
  };
}

/** Prints the counts and every disagreement, and returns the results. */
async function compareAll(heading: string, cases: Case[]) {
  const results = [];
  for (const each of cases) results.push(await compare(each));
  const lines = [`${heading}: ${cases.length}`];
  for (const outcome of [...new Set(results.map((each) => each.outcome))].sort()) {
    const group = results.filter((each) => each.outcome === outcome);
    lines.push(
      `  ${group.length} ${outcome}`,
      ...group.flatMap(({ title, said }) => (said ? `      ${title}: ${said}` : [])),
    );
  }
  process.stdout.write(`${lines.join("\n")}\n\n`);
  return results;
}

const unexplained = (results: { outcome: string }[]) =>
  results.filter(({ outcome }) => outcome.includes("UNEXPLAINED"));

test("both accept the objects that are mutated", async () => {
  for (const valid of VALID) {
    expect(await compare({ kind: valid.kind, title: valid.kind, text: yaml(valid) })).toMatchObject({
      outcome: "both accept",
    });
  }
});

test("check agrees with the API server on the public Auto Mode files", async () => {
  const folder = join(SHARED, "corpus/automode");
  const cases = readdirSync(folder).flatMap((file) =>
    readFileSync(join(folder, file), "utf8")
      // Both get the same text, with a plausible value for each of the authors' variables.
      .replace(/\$\{(\w+)\}/g, (_, name: string) => (name.includes("security_group") ? "sg-1" : "value"))
      .split(/^---.*$/m)
      .flatMap((text, index) => {
        const [, kind = ""] = /^kind: *"?(\w+)/m.exec(text) ?? [];
        return kind in KINDS ? { kind, title: `${file}#${index}`, text } : [];
      }),
  );
  expect(cases.length).toBeGreaterThan(50);
  expect(unexplained(await compareAll("Objects in corpus/automode", cases))).toEqual([]);
});

test("check agrees with the API server on seeded mutations", async () => {
  const results = await compareAll(`Mutations with seed ${SEED}`, MUTATED);
  expect(unexplained(results)).toEqual([]);
  for (const outcome of ["both accept", "both refuse"]) {
    expect(results.filter((each) => each.outcome === outcome).length).toBeGreaterThan(500);
  }
});
