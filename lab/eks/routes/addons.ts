import type { AddonInfo, CreateAddonRequest, UpdateAddonRequest } from "@aws-sdk/client-eks";
import { Router } from "express";
import { queryParameter } from "../../query";
import { ADDON_NAMES, addonVersions } from "../rules/addons";
import { KNOWN_VERSIONS } from "../rules/version";
import type { EksService } from "../service";
import { bodyOf, clusterOf, paginate } from "./request";

const ADDONS_PATH = "/clusters/:name/addons";
const ADDON_PATH = `${ADDONS_PATH}/:addon` as const;

function addonInfoOf(addonName: string, clusterVersions: string[]): AddonInfo {
  const versionsByCluster = clusterVersions.map((clusterVersion) => ({
    clusterVersion,
    ...addonVersions(addonName, clusterVersion),
  }));
  return {
    addonName,
    addonVersions: [...new Set(versionsByCluster.flatMap(({ versions }) => versions))].map((addonVersion) => ({
      addonVersion,
      architecture: ["amd64", "arm64"],
      compatibilities: versionsByCluster
        .filter(({ versions }) => versions.includes(addonVersion))
        .map(({ clusterVersion, standard }) => ({
          clusterVersion,
          platformVersions: ["*"],
          defaultVersion: standard === addonVersion,
        })),
    })),
  };
}

export function addonRoutes(eks: EksService): Router {
  const router = Router();

  router.get("/addons/supported-versions", (request, response) => {
    const requestedAddonName = queryParameter(request, "addonName");
    const version = queryParameter(request, "kubernetesVersion");
    const infos = ADDON_NAMES.filter((name) => !requestedAddonName || name === requestedAddonName).map((name) =>
      addonInfoOf(name, version ? [version] : KNOWN_VERSIONS),
    );
    response.json(paginate(request, "addons", infos));
  });

  router.post(ADDONS_PATH, async (request, response) => {
    response.json({ addon: await clusterOf(eks, request).addons.create(bodyOf<CreateAddonRequest>(request)) });
  });

  router.get(ADDONS_PATH, (request, response) => {
    const { addons } = clusterOf(eks, request);
    const names = addons.all().map(({ addonName }) => addonName);
    response.json(paginate(request, "addons", names.sort()));
  });

  router.get(ADDON_PATH, async (request, response) => {
    response.json({ addon: await clusterOf(eks, request).addons.describe(request.params.addon) });
  });

  router.post(`${ADDON_PATH}/update`, async (request, response) => {
    const { addons } = clusterOf(eks, request);
    response.json({ update: await addons.update(request.params.addon, bodyOf<UpdateAddonRequest>(request)) });
  });

  router.delete(ADDON_PATH, (request, response) => {
    const preserve = queryParameter(request, "preserve") === "true";
    response.json({ addon: clusterOf(eks, request).addons.delete(request.params.addon, preserve) });
  });

  return router;
}
