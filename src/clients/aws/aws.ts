import { type Cluster, EKS } from "@aws-sdk/client-eks";
import { STS } from "@aws-sdk/client-sts";
import { fromEnv } from "@aws-sdk/credential-provider-env";
import { defaultProvider } from "@aws-sdk/credential-provider-node";
import { Failure } from "../../diagnostics/failure";
import { AwsError, toAwsError, ignoreNotFound } from "../errors";

/** Identifies a cluster and how to reach its AWS account. A `Config` satisfies this interface. */
export interface ClusterTarget {
  name: string;
  region: string;
  accountId?: string;
  assumeRole?: { arn: string; sessionName?: string; externalId?: string };
}

type Credentials = STS["config"]["credentials"];

interface ClientSettings {
  credentials: Credentials;
  requestHandler: object;
}

type ClientClass<T> = new (settings: object) => T;

/** A session in the cluster's AWS account. A call that fails throws an `AwsError`, which is a `Failure`. */
export class Aws {
  private readonly clients = new Map<unknown, unknown>();

  private constructor(
    readonly target: ClusterTarget,
    /** The caller's identity, after `assumeRole`. */
    readonly caller: { account: string; arn: string },
    private readonly access: ClientSettings,
  ) {}

  /** Signs in, assumes the target's role, and refuses an account other than the target's. */
  static async connect(target: ClusterTarget): Promise<Aws> {
    const requestHandler = await httpSettings();
    const sts = createClient(STS, target.region, {
      credentials: await credentialsFor(target, requestHandler),
      requestHandler,
    });
    const { Account: account = "", Arn: arn = "" } = await sts.getCallerIdentity({});
    if (target.accountId && target.accountId !== account) {
      throw new Failure(
        `You are ${arn}, in account ${account}, but the config's accountId is ${target.accountId}.`,
        "choose that account's credentials with AWS_PROFILE, or set assumeRole.",
      );
    }
    return new Aws(target, { account, arn }, { credentials: sts.config.credentials, requestHandler });
  }

  /**
   * Returns a service's client, as in `aws.client(EC2).describeVpcs({})`. The caller passes the class, so that a
   * command loads only the SDK packages that it uses.
   */
  client<T>(Service: ClientClass<T>): T {
    if (!this.clients.has(Service)) this.clients.set(Service, createClient(Service, this.target.region, this.access));
    return this.clients.get(Service) as T;
  }

  get eks(): EKS {
    return this.client(EKS);
  }

  async findCluster(): Promise<Cluster | undefined> {
    return (await this.eks.describeCluster({ name: this.target.name }).catch(ignoreNotFound))?.cluster;
  }

  /** Describes the cluster, and throws if it does not exist. */
  async cluster(): Promise<Cluster> {
    const cluster = await this.findCluster();
    if (cluster) return cluster;
    throw new Failure(
      `Account ${this.caller.account} has no cluster "${this.target.name}" in ${this.target.region}.`,
      "check the name, the region and your credentials. A new cluster needs `ekstack deploy` first.",
    );
  }
}

/**
 * Creates a client for a service outside the target's region or account. Unlike `Aws.connect`, it does not call STS to
 * check the caller's identity.
 */
export async function createRegionalClient<T>(
  Service: ClientClass<T>,
  region: string,
  target: ClusterTarget,
): Promise<T> {
  const requestHandler = await httpSettings();
  return createClient(Service, region, { credentials: await credentialsFor(target, requestHandler), requestHandler });
}

/** The items of every page of an SDK paginator. */
export async function allPages<Page, Item>(
  pages: AsyncIterable<Page>,
  itemsOf: (page: Page) => Item[] | undefined,
): Promise<Item[]> {
  const items: Item[] = [];
  for await (const page of pages) items.push(...(itemsOf(page) ?? []));
  return items;
}

/**
 * Builds an EC2 request that filters by VPC. A paginator writes its token into the request, so each paginator needs a
 * new one.
 */
export function vpcFilter(vpcId: string): { Filters: { Name: string; Values: string[] }[] } {
  return { Filters: [{ Name: "vpc-id", Values: [vpcId] }] };
}

export type Tags = Record<string, string | undefined>;

export function tagsOf(tags: { Key?: string; Value?: string }[] = []): Tags {
  return Object.fromEntries(tags.map(({ Key = "", Value = "" }) => [Key, Value]));
}

/**
 * Returns the credentials that Terraform would use. When both access keys and `AWS_PROFILE` are set, Terraform's SDK
 * takes the keys, whereas the JavaScript SDK would take the profile.
 */
async function credentialsFor({ assumeRole, region }: ClusterTarget, requestHandler: object): Promise<Credentials> {
  const hasKeys = process.env.AWS_ACCESS_KEY_ID && process.env.AWS_SECRET_ACCESS_KEY;
  const baseCredentials = hasKeys ? fromEnv() : defaultProvider({ clientConfig: { requestHandler } });
  if (!assumeRole) return baseCredentials;
  const { fromTemporaryCredentials } = await import("@aws-sdk/credential-providers");
  const { arn, sessionName = "ekstack", externalId } = assumeRole;
  const assumeRoleProvider = fromTemporaryCredentials({
    masterCredentials: baseCredentials,
    params: { RoleArn: arn, RoleSessionName: sessionName, ExternalId: externalId },
    clientConfig: { region, requestHandler },
  });
  return () =>
    assumeRoleProvider().catch((cause: unknown) => {
      const error = toAwsError(cause, "sts:AssumeRole", region);
      if (!(error instanceof AwsError) || error.kind !== "denied") throw error;
      const fix = "check the role's trust policy, your own right to sts:AssumeRole, and assumeRole.externalId.";
      throw new AwsError("denied", error.code, `You may not assume ${arn}. ${(cause as Error).message}`, fix);
    });
}

/** Returns the SDK's HTTP settings. The SDK ignores the proxy environment variables, so the agent is added here. */
async function httpSettings(): Promise<object> {
  const hasProxy = Object.entries(process.env).some(([name, value]) => /^https?_proxy$/i.test(name) && value);
  const agent = hasProxy && new (await import("proxy-agent")).ProxyAgent();
  return { connectionTimeout: 10_000, ...(agent && { httpAgent: agent, httpsAgent: agent }) };
}

function createClient<T>(Service: ClientClass<T>, region: string, settings: ClientSettings): T {
  // The SDK's warning about Node versions concerns its later releases. The locked release supports Node 20.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";
  const client = new Service({ region, ...settings, maxAttempts: 5 });
  // All clients have the same middleware stack but no common type, so STS's type is used for all of them.
  const { middlewareStack, config } = client as STS;
  middlewareStack.add(
    (next, { commandName = "" }) =>
      (args) =>
        next(args).catch((error: unknown) => {
          const service = config.serviceId.toLowerCase().replace(/^cloudwatch | v2$| /g, "");
          throw toAwsError(error, `${service}:${commandName.replace(/Command$/, "")}`, region);
        }),
    { step: "initialize", priority: "high" },
  );
  return client;
}
