import { appendFileSync } from "node:fs";
import type { Clock } from "../../clock";
import type { Account } from "../account";
import { ACCOUNT_ID, ADMIN_USER, parsePrincipalArn, parseSessionArn, type CredentialScope } from "../arn";
import { hasPropagated } from "../propagation";
import { type Permission, type PrincipalPolicies, whyDenied } from "./evaluate";
import { readPrincipalPolicies } from "./policies";

/** Checks each call against the IAM policies of its caller. */
export class IamAuthorizer {
  private readonly callerArns = new Map<string, Promise<string>>();
  /** The cached policies of each role or user, and the time of their last change. */
  private readonly policyCache = new Map<string, { policies: Promise<PrincipalPolicies>; readAt: Date }>();
  private readonly policyChangeTimes = new Map<string, Date>();

  constructor(
    private readonly account: Account,
    private readonly clock: Clock,
    /** The file that gets one line for each permission that is checked. */
    private readonly logFile: string,
  ) {}

  /**
   * Records a change to the policies of a role or user. Without a name, it records a change to a managed policy, which
   * may be attached to any principal.
   */
  recordPolicyChange(name = "*"): void {
    this.policyChangeTimes.set(name, this.clock.now());
  }

  /** Returns AWS's error message for the first permission that the caller does not have, if there is one. */
  async accessDeniedMessage(
    { accessKeyId, region }: CredentialScope,
    getRequiredPermissions: () => Promise<Permission[]>,
  ): Promise<string | undefined> {
    if (!this.callerArns.has(accessKeyId)) {
      this.callerArns.set(
        accessKeyId,
        this.account.callerIdentity(accessKeyId).then(({ arn }) => arn),
      );
    }
    const arn = (await this.callerArns.get(accessKeyId)) ?? "";
    const session = parseSessionArn(arn);
    const principal = session ? { ...session, kind: "role" as const } : parsePrincipalArn(arn);
    const isAdmin = principal?.kind === "user" && principal.name === ADMIN_USER;
    // The lab simulates IAM for one account only, so callers from other accounts are not checked.
    if (isAdmin || (principal && principal.account !== ACCOUNT_ID)) return undefined;

    const policies = principal ? await this.policiesInForce(principal) : { statements: [] };
    for (const { action, resource = "*", context } of await getRequiredPermissions()) {
      const denialReason = whyDenied(policies, {
        action,
        resource,
        context: { "aws:requestedregion": region, ...context },
      });
      appendFileSync(this.logFile, `${denialReason ? "denied" : "allowed"} ${action} ${resource} ${arn}\n`);
      if (denialReason)
        return `User: ${arn} is not authorized to perform: ${action} on resource: ${resource} ${denialReason}`;
    }
    return undefined;
  }

  /** Until a change has propagated, the policies that were last read still apply, and a new principal has none. */
  private policiesInForce(principal: Parameters<typeof readPrincipalPolicies>[1]): Promise<PrincipalPolicies> {
    const cacheKey = `${principal.kind}/${principal.name}`;
    const principalChangedAt = this.policyChangeTimes.get(principal.name);
    const managedPolicyChangedAt = this.policyChangeTimes.get("*");
    const cacheEntry = this.policyCache.get(cacheKey);
    const hasTakenEffect = (changedAt?: Date): boolean => !!changedAt && hasPropagated(this.clock, changedAt);
    if (principalChangedAt && !hasTakenEffect(principalChangedAt))
      return cacheEntry?.policies ?? Promise.resolve({ statements: [] });
    if (
      cacheEntry &&
      ![principalChangedAt, managedPolicyChangedAt].some(
        (changedAt) => hasTakenEffect(changedAt) && Number(changedAt) >= Number(cacheEntry.readAt),
      )
    ) {
      return cacheEntry.policies;
    }
    const policies = readPrincipalPolicies(this.account.iam, principal);
    this.policyCache.set(cacheKey, { policies, readAt: this.clock.now() });
    return policies;
  }
}
