import { Router } from "express";
import type { LabConditions } from "./conditions";
import { invalidParameter } from "./eks/errors";
import { addInsight } from "./eks/routes/insights";
import type { EksService } from "./eks/service";
import { DEFAULT_REGION } from "./host/environment";
import type { ClusterSummary } from "./host/lifecycle";

/** The lab's own control endpoints, which the `ekstack lab` commands and the tests call. */
export function controlRoutes(eks: EksService, conditions: LabConditions): Router {
  const router = Router();
  router.get("/clusters", (_, response) => {
    const summaries = [...eks.clusters].map(
      ({ name, region, description: { status = "", endpoint } }): ClusterSummary => ({
        name,
        region,
        status,
        endpoint,
      }),
    );
    response.json(summaries);
  });
  router.post("/clock", async (request, response) => {
    const { seconds } = (request.body ?? {}) as { seconds?: unknown };
    if (typeof seconds !== "number" || Math.abs(seconds) > 1e10) {
      throw invalidParameter("seconds must be a number, of at most 10 digits.");
    }
    await eks.clock.advance(seconds);
    response.json({ now: eks.clock.now() });
  });
  router.post("/conditions", (request, response) => {
    response.json(Object.assign(conditions, request.body));
  });
  router.post("/images", async (_, response) => {
    // Publishes a newer release of every EKS-optimized AMI, in every region.
    await eks.account(DEFAULT_REGION).callLabEndpoint("images");
    response.json({});
  });
  router.post("/hybrid-nodes", async (request, response) => {
    const { cluster: name, address = "" } = (request.body ?? {}) as { cluster?: string; address?: string };
    const [cluster, secondMatch] = [...eks.clusters].filter((each) => each.name === (name ?? each.name));
    const names = [...eks.clusters].map((each) => each.name).join(", ") || "none";
    if (!cluster || secondMatch)
      throw invalidParameter(`It is not clear which cluster is meant. The lab has: ${names}.`);
    response.json({ node: await cluster.joinHybridNode(address) });
  });
  router.post("/insights", (request, response) => {
    response.json({ insight: addInsight(eks, request.body) });
  });
  return router;
}
