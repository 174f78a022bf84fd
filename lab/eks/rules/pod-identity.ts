import { ACCOUNT_ID, parsePrincipalArn } from "../../aws/arn";
import type { RoleFacts } from "../../aws/facts";
import { invalidParameter } from "../errors";
import { trustsService } from "./roles";

const DNS_LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";

export function checkServiceAccount(namespace = "", serviceAccount = ""): void {
  if (namespace.length > 63 || !new RegExp(`^${DNS_LABEL}$`).test(namespace)) {
    throw invalidParameter(`The namespace '${namespace}' is not valid.`);
  }
  if (serviceAccount.length > 253 || !new RegExp(`^${DNS_LABEL}(\\.${DNS_LABEL})*$`).test(serviceAccount)) {
    throw invalidParameter(`The service account '${serviceAccount}' is not valid.`);
  }
}

export function checkPodIdentityRole(arn: string | undefined, role: RoleFacts | undefined): void {
  const principal = parsePrincipalArn(arn);
  if (principal?.kind !== "role") throw invalidParameter(`The role ARN '${arn}' is not valid.`);
  if (principal.account !== ACCOUNT_ID) throw invalidParameter("Cross-account pass role is not allowed.");
  if (!role) throw invalidParameter("Role provided in the request does not exist.");
  if (!["sts:AssumeRole", "sts:TagSession"].every((action) => trustsService(role, "pods.eks.amazonaws.com", action))) {
    throw invalidParameter(
      `Trust policy of the role provided is invalid: ${arn} must allow sts:AssumeRole and sts:TagSession to pods.eks.amazonaws.com.`,
    );
  }
}
