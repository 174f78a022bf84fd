import type {
  V1SubjectAccessReview,
  V1SubjectAccessReviewSpec,
  V1SubjectAccessReviewStatus,
  V1TokenReview,
  V1TokenReviewStatus,
} from "@kubernetes/client-node";
import { Router } from "express";
import type { CallerIdentity } from "../aws/facts";
import type { AccessEntryRecord } from "../eks/access-entries";
import type { LabCluster } from "../eks/cluster";
import { notFound } from "../eks/errors";
import type { EksService } from "../eks/service";
import { accessPoliciesPermit } from "./access-policies";
import { parseEksToken, TOKEN_LIFETIME_MS } from "./token";

function kubernetesUserOf(
  { entry }: AccessEntryRecord,
  { sessionName = "" }: CallerIdentity,
): { username: string; groups: string[] } {
  const username = (entry.username ?? "")
    .replaceAll("{{SessionNameRaw}}", sessionName)
    .replaceAll("{{SessionName}}", sessionName.replaceAll("@", "-"));
  return { username, groups: entry.kubernetesGroups ?? [] };
}

async function authenticate(eks: EksService, cluster: LabCluster, bearerToken: string): Promise<V1TokenReviewStatus> {
  const token = parseEksToken(bearerToken);
  if (!token || eks.clock.ageOf(token.signedAt) > TOKEN_LIFETIME_MS) return { authenticated: false };
  const caller = await cluster.account.callerIdentity(token.accessKeyId);
  const record = cluster.entries.findPropagated(caller);
  if (!record) return { authenticated: false };
  const extra = { arn: [caller.arn], principalId: [caller.id], sessionName: [caller.sessionName ?? ""] };
  return { authenticated: true, user: { ...kubernetesUserOf(record, caller), uid: caller.id, extra } };
}

/** Allows what the caller's access policies allow, and leaves the rest to RBAC. */
function authorize(cluster: LabCluster, review: V1SubjectAccessReviewSpec): V1SubjectAccessReviewStatus {
  const [arn, id, sessionName] = ["arn", "principalId", "sessionName"].map((key) => review.extra?.[key]?.[0]);
  if (!arn || !id || !cluster.controlPlane) return { allowed: false };

  // The API server caches a valid token for ten seconds, and no flag changes that. So check the access entry again.
  const deny = (reason: string): V1SubjectAccessReviewStatus => ({ allowed: false, denied: true, reason });
  const caller = { arn, id, sessionName };
  const record = cluster.entries.findPropagated(caller);
  if (!record) return deny("the access entry has been deleted");
  const { username, groups } = kubernetesUserOf(record, caller);
  const isOutdatedGroup = (group: string): boolean => group !== "system:authenticated" && !groups.includes(group);
  if (review.user !== username || review.groups?.some(isOutdatedGroup)) return deny("the access entry has changed");

  return { allowed: accessPoliciesPermit([...record.policies.values()], cluster.controlPlane.policyRules, review) };
}

/** The authentication and authorization webhooks that each cluster's API server calls. */
export function webhookRoutes(eks: EksService): Router {
  const router = Router();

  function clusterWithId(id: string): LabCluster {
    const matchingCluster = [...eks.clusters].find((cluster) => cluster.id === id);
    if (!matchingCluster) throw notFound(`No cluster found for id: ${id}.`);
    return matchingCluster;
  }

  router.post("/clusters/:id/authenticate", async (request, response) => {
    const { apiVersion, kind, spec } = request.body as V1TokenReview;
    response.json({
      apiVersion,
      kind,
      status: await authenticate(eks, clusterWithId(request.params.id), spec.token ?? ""),
    });
  });

  router.post("/clusters/:id/authorize", (request, response) => {
    const { apiVersion, kind, spec } = request.body as V1SubjectAccessReview;
    response.json({ apiVersion, kind, status: authorize(clusterWithId(request.params.id), spec) });
  });

  return router;
}
