import { runRules } from "../../src/check/check";
import { readConfig } from "../../src/config/read";
import { valueAt } from "../../src/data/values";
import { parseManifests } from "../../src/manifests/read";
import { offlinePlaceholderValues } from "../../src/project/project";
import { documentFromValue } from "../../src/yaml/parse";
import { pathsIn } from "../corpus/judge/mutations";
import { VALID } from "../corpus/judge/valid";
import { config } from "../support/builders";
import { TODAY } from "../support/findings";

const ODD = [
  null,
  7,
  "",
  "constructor",
  "${nothing}",
  [null],
  [[]],
  { toString: 1, valueOf: 1 },
  JSON.parse('{"__proto__": 1}'),
];
const source = readConfig(
  documentFromValue(config({ network: { zones: ["ap-northeast-1a", "ap-northeast-1c"] } }), "eks.yaml"),
).value;

test.each(VALID)("no value anywhere in $kind $metadata.name breaks a rule or garbles its words", (valid) => {
  for (const path of pathsIn(valid)) {
    for (const odd of ODD) {
      const object = JSON.parse(JSON.stringify(valid));
      Object.assign(valueAt(object, path.slice(0, -1)) as object, { [path[path.length - 1]]: odd });
      const { value, findings } = parseManifests(
        JSON.stringify(object),
        "m.json",
        offlinePlaceholderValues(source?.config, {}),
      );
      const words = [...findings, ...runRules(source, value, TODAY)].map(({ message, fix }) => message + fix);
      expect(words.filter((each) => /undefined|\[object |NaN|function/.test(each))).toEqual([]);
    }
  }
});
