// Reads Helm's release Secrets, and runs Helm to change a release where Terraform's Helm provider cannot.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import execa from "execa";
import { createPrivateTempFolder } from "../data/folders";
import { Failure } from "../diagnostics/failure";
import { clusterToken } from "./aws/token";
import { apiEndpointOf, type Kubernetes } from "./kubernetes/kubernetes";
import { objectPathIn, type ApiObject } from "./kubernetes/objects";

export interface ReleaseId {
  name: string;
  namespace: string;
}

/** One revision of a Helm release, with the fields of its release Secret that ekstack reads. */
export interface ReleaseRevision {
  version: number;
  /** Such as `deployed`, `superseded`, `failed` or `pending-upgrade`. */
  status: string;
  /** The path of the Secret in which Helm keeps it. */
  path: string;
  manifest: string;
  /** The chart values that were supplied for this revision. */
  config: object;
  chart?: { metadata?: { version?: string } };
}

/**
 * Lists the revisions of a release, newest first. If `statuses` are given, it lists only revisions with one of them.
 */
export async function listReleaseRevisions(
  kube: Pick<Kubernetes, "list">,
  { name, namespace }: ReleaseId,
  ...statuses: string[]
): Promise<ReleaseRevision[]> {
  const selector = ["owner=helm", `name=${name}`, ...(statuses.length ? [`status in (${statuses.join()})`] : [])];
  const secrets = await kube.list<ApiObject & { data: { release: string } }>(
    `/api/v1/namespaces/${namespace}/secrets`,
    {
      labelSelector: selector.join(),
    },
  );
  return secrets
    .map((secret): ReleaseRevision => {
      // The archive is base64-encoded twice: once by Helm, and again as the data of a Secret.
      const archive = Buffer.from(Buffer.from(secret.data.release, "base64").toString(), "base64");
      const record = JSON.parse(gunzipSync(archive).toString()) as Partial<ReleaseRevision>;
      const { manifest = "", config = {}, chart, version = 0 } = record;
      const status = secret.metadata.labels?.status ?? "";
      return { version, status, path: objectPathIn("/api/v1/secrets", secret), manifest, config, chart };
    })
    .sort((a, b) => b.version - a.version);
}

/** Returns the release's newest revision with the status `deployed`. */
export async function findDeployedRevision(
  kube: Kubernetes,
  name: string,
  namespace: string,
): Promise<ReleaseRevision | undefined> {
  return (await listReleaseRevisions(kube, { name, namespace }, "deployed"))[0];
}

/** Makes an earlier revision the deployed one. It renders nothing, so generated passwords stay as they were. */
export function rollBackRelease(kube: Kubernetes, release: ReleaseId, revision: ReleaseRevision): Promise<void> {
  return runHelmOnCluster(kube, release, ["rollback", release.name, String(revision.version), "--no-hooks"]);
}

/** Uninstalls the release. Does nothing if it is already uninstalled. */
export async function uninstallRelease(kube: Kubernetes, release: ReleaseId): Promise<void> {
  if ((await listReleaseRevisions(kube, release)).length)
    await runHelmOnCluster(kube, release, ["uninstall", release.name, "--wait"]);
}

async function runHelmOnCluster(kube: Kubernetes, { name, namespace }: ReleaseId, args: string[]): Promise<void> {
  const { endpoint, certificateAuthority } = apiEndpointOf(kube.cluster);
  const folder = createPrivateTempFolder();
  const caFile = join(folder, "ca.pem");
  writeFileSync(caFile, Buffer.from(certificateAuthority, "base64"));
  const env = {
    // The user's kubeconfig may point at another cluster.
    KUBECONFIG: join(folder, "absent"),
    HELM_KUBECONTEXT: "",
    HELM_DRIVER: "secret",
    HELM_KUBEAPISERVER: endpoint,
    HELM_KUBECAFILE: caFile,
    HELM_KUBETOKEN: await clusterToken(kube.aws),
  };
  const result = await execa("helm", [...args, "--namespace", namespace], { env, reject: false });
  if ("code" in result && result.code === "ENOENT")
    throw new Failure(
      `Chart ${name} needs \`helm ${args[0]}\`, and helm is not on PATH.`,
      "install Helm. The lab has it.",
    );
  if (result.failed)
    throw new Failure(`helm ${args[0]} failed for chart ${name}.\n${result.stderr}`, "run the same command again.");
}
