import { randomBytes } from "node:crypto";
import type { PodIdentityAssociation } from "@aws-sdk/client-eks";
import type { Clock } from "../clock";
import { inUse, invalidRequest, notFound } from "./errors";
import { checkServiceAccount } from "./rules/pod-identity";
import { checkTags } from "./rules/tags";

/** The Pod Identity associations of one cluster, including the ones that its add-ons own. */
export class PodIdentities {
  private readonly associations = new Set<PodIdentityAssociation>();

  constructor(
    private readonly cluster: { name: string; arn: string },
    private readonly clock: Clock,
  ) {}

  all(): PodIdentityAssociation[] {
    return [...this.associations];
  }

  get(id: string): PodIdentityAssociation {
    const association = this.all().find(({ associationId }) => associationId === id);
    if (!association) throw notFound(`Association ${id} was not found.`);
    return association;
  }

  findForServiceAccount(namespace?: string, serviceAccount?: string): PodIdentityAssociation | undefined {
    return this.all().find((each) => each.namespace === namespace && each.serviceAccount === serviceAccount);
  }

  /** Like `get`, but refuses an association that an add-on owns, because only that add-on may change it. */
  getUnowned(id: string): PodIdentityAssociation {
    const association = this.get(id);
    if (association.ownerArn)
      throw invalidRequest(`Association ${id} belongs to ${association.ownerArn}. Update that add-on.`);
    return association;
  }

  /** Refuses a service account that already has an association, unless `allowedOwnerArn` owns it. */
  checkNotAssociated(namespace?: string, serviceAccount?: string, allowedOwnerArn?: string): void {
    checkServiceAccount(namespace, serviceAccount);
    const existingAssociation = this.findForServiceAccount(namespace, serviceAccount);
    if (existingAssociation && !(allowedOwnerArn && existingAssociation.ownerArn === allowedOwnerArn)) {
      throw inUse(`Association already exists: ${existingAssociation.associationId}`);
    }
  }

  add(fields: PodIdentityAssociation): PodIdentityAssociation {
    const {
      namespace,
      serviceAccount,
      roleArn,
      targetRoleArn,
      ownerArn,
      disableSessionTags = false,
      tags = {},
    } = fields;
    this.checkNotAssociated(namespace, serviceAccount);
    checkTags(tags);
    const { name: clusterName, arn } = this.cluster;
    const [region, account] = arn.split(":").slice(3);
    const associationId = `a-${randomBytes(9).toString("hex").slice(1)}`;
    const association = {
      clusterName,
      namespace,
      serviceAccount,
      roleArn,
      targetRoleArn,
      ownerArn,
      disableSessionTags,
      tags,
      associationId,
      associationArn: `${arn.replace(":cluster/", ":podidentityassociation/")}/${associationId}`,
      externalId: [region, account, clusterName, namespace, serviceAccount].join("/"),
      createdAt: this.clock.now(),
      modifiedAt: this.clock.now(),
    };
    this.associations.add(association);
    return association;
  }

  remove(association: PodIdentityAssociation): void {
    this.associations.delete(association);
  }

  ownedBy(ownerArn?: string): PodIdentityAssociation[] {
    return this.all().filter((each) => each.ownerArn === ownerArn);
  }
}
