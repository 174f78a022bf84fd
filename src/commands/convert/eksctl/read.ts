import { configSchema } from "../../../config/schema";
import { isRecord, valueAt } from "../../../data/values";
import { Failure } from "../../../diagnostics/failure";
import { formatFinding } from "../../../diagnostics/finding";
import { minorVersionOf, NEWEST_VERSION, EKS_VERSIONS } from "../../../eks/versions";
import { parseYaml, type ParsedDocument } from "../../../yaml/parse";
import { hidePlaceholderBraces, restorePlaceholderBraces } from "../../../yaml/placeholders";
import { InputValue } from "../input-value";

export interface EksctlFile {
  chosen: ParsedDocument;
  /** The other YAML documents of the file, by their 1-based position. */
  otherDocuments: Map<number, ParsedDocument>;
}

/** Parses an eksctl file and picks its ClusterConfig. If there are several, `document` must select one. */
export function parseEksctl(text: string, file: string, document?: number): EksctlFile {
  // eksctl reads YAML as kubectl does. A placeholder such as `${ZONE}` in a flow sequence is hidden from the parser, so
  // that it is reported as a value and not as a syntax error.
  const { value, findings } = parseYaml(hidePlaceholderBraces(text), file, "kubernetes");
  if (findings.length && /^[^#\n]*\{\{/m.test(text)) {
    throw new Failure(`${file} is a template: {{ … }} has not been filled in.`, "render it, and import the result.");
  }
  if (findings.length) throw new Failure(findings.map(formatFinding).join("\n\n"));
  const documents = value.map((each) =>
    isRecord(each.value) ? { ...each, value: restorePlaceholderBraces(each.value) } : each,
  );
  const documentsByNumber = new Map(documents.map((each, index) => [index + 1, each]));
  const clusterConfigs = [...documentsByNumber].filter(([, each]) => valueAt(each.value, ["kind"]) === "ClusterConfig");
  const documentLabels = clusterConfigs.map(
    ([n, each]) => `${n} (${InputValue.of(each).at("metadata", "name").text() ?? "no name"})`,
  );
  const [selectedEntry] = clusterConfigs.filter(([number]) => number === (document ?? number));
  if (clusterConfigs.length === 0) {
    throw new Failure(`${file} holds no eksctl config.`, "name a file that has `kind: ClusterConfig`.");
  }
  if (!selectedEntry || (clusterConfigs.length > 1 && !document)) {
    throw new Failure(
      `${file} holds a ClusterConfig in document${documentLabels.length > 1 ? "s" : ""} ${documentLabels.join(", ")}. An eks.yaml describes one cluster.`,
      "choose with --document NUMBER, and give each cluster its own --out.",
    );
  }
  documentsByNumber.delete(selectedEntry[0]);
  return { chosen: selectedEntry[1], otherDocuments: documentsByNumber };
}

export interface ClusterMetadata {
  name?: string;
  region?: string;
  version?: string;
}

export const METADATA_FLAGS = { name: "--name", region: "--region", version: "--kubernetes-version" } as const;

/** A missing or invalid name, region or version that the user has to supply. */
export interface MetadataProblem {
  key: keyof ClusterMetadata;
  problem: string;
  expected: string;
}

/**
 * Returns the values that neither the file nor `overrides` supplies validly. A version in `overrides` is accepted even
 * if its support has ended.
 */
export function findMetadataProblems(
  { chosen: clusterConfig }: EksctlFile,
  overrides: ClusterMetadata & { existingCluster?: boolean },
  today: string,
): MetadataProblem[] {
  const keys = (["name", "region", "version"] as const).filter(
    (key) => key !== "version" || !overrides.existingCluster,
  );
  return keys.flatMap((key) => {
    const value = overrides[key] ?? InputValue.of(clusterConfig).at("metadata", key).text();
    const valueSource = overrides[key] === undefined ? `metadata.${key}` : METADATA_FLAGS[key];
    const expected = configSchema.shape[key].safeParse(null).error?.issues[0]?.message ?? "";
    if (value === undefined) return { key, expected, problem: `The file has no ${valueSource}.` };
    if (!configSchema.shape[key].safeParse(value).success) {
      return { key, expected, problem: `${valueSource} is ${JSON.stringify(value)}.` };
    }
    if (key !== "version" || overrides.version || minorVersionOf(value) > minorVersionOf(NEWEST_VERSION)) return [];
    const isOffered = today < (EKS_VERSIONS[value]?.extendedEnds ?? "");
    return isOffered ? [] : { key, expected, problem: `${valueSource} is ${value}, which EKS no longer offers.` };
  });
}

export function metadataFailure(problems: MetadataProblem[]): Failure {
  const flags = problems.map(({ key, expected }) => `${METADATA_FLAGS[key]} with ${expected}`).join("; ");
  const hasVersionProblem = problems.some(({ key }) => key === "version");
  const existingClusterHint = hasVersionProblem
    ? " If the file only adds groups to a running cluster, pass --existing-cluster."
    : "";
  return new Failure(problems.map(({ problem }) => problem).join("\n"), `pass ${flags}.${existingClusterHint}`);
}
