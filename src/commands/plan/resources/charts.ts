import { isDeepStrictEqual } from "node:util";
import { valueAt } from "../../../data/values";
import { CHART_PREFIX, CHART_TYPE, SECRET_PREFIX, SECRET_TYPE } from "../../../eks/addresses";
import { SOURCES_ANNOTATION } from "../../../eks/secrets";
import { SENSITIVE } from "../fields";
import { at, type ResourceType } from "./setting";

const parsed = (text: unknown): unknown => (typeof text === "string" && text.startsWith("{") ? JSON.parse(text) : text);

export const releaseValuesOf = (side: unknown): unknown => parsed(at(side, "values.0"));

/**
 * Whether this attribute changes while the chart and its values stay the same. Otherwise its change is only a side
 * effect of that edit.
 */
function onlyChanges(attribute: string, [before, after]: [unknown, unknown]): boolean {
  const stays = (key: string): boolean => isDeepStrictEqual(at(before, key), at(after, key));
  return Boolean(before && after) && !stays(attribute) && ["chart", "version", "values", "timeout"].every(stays);
}

export const CHARTS_AND_SECRETS: Record<string, ResourceType> = {
  [CHART_TYPE]: {
    owner({ name, change }) {
      const release = String(at(change.before ?? change.after, "name"));
      return name.startsWith(CHART_PREFIX) ? { name: `Chart ${release}`, section: ["charts", release] } : undefined;
    },
    computed: "name metadata manifest resources set_wo render_subchart_notes",
    settings: [
      // The name of a local chart's copy is derived from its contents.
      {
        key: ".chart",
        from: "chart",
        read: (chart: string) =>
          chart
            .replace(/^\.\/charts\/downloaded\/\w+\/(.*)\.tgz$/, "$1")
            .replace(/^\.\/charts\/.*-(\w+)(\.tgz)?$/, "local files $1"),
      },
      { key: ".repository", from: "repository" },
      { key: ".version", from: "version" },
      { key: ".namespace", from: "namespace" },
      { key: ".values", from: "values", read: (_, side) => releaseValuesOf(side) },
      {
        key: ".values",
        from: "set_wo_revision",
        both: (_, sides) =>
          onlyChanges("set_wo_revision", sides) ? [SENSITIVE, "(sensitive: sent again)"] : [null, null],
      },
      {
        key: ".values",
        from: "reset_values",
        both: (_, sides) =>
          onlyChanges("reset_values", sides) ? ["(those of an earlier revision)", null] : [null, null],
      },
      { key: ".timeoutSeconds", from: "timeout", read: (seconds) => (seconds === 300 ? undefined : seconds) },
      { from: "status", both: (_, [before, after]) => (before && after ? [before, after] : [null, null]) },
    ],
  },

  [SECRET_TYPE]: {
    owner({ name, change }) {
      const metadata = [at(change.before ?? change.after, "metadata")].flat()[0];
      const key = ["namespace", "name"].map((part) => String(at(metadata, part))).join("/");
      return name.startsWith(SECRET_PREFIX) ? { name: `Secret "${key}"`, section: ["secrets", key] } : undefined;
    },
    computed: "metadata.0.resource_version metadata.0.generation data",
    settings: [
      { key: ".data", from: "metadata.0.annotations", read: (all) => parsed(valueAt(all, [SOURCES_ANNOTATION])) },
      {
        key: ".data",
        from: "data_wo_revision",
        both: (_, [before, after]) =>
          before && after && before !== after ? [SENSITIVE, "(sensitive: a new version)"] : [null, null],
      },
      { key: ".type", from: "type" },
      { key: ".labels", from: "metadata.0.labels" },
    ],
  },
};
