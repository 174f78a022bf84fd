import { uniqBy } from "es-toolkit/array/uniqBy";
import { isWaived } from "../../config/waivers";
import { formatKeyPath, valueAt } from "../../data/values";
import { passwordsIn } from "../../diagnostics/passwords";
import { configRule, type Rule } from "../rule";

const RULE_ID = "password-in-values";
const SECRET_REFERENCE_SYNTAX = "{secretsManager: NAME, jsonKey: KEY} or {ssm: NAME}";

export const chartValueRules: Rule[] = [
  configRule({
    id: RULE_ID,
    severity: "warning",
    about:
      "A password in a chart's values is in the repository and in Terraform's state. A waiver may name `Chart/NAME`.",
    reads: ["charts"],
    *check({ waivers }, { chartValues = [] }) {
      for (const { chart, value, locationOf } of chartValues) {
        if (isWaived(waivers, RULE_ID, { kind: "Chart", name: chart })) continue;
        for (const { path, text } of uniqBy(passwordsIn(value), (each) => formatKeyPath(each.path))) {
          const isWholeValue = String(valueAt(value, path)) === text;
          const description = `${formatKeyPath(path)} of chart ${chart} ${isWholeValue ? "looks like" : "seems to hold"} a password`;
          yield {
            path: ["charts", chart],
            location: locationOf(path),
            message: `${description}. Whoever can read this file or Terraform's state can read it.`,
            fix: `keep ${isWholeValue ? "it" : "the whole value"} in Secrets Manager or Parameter Store, and write ${SECRET_REFERENCE_SYNTAX} in its place.`,
          };
        }
      }
    },
  }),
];
