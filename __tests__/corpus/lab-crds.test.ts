// The lab's CRDs against the published schemas, each served by a real kube-apiserver.
import { stringify } from "yaml";
import { buildCrd, AUTO_MODE_KINDS } from "../../lab/kube/crds/definitions";
import { mutations } from "./judge/mutations";
import { type Judge, startJudge } from "./judge/server";
import { VALID } from "./judge/valid";

const OURS = ["NodeClass", "NodePool", "IngressClassParams"];
const CASES = [
  ...VALID.map((object) => ({ kind: object.kind, title: object.kind, object })),
  ...mutations(3000, Number(process.env.SEED ?? 1)),
].filter(({ kind }) => OURS.includes(kind));

/** Why the two may differ. The published schemas are older than the user guide. */
const EXPLAINED = {
  "newer than the schema": /^only the schema .*(instance-(tenancy|numa-nodes)|"Balanced"|spec\.targetType)/,
  "a gap in the schema's pattern that the guide has not": /^only the schema .*size = "[1-4][89]Ti"/,
  "stored, but it cannot work":
    /^only the lab refuses NodePool.* (spec (removed|= null)|\S+consolidateAfter = "\d+[hms])/,
};

let published: Judge;
let lab: Judge;
beforeAll(async () => {
  published = await startJudge();
  lab = await startJudge(AUTO_MODE_KINDS.map(buildCrd));
});
afterAll(() => Promise.all([published?.stop(), lab?.stop()]));

test("the lab gives the verdict of the published schemas, or the difference has a reason", async () => {
  const differences = [];
  let refused = 0;
  for (const { kind, title, object } of CASES) {
    const text = stringify(object, { version: "1.1", aliasDuplicateObjects: false });
    const [theirs, ours] = await Promise.all([published, lab].map((judge) => judge.objections(kind, text)));
    if (theirs.length) refused++;
    if (theirs.length > 0 !== ours.length > 0) {
      differences.push(`only ${ours.length ? "the lab" : "the schema"} refuses ${title}: ${[...theirs, ...ours][0]}`);
    }
  }
  process.stdout.write(
    `${CASES.length} objects, of which the published schemas refuse ${refused}. ${differences.length} differ.\n`,
  );
  const reasons = Object.values(EXPLAINED);
  expect(differences.filter((each) => !reasons.some((reason) => reason.test(each)))).toEqual([]);
  expect(Math.min(refused, CASES.length - refused)).toBeGreaterThan(500);
});
