/** Where one value of a Secret is kept. Either `secretsManager` or `ssm` is given, as a name or an ARN. */
export interface SecretSource {
  readonly secretsManager?: string;
  readonly ssm?: string;
  /** Takes this key of a value that is a JSON object. @default the whole value */
  readonly jsonKey?: string;
}

/** A Kubernetes Secret whose values are in AWS. */
export interface SecretOptions {
  readonly data: Readonly<Record<string, SecretSource>>;
  /** @default "Opaque" */
  readonly type?: string;
  /** @default none */
  readonly labels?: Readonly<Record<string, string>>;
}

/** On each such Secret: its `data` as the config has it, in JSON. */
export const SOURCES_ANNOTATION = "ekstack/sources";

interface Account {
  partition: string;
  region: string;
  account: string;
}

export function parameterArn(name: string, { partition, region, account }: Account): string {
  return name.startsWith("arn:")
    ? name
    : `arn:${partition}:ssm:${region}:${account}:parameter/${name.replace(/^\//, "")}`;
}

/** What it takes to read these Secrets' values, by action. A secret's ARN ends in six characters that AWS picks. */
export function secretReads(
  secrets: Readonly<Record<string, SecretOptions>>,
  where: Account,
): [action: string, arns: string[]][] {
  const sources = Object.values(secrets).flatMap(({ data }) => Object.values(data));
  const secretArn = (id: string): string =>
    id.startsWith("arn:")
      ? id
      : `arn:${where.partition}:secretsmanager:${where.region}:${where.account}:secret:${id}-??????`;
  const reads: [string, string[]][] = [
    [
      "secretsmanager:GetSecretValue",
      sources.flatMap(({ secretsManager }) => (secretsManager ? secretArn(secretsManager) : [])),
    ],
    ["ssm:GetParameter", sources.flatMap(({ ssm }) => (ssm ? parameterArn(ssm, where) : []))],
  ];
  return reads.filter(([, arns]) => arns.length).map(([action, arns]) => [action, [...new Set(arns)]]);
}
