// The configuration of an Argo CD capability.
import type { ArgoCdConfigRequest, ArgoCdConfigResponse, UpdateArgoCdConfig } from "@aws-sdk/client-eks";
import { ACCOUNT_ID } from "../aws/arn";
import { invalidParameter } from "./errors";

export function describeArgoCd(
  { id, region }: { id: string; region: string },
  capabilityType: string | undefined,
  request: ArgoCdConfigRequest,
): ArgoCdConfigResponse {
  if (capabilityType !== "ARGOCD") throw invalidParameter(`A capability of type ${capabilityType} has no argoCd.`);
  if (!request.awsIdc?.idcInstanceArn) throw invalidParameter("argoCd needs awsIdc.idcInstanceArn.");
  const idcManagedApplicationArn = `arn:aws:sso::${ACCOUNT_ID}:application/${id}`;
  return {
    namespace: "argocd",
    ...request,
    awsIdc: { idcRegion: region, ...request.awsIdc, idcManagedApplicationArn },
    serverUrl: `https://${id}.eks-capabilities.${region}.amazonaws.com`,
  };
}

export function updateArgoCd(argoCd: ArgoCdConfigResponse, changes: UpdateArgoCdConfig): void {
  const { addOrUpdateRoleMappings = [], removeRoleMappings = [] } = changes.rbacRoleMappings ?? {};
  const changedRoles = [...addOrUpdateRoleMappings, ...removeRoleMappings].map(({ role }) => role);
  const unchangedMappings = argoCd.rbacRoleMappings?.filter(({ role }) => !changedRoles.includes(role)) ?? [];
  argoCd.rbacRoleMappings = [...unchangedMappings, ...addOrUpdateRoleMappings];
  argoCd.networkAccess = changes.networkAccess ?? argoCd.networkAccess;
}
