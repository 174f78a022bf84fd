import type { Config } from "../../../config/resolve";
import { Failure } from "../../../diagnostics/failure";
import { type Finding, formatFinding } from "../../../diagnostics/finding";
import type { Manifest } from "../../../manifests/manifest";
import { manifestFiles, readManifests } from "../../../manifests/read";

export interface KarpenterFiles {
  manifests: Manifest[];
  inputs: string[];
  /** Findings about the documents that could not be read. */
  findings: Finding[];
}

export function readKarpenter(paths: readonly string[]): KarpenterFiles {
  const { value: manifests, findings: allFindings } = readManifests(paths, {}, true);
  // Placeholders are converted as plain text. Running `check` on the result reports those that need a value.
  const findings = allFindings.filter(({ rule }) => !rule.startsWith("placeholder-"));
  if (manifests.some(({ group }) => group.startsWith("karpenter."))) {
    return { manifests, findings, inputs: manifestFiles(paths) };
  }
  const message = `There is nothing to convert: ${paths.join(", ")} holds no NodePool or EC2NodeClass that can be read.`;
  const fix = "name Karpenter's manifests, or pipe in `kubectl get nodepools,ec2nodeclasses -o yaml` and name -.";
  throw new Failure([...findings.map(formatFinding), message].join("\n\n"), fix);
}

/** Returns the `Kind/name` of each NodePool and Auto Mode NodeClass in the config's live cluster. */
export async function listLivePoolAndClassNames(config: Config): Promise<string[]> {
  const { Kubernetes } = await import("../../../clients/kubernetes/kubernetes");
  const kubernetes = await Kubernetes.connectTo(config);
  const listNames = async (kind: string, path: string): Promise<string[]> =>
    (await kubernetes.list<{ metadata: { name: string } }>(path)).map(({ metadata }) => `${kind}/${metadata.name}`);
  return [
    ...(await listNames("NodePool", "/apis/karpenter.sh/v1/nodepools")),
    ...(await listNames("NodeClass", "/apis/eks.amazonaws.com/v1/nodeclasses")),
  ];
}
