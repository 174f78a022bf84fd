import { randomUUID } from "node:crypto";
import type { AccessEntry, AccessScope, AssociatedAccessPolicy } from "@aws-sdk/client-eks";
import { ACCOUNT_ID, parsePrincipalArn, parseSessionArn } from "../aws/arn";
import type { CallerIdentity, IamIdentity } from "../aws/facts";
import { hasPropagated } from "../aws/propagation";
import type { Clock } from "../clock";
import { inUse, notFound } from "./errors";
import { type AccessPolicy, validatePolicyAssociation, validateAccessEntry, accessPolicyArnOf } from "./rules/access";

export interface AccessEntryRecord {
  entry: AccessEntry;
  /** The principal's unique id at the time the entry was created. It is unknown for a principal of another account. */
  principalId?: string;
  policies: Map<string, AssociatedAccessPolicy>;
  /** Whether EKS created the entry itself, during an operation that waits for it. Such an entry applies at once. */
  isCreatedByEks?: boolean;
}

/** The access entries of one cluster. */
export class AccessEntries {
  private readonly records = new Map<string, AccessEntryRecord>();

  constructor(
    private readonly cluster: { name: string; arn: string },
    private readonly clock: Clock,
  ) {}

  all(): AccessEntryRecord[] {
    return [...this.records.values()];
  }

  get(principalArn: string): AccessEntryRecord {
    const record = this.records.get(principalArn);
    if (!record) throw notFound("The specified principalArn could not be found.");
    return record;
  }

  /** Returns the caller's access entry. It matches by unique id, so a role recreated under its old name has none. */
  findForCaller(caller: CallerIdentity): AccessEntryRecord | undefined {
    const session = parseSessionArn(caller.arn);
    return this.all().find(({ entry, principalId }) => {
      if (principalId) return principalId === caller.id;
      const principal = parsePrincipalArn(entry.principalArn);
      if (!principal || principal.account === ACCOUNT_ID) return false;
      if (principal.kind === "user") return entry.principalArn === caller.arn;
      return principal.account === session?.account && principal.name === session.name;
    });
  }

  /** Returns the caller's access entry as the API server sees it: a new entry or policy takes seconds to propagate. */
  findPropagated(caller: CallerIdentity): AccessEntryRecord | undefined {
    const record = this.findForCaller(caller);
    if (!record || record.isCreatedByEks) return record;
    if (!hasPropagated(this.clock, record.entry.createdAt)) return undefined;
    const policies = [...record.policies].filter(([, { associatedAt }]) => hasPropagated(this.clock, associatedAt));
    return { ...record, policies: new Map(policies) };
  }

  add(entry: AccessEntry, principalId?: string): AccessEntryRecord {
    const { principalArn = "" } = entry;
    if (this.records.has(principalArn)) {
      throw inUse("The specified access entry resource is already in use on this cluster.");
    }
    const { kind, account, name } = parsePrincipalArn(principalArn) ?? {};
    const now = this.clock.now();
    const accessEntryArn = `${this.cluster.arn.replace(":cluster/", ":access-entry/")}/${kind}/${account}/${name}/${randomUUID()}`;
    const record = {
      entry: { ...entry, clusterName: this.cluster.name, accessEntryArn, createdAt: now, modifiedAt: now },
      principalId,
      policies: new Map(),
    };
    this.records.set(principalArn, record);
    return record;
  }

  /** Adds an entry that EKS creates by itself. An existing entry for the principal is left unchanged. */
  ensure(identity: IamIdentity, type: string, policy?: AccessPolicy): void {
    if (this.records.has(identity.arn)) return;
    this.add(validateAccessEntry({ principalArn: identity.arn, type }, true), identity.id).isCreatedByEks = true;
    const partition = parsePrincipalArn(identity.arn)?.partition ?? "aws";
    if (policy) this.associate(identity.arn, accessPolicyArnOf(partition, policy), { type: "cluster" });
  }

  remove(principalArn: string): void {
    this.get(principalArn);
    this.records.delete(principalArn);
  }

  /** Associating a policy again replaces its scope. */
  associate(principalArn: string, policyArn = "", scope?: AccessScope): AssociatedAccessPolicy {
    const { entry, policies } = this.get(principalArn);
    const accessScope = validatePolicyAssociation(entry, policyArn, scope);
    const now = this.clock.now();
    const associatedAt = policies.get(policyArn)?.associatedAt ?? now;
    const association = { policyArn, accessScope, associatedAt, modifiedAt: now };
    policies.set(policyArn, association);
    return association;
  }

  disassociate(principalArn: string, policyArn: string): void {
    if (!this.get(principalArn).policies.delete(policyArn)) {
      throw notFound("The specified policyArn is not associated with this access entry.");
    }
  }
}
