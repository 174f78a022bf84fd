import type { AddonInfo, CreateAddonRequest, UpdateAddonRequest } from "@aws-sdk/client-eks";
import { Router } from "express";
import { queryOf } from "../../query";
import { ADDON_NAMES, addonVersions } from "../rules/addons";
import { KNOWN_VERSIONS } from "../rules/version";
import type { EksService } from "../service";
import { bodyOf, clusterOf, page } from "./request";

const ADDONS = "/clusters/:name/addons";
const ADDON = `${ADDONS}/:addon` as const;

function infoOf(addonName: string, clusterVersions: string[]): AddonInfo {
  const offers = clusterVersions.map((clusterVersion) => ({
    clusterVersion,
    ...addonVersions(addonName, clusterVersion),
  }));
  return {
    addonName,
    addonVersions: [...new Set(offers.flatMap(({ versions }) => versions))].map((addonVersion) => ({
      addonVersion,
      architecture: ["amd64", "arm64"],
      compatibilities: offers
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
    const [asked, version] = [queryOf(request, "addonName"), queryOf(request, "kubernetesVersion")];
    const infos = ADDON_NAMES.filter((name) => !asked || name === asked).map((name) =>
      infoOf(name, version ? [version] : KNOWN_VERSIONS),
    );
    response.json(page(request, "addons", infos));
  });

  router.post(ADDONS, async (request, response) => {
    response.json({ addon: await clusterOf(eks, request).addons.create(bodyOf<CreateAddonRequest>(request)) });
  });

  router.get(ADDONS, (request, response) => {
    const { addons } = clusterOf(eks, request);
    const names = addons.all().map(({ addonName }) => addonName);
    response.json(page(request, "addons", names.sort()));
  });

  router.get(ADDON, async (request, response) => {
    response.json({ addon: await clusterOf(eks, request).addons.describe(request.params.addon) });
  });

  router.post(`${ADDON}/update`, async (request, response) => {
    const { addons } = clusterOf(eks, request);
    response.json({ update: await addons.update(request.params.addon, bodyOf<UpdateAddonRequest>(request)) });
  });

  router.delete(ADDON, (request, response) => {
    const preserve = queryOf(request, "preserve") === "true";
    response.json({ addon: clusterOf(eks, request).addons.delete(request.params.addon, preserve) });
  });

  return router;
}
