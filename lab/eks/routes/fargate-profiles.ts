import { Router } from "express";
import type { FargateProfileRequest } from "../fargate-profiles";
import type { EksService } from "../service";
import { bodyOf, clusterOf, paginate } from "./request";

const PROFILES_PATH = "/clusters/:name/fargate-profiles";
const PROFILE_PATH = `${PROFILES_PATH}/:profile` as const;

export function fargateProfileRoutes(eks: EksService): Router {
  const router = Router();

  router.post(PROFILES_PATH, async (request, response) => {
    const { fargateProfiles } = clusterOf(eks, request);
    response.json({ fargateProfile: await fargateProfiles.create(bodyOf<FargateProfileRequest>(request)) });
  });

  router.get(PROFILES_PATH, (request, response) => {
    const profiles = clusterOf(eks, request).fargateProfiles.all();
    response.json(
      paginate(request, "fargateProfileNames", profiles.map(({ fargateProfileName }) => fargateProfileName).sort()),
    );
  });

  router.get(PROFILE_PATH, (request, response) => {
    response.json({ fargateProfile: clusterOf(eks, request).fargateProfiles.get(request.params.profile) });
  });

  router.delete(PROFILE_PATH, (request, response) => {
    response.json({ fargateProfile: clusterOf(eks, request).fargateProfiles.delete(request.params.profile) });
  });

  return router;
}
