import type { Addon, Cluster } from "@aws-sdk/client-eks";
import type { Account } from "../aws/account";
import type { AccessEntries } from "./access-entries";
import type { PodIdentities } from "./pod-identities";

/** A cluster, as its add-ons and node groups see it. */
export interface OwningCluster {
  readonly name: string;
  readonly arn: string;
  readonly region: string;
  readonly account: Account;
  readonly description: Cluster;
  readonly entries: AccessEntries;
  readonly podIdentities: PodIdentities;
  readonly addons: { all(): Addon[] };
  log(message: string): void;
}
