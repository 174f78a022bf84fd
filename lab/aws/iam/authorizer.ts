import { appendFileSync } from "node:fs";
import type { Clock } from "../../clock";
import type { Account } from "../account";
import { ACCOUNT_ID, ADMIN, parsePrincipal, parseSession, type Signer } from "../arn";
import { hasPropagated } from "../propagation";
import { type Permission, type Policies, whyDenied } from "./evaluate";
import { policiesOf } from "./policies";

/** Checks each call against the IAM policies of its caller. */
export class Authorizer {
  private readonly callers = new Map<string, Promise<string>>();
  /** For each role or user, `inForce` caches its policies, and `changes` holds the time of their last change. */
  private readonly inForce = new Map<string, { policies: Promise<Policies>; readAt: Date }>();
  private readonly changes = new Map<string, Date>();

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
  changed(name = "*"): void {
    this.changes.set(name, this.clock.now());
  }

  /** Returns AWS's error message for the first permission that the caller does not have, if there is one. */
  async refusal({ accessKeyId, region }: Signer, asked: () => Promise<Permission[]>): Promise<string | undefined> {
    if (!this.callers.has(accessKeyId)) {
      this.callers.set(
        accessKeyId,
        this.account.caller(accessKeyId).then(({ arn }) => arn),
      );
    }
    const arn = (await this.callers.get(accessKeyId)) ?? "";
    const session = parseSession(arn);
    const principal = session ? { ...session, kind: "role" as const } : parsePrincipal(arn);
    const isAdmin = principal?.kind === "user" && principal.name === ADMIN;
    // The lab simulates IAM for one account only, so callers from other accounts are not checked.
    if (isAdmin || (principal && principal.account !== ACCOUNT_ID)) return undefined;

    const policies = principal ? await this.policiesInForce(principal) : { statements: [] };
    for (const { action, resource = "*", context } of await asked()) {
      const why = whyDenied(policies, { action, resource, context: { "aws:requestedregion": region, ...context } });
      appendFileSync(this.logFile, `${why ? "denied" : "allowed"} ${action} ${resource} ${arn}\n`);
      if (why) return `User: ${arn} is not authorized to perform: ${action} on resource: ${resource} ${why}`;
    }
    return undefined;
  }

  /** Until a change has propagated, the policies that were last read still apply, and a new principal has none. */
  private policiesInForce(principal: Parameters<typeof policiesOf>[1]): Promise<Policies> {
    const key = `${principal.kind}/${principal.name}`;
    const [own, shared] = [this.changes.get(principal.name), this.changes.get("*")];
    const known = this.inForce.get(key);
    const isDue = (change?: Date): boolean => !!change && hasPropagated(this.clock, change);
    if (own && !isDue(own)) return known?.policies ?? Promise.resolve({ statements: [] });
    if (known && ![own, shared].some((change) => isDue(change) && Number(change) >= Number(known.readAt))) {
      return known.policies;
    }
    const policies = policiesOf(this.account.iam, principal);
    this.inForce.set(key, { policies, readAt: this.clock.now() });
    return policies;
  }
}
