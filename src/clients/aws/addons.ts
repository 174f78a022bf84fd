import { type Addon, paginateListAddons } from "@aws-sdk/client-eks";
import { ignoreNotFound } from "../errors";
import { allPages, type Aws } from "./aws";

/** The cluster's EKS add-ons, whoever installed them. */
export async function describeAddons({ eks, target }: Aws): Promise<Addon[]> {
  const clusterName = target.name;
  const addons: Addon[] = [];
  for (const addonName of await allPages(paginateListAddons({ client: eks }, { clusterName }), (page) => page.addons)) {
    const response = await eks.describeAddon({ clusterName, addonName }).catch(ignoreNotFound);
    if (response?.addon) addons.push(response.addon);
  }
  return addons;
}
