import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { rootCertificates } from "node:tls";
import type { LabFolder } from "./folder";

const SYSTEM_CA_BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/cert.pem",
];

const caBundlePaths = (folder: LabFolder): Record<"SSL_CERT_FILE" | "NODE_EXTRA_CA_CERTS", string> => ({
  SSL_CERT_FILE: folder.path("trusted.pem"),
  NODE_EXTRA_CA_CERTS: folder.path("trusted-by-node.pem"),
});

function readFileOrEmpty(file: string | undefined): string {
  try {
    return file ? readFileSync(file, "utf8") : "";
  } catch {
    return "";
  }
}

/**
 * Writes the lab's CA bundles. Each variable can name only one file, so the bundles start with the certificates that
 * the user already trusts, and npm and curl keep working.
 */
export function writeCaBundles(folder: LabFolder, currentEnv: NodeJS.ProcessEnv): void {
  const files = caBundlePaths(folder);
  const rootCertificatesPem = [currentEnv.SSL_CERT_FILE, ...SYSTEM_CA_BUNDLES].map(readFileOrEmpty).find(Boolean);
  writeFileSync(files.SSL_CERT_FILE, rootCertificatesPem ?? rootCertificates.join("\n"));
  writeFileSync(files.NODE_EXTRA_CA_CERTS, readFileOrEmpty(currentEnv.NODE_EXTRA_CA_CERTS));
}

/** Makes the lab's tools trust its Terraform Cloud, and signs them in. This token is written nowhere else. */
export function grantCloudAccess(
  folder: LabFolder,
  { hostname, certificate, token }: Record<"hostname" | "certificate" | "token", string>,
): void {
  for (const file of Object.values(caBundlePaths(folder))) appendFileSync(file, `\n${certificate}\n`);
  appendFileSync(folder.path("terraformrc"), credentialsBlock(hostname, token));
}

export function credentialsBlock(hostname: string, token: string): string {
  return `\ncredentials "${hostname}" {\n  token = "${token}"\n}\n`;
}

export function cloudEnvVars(folder: LabFolder, hostname: string): Record<string, string> {
  return {
    ...caBundlePaths(folder),
    TF_CLOUD_HOSTNAME: hostname,
    // A hostname in the config overrides TF_CLOUD_HOSTNAME. This variable overrides the config.
    EKSTACK_CLOUD_HOSTNAME: hostname,
  };
}
