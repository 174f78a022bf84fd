import { randomUUID } from "node:crypto";
import { rootCertificates } from "node:tls";
import { Router } from "express";
import { inUse } from "../errors";
import { checkClusterActive } from "../rules/node-groups";
import type { EksService } from "../service";
import { newUpdate } from "../updates";
import { clusterOf } from "./request";

/** The first step of a rotation, which appends a successor to the trust bundle. The lab cannot activate it. */
export function certificateAuthorityRoutes(eks: EksService): Router {
  return Router().post("/clusters/:name/certificate-authorities", (request, response) => {
    const { description, updates } = clusterOf(eks, request);
    checkClusterActive(description);
    const bundle = atob(description.certificateAuthority?.data ?? "");
    if (bundle.split("BEGIN CERTIFICATE").length > 2)
      throw inUse("The cluster already has two certificate authorities.");
    // The successor never signs anything here, so any valid certificate can stand for it.
    description.certificateAuthority = { data: btoa(`${bundle}${rootCertificates[0]}\n`) };
    const update = { ...newUpdate("CertificateAuthorityUpdate", [], eks.clock), status: "Successful" as const };
    updates.push(update);
    response.json({ update, certificateAuthority: { id: randomUUID(), signingStatus: "NOT_USED" } });
  });
}
