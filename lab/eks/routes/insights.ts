import { randomUUID } from "node:crypto";
import type { Insight, ListInsightsRequest } from "@aws-sdk/client-eks";
import { Router } from "express";
import * as z from "zod";
import { minorVersionOf } from "../../../src/eks/versions";
import { invalidParameter, notFound } from "../errors";
import type { EksService } from "../service";
import { bodyOf, clusterOf } from "./request";

const insightRequestSchema = z.strictObject({
  cluster: z.string(),
  region: z.string().optional(),
  name: z.string(),
  status: z.enum(["PASSING", "WARNING", "ERROR", "UNKNOWN"]).default("ERROR"),
  reason: z.string().optional(),
  recommendation: z.string().optional(),
  kubernetesVersion: z.string().optional(),
});

/** Adds an insight to a cluster, replacing any of the same name. The lab generates no insights by itself. */
export function addInsight(eks: EksService, body: unknown): Insight {
  const parsed = insightRequestSchema.safeParse(body);
  if (!parsed.success) throw invalidParameter(z.prettifyError(parsed.error));
  const { cluster: clusterName, region, name, status, reason, recommendation, kubernetesVersion } = parsed.data;
  const cluster = [...eks.clusters].find(
    (each) => each.name === clusterName && each.region === (region ?? each.region),
  );
  if (!cluster) throw notFound(`No cluster found for name: ${clusterName}.`);
  const insight: Insight = {
    id: randomUUID(),
    name,
    description: name,
    category: "UPGRADE_READINESS",
    kubernetesVersion: kubernetesVersion ?? `1.${minorVersionOf(cluster.description.version ?? "") + 1}`,
    insightStatus: { status, reason },
    recommendation,
    resources: [],
    lastRefreshTime: eks.clock.now(),
    lastTransitionTime: eks.clock.now(),
  };
  cluster.insights.set(name, insight);
  return insight;
}

export function insightRoutes(eks: EksService): Router {
  const router = Router();

  router.post("/clusters/:name/insights", (request, response) => {
    const { categories, kubernetesVersions, statuses } = bodyOf<ListInsightsRequest>(request).filter ?? {};
    const matchesFilter = (value?: string, allowedValues: string[] = []): boolean =>
      !allowedValues.length || allowedValues.includes(value ?? "");
    const insights = [...clusterOf(eks, request).insights.values()]
      .filter(
        (each) => matchesFilter(each.category, categories) && matchesFilter(each.kubernetesVersion, kubernetesVersions),
      )
      .filter((each) => matchesFilter(each.insightStatus?.status, statuses))
      .map((each) => ({ ...each, recommendation: undefined, resources: undefined }));
    response.json({ insights });
  });

  router.get("/clusters/:name/insights/:id", (request, response) => {
    const insight = [...clusterOf(eks, request).insights.values()].find(({ id }) => id === request.params.id);
    if (!insight) throw notFound(`No insight found for ID: ${request.params.id}.`);
    response.json({ insight });
  });

  return router;
}
