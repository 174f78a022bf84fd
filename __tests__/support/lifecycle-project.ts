// The charts of full/chart-lifecycle.test.ts, and a config that released code can deploy.
import { config, object, widgetCrd } from "./builders";
import type { Files } from "./files";

/** A chart without pods. It keeps its values in a Secret, beside a password that every upgrade generates anew. */
export function settingsChart(name: string, version: string, more: Files = {}): Files {
  const secret = [
    "apiVersion: v1",
    "kind: Secret",
    "metadata: {name: {{ .Release.Name }} }",
    "data:",
    "  values: {{ toJson .Values | b64enc }}",
    "  generated: {{ randAlphaNum 16 | b64enc }}",
  ];
  // A careless chart puts a password where a plan would show it.
  const auth = [
    "apiVersion: v1",
    "kind: ConfigMap",
    "metadata: {name: {{ .Release.Name }} }",
    "data: {auth: {{ toJson .Values.auth | quote }} }",
  ];
  // The API server refuses such a port, so the upgrade fails once it has begun.
  const service = object("v1", "Service", name, { spec: { ports: [{ port: 99999 }] } });
  return {
    "Chart.yaml": { apiVersion: "v2", name, version },
    "values.yaml": { size: 1 },
    "templates/secret.yaml": secret.join("\n"),
    "templates/auth.yaml": auth.join("\n"),
    "templates/service.yaml": `{{ if .Values.broken }}\n${JSON.stringify(service, null, 1)}\n{{ end }}`,
    ...more,
  };
}

export function inFolder(folder: string, files: Files): Files {
  return Object.fromEntries(Object.entries(files).map(([path, content]) => [`${folder}/${path}`, content]));
}

export const IGNORED_TEXT = "5521-zq-ignored";

export const LOCAL_CHART = inFolder(
  "charts/site",
  settingsChart("site", "0.1.0", {
    ".helmignore": ".env\n",
    ".env": `TOKEN=${IGNORED_TEXT}\n`,
    "crds/widget.yaml": widgetCrd(),
  }),
);

export function firstConfig(repository: string) {
  return config({
    charts: {
      site: { chart: "charts/site" },
      web: { chart: "web", repository, version: "1.0.0", values: { size: 2 } },
    },
  });
}
