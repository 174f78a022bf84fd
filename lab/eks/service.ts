import type { CreateClusterRequest, EncryptionConfig } from "@aws-sdk/client-eks";
import { partitionOf } from "../../src/eks/regions";
import { Account } from "../aws/account";
import { ACCOUNT_ID, parseSessionArn } from "../aws/arn";
import type { IamIdentity } from "../aws/facts";
import type { Clock } from "../clock";
import type { LabFolder } from "../host/folder";
import { LabCluster } from "./cluster";
import { inUse, invalidParameter, notFound } from "./errors";
import { validateClusterCreate } from "./rules/cluster-create";
import { zonesOfCluster } from "./rules/network";
import { validateEncryptionConfig } from "./rules/cluster-settings";

/** The simulated EKS service, which holds the clusters of every region. */
export class EksService {
  readonly clusters = new Set<LabCluster>();
  private readonly accounts = new Map<string, Account>();

  constructor(
    private readonly folder: LabFolder,
    readonly clock: Clock,
    private readonly endpoints: { aws: string; eks: string },
  ) {}

  account(region: string): Account {
    const account = this.accounts.get(region) ?? new Account(this.endpoints.aws, region);
    this.accounts.set(region, account);
    return account;
  }

  clustersIn(region: string): LabCluster[] {
    return [...this.clusters].filter((cluster) => cluster.region === region);
  }

  cluster(region: string, name: string): LabCluster {
    const matchingCluster = this.clustersIn(region).find((cluster) => cluster.name === name);
    if (!matchingCluster) throw notFound(`No cluster found for name: ${name}.`);
    return matchingCluster;
  }

  async create(region: string, accessKeyId: string, request: CreateClusterRequest): Promise<LabCluster> {
    const { folder, clock } = this;
    const account = this.account(region);
    await checkKmsKeyExists(account, request.encryptionConfig);
    const [clusterRole, nodeRole, network, creator] = await Promise.all([
      account.role(request.roleArn),
      account.role(request.computeConfig?.nodeRoleArn),
      account.network(),
      principalOfAccessKey(account, accessKeyId),
    ]);
    // Nothing is awaited from here on, so two requests for one name cannot both pass.
    if (this.clustersIn(region).some(({ name }) => name === request.name)) {
      throw inUse(`Cluster already exists with name: ${request.name}`);
    }
    const settings = validateClusterCreate(request, { clusterRole, nodeRole, network, date: clock.calendarDate() });
    const dependencies = { folder, clock, account, endpoint: this.endpoints.eks };
    const cluster = new LabCluster(settings, zonesOfCluster(settings, network), dependencies);

    const principalArn = `arn:${partitionOf(region)}:iam::${ACCOUNT_ID}:role/aws-service-role/eks.amazonaws.com/AWSServiceRoleForAmazonEKS`;
    cluster.entries.add({ principalArn, type: "STANDARD", username: "eks:managed", kubernetesGroups: [], tags: {} });
    if (creator && request.accessConfig?.bootstrapClusterCreatorAdminPermissions !== false) {
      cluster.entries.ensure(creator, "STANDARD", "AmazonEKSClusterAdminPolicy");
    }
    this.clusters.add(cluster);
    void cluster.provision(request.bootstrapSelfManagedAddons ?? !settings.computeConfig?.enabled);
    return cluster;
  }
}

async function principalOfAccessKey(account: Account, accessKeyId: string): Promise<IamIdentity | undefined> {
  const caller = await account.callerIdentity(accessKeyId);
  const session = parseSessionArn(caller.arn);
  return session ? account.identityNamed("role", session.name) : account.identity(caller.arn);
}

export async function checkKmsKeyExists(account: Account, configs: EncryptionConfig[] = []): Promise<void> {
  const keyArn = configs.length ? validateEncryptionConfig(configs)[0]?.provider?.keyArn : undefined;
  // The lab has the KMS keys of one account only, so a key of another account is not checked.
  if (!keyArn?.includes(`:${ACCOUNT_ID}:`) || (await account.hasKmsKey(keyArn))) return;
  throw invalidParameter(`The KeyArn in encryptionConfig provider ${keyArn} is not found.`);
}
