import { isDeepStrictEqual } from "node:util";
import { valueAt } from "../../../data/values";
import {
  CHART_PREFIX,
  CHART_RESOURCE_TYPE,
  SECRET_PREFIX,
  SECRET_RESOURCE_TYPE,
} from "../../../eks/terraform-addresses";
import { SECRET_SOURCES_ANNOTATION } from "../../../eks/secrets";
import { SENSITIVE } from "../fields";
import { attributeAt, type ResourceDescriptor } from "./descriptor";

const parseIfJson = (text: unknown): unknown =>
  typeof text === "string" && text.startsWith("{") ? JSON.parse(text) : text;

export const releaseValuesOf = (attributes: unknown): unknown => parseIfJson(attributeAt(attributes, "values.0"));

/**
 * Whether this attribute changes while the chart and its values stay the same. Otherwise its change is only a side
 * effect of that edit.
 */
function isOnlyChangedAttribute(attribute: string, [before, after]: [unknown, unknown]): boolean {
  const isUnchanged = (key: string): boolean => isDeepStrictEqual(attributeAt(before, key), attributeAt(after, key));
  return (
    Boolean(before && after) && !isUnchanged(attribute) && ["chart", "version", "values", "timeout"].every(isUnchanged)
  );
}

export const CHART_AND_SECRET_DESCRIPTORS: Record<string, ResourceDescriptor> = {
  [CHART_RESOURCE_TYPE]: {
    owner({ name, change }) {
      const release = String(attributeAt(change.before ?? change.after, "name"));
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
      { key: ".values", from: "values", read: (_, attributes) => releaseValuesOf(attributes) },
      {
        key: ".values",
        from: "set_wo_revision",
        readBoth: (_, beforeAndAfter) =>
          isOnlyChangedAttribute("set_wo_revision", beforeAndAfter)
            ? [SENSITIVE, "(sensitive: sent again)"]
            : [null, null],
      },
      {
        key: ".values",
        from: "reset_values",
        readBoth: (_, beforeAndAfter) =>
          isOnlyChangedAttribute("reset_values", beforeAndAfter)
            ? ["(those of an earlier revision)", null]
            : [null, null],
      },
      { key: ".timeoutSeconds", from: "timeout", read: (seconds) => (seconds === 300 ? undefined : seconds) },
      { from: "status", readBoth: (_, [before, after]) => (before && after ? [before, after] : [null, null]) },
    ],
  },

  [SECRET_RESOURCE_TYPE]: {
    owner({ name, change }) {
      const metadata = [attributeAt(change.before ?? change.after, "metadata")].flat()[0];
      const key = ["namespace", "name"].map((part) => String(attributeAt(metadata, part))).join("/");
      return name.startsWith(SECRET_PREFIX) ? { name: `Secret "${key}"`, section: ["secrets", key] } : undefined;
    },
    computed: "metadata.0.resource_version metadata.0.generation data",
    settings: [
      {
        key: ".data",
        from: "metadata.0.annotations",
        read: (annotations) => parseIfJson(valueAt(annotations, [SECRET_SOURCES_ANNOTATION])),
      },
      {
        key: ".data",
        from: "data_wo_revision",
        readBoth: (_, [before, after]) =>
          before && after && before !== after ? [SENSITIVE, "(sensitive: a new version)"] : [null, null],
      },
      { key: ".type", from: "type" },
      { key: ".labels", from: "metadata.0.labels" },
    ],
  },
};
