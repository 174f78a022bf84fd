import type { KeyPath } from "../data/values";
import { shortHash } from "./names";

/** Where one value of a Secret is kept. Either `secretsManager` or `ssm` is given, as a name or an ARN. */
export interface SecretSource {
  readonly secretsManager?: string;
  readonly ssm?: string;
  /** If the stored value is a JSON object, the key to read from it. @default the whole value */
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

/** A value of a chart that is kept in AWS. */
export interface SecretValue {
  /** The path within the chart's values. */
  readonly path: KeyPath;
  readonly source: SecretSource;
}

/** Returns the placeholder for a secret value in a chart that is only rendered. It needs no quotes in YAML. */
export function secretPlaceholder({ secretsManager, ssm, jsonKey }: SecretSource): string {
  return `secret-reference-${shortHash(JSON.stringify([secretsManager, ssm, jsonKey]))}`;
}

export function isSecretPlaceholder(value: unknown): value is string {
  return typeof value === "string" && /^secret-reference-\w+$/.test(value);
}

/** The path of the outermost list that holds the value at `path`, if any does. */
export function outermostListPath(path: KeyPath): KeyPath | undefined {
  const depth = path.findIndex((key) => typeof key === "number");
  return depth < 0 ? undefined : path.slice(0, depth);
}

/** An annotation on each Secret of the config. It holds the Secret's `data` references, as JSON. */
export const SECRET_SOURCES_ANNOTATION = "ekstack/sources";

interface ArnScope {
  partition: string;
  region: string;
  account: string;
}

export function parameterArn(name: string, { partition, region, account }: ArnScope): string {
  return name.startsWith("arn:")
    ? name
    : `arn:${partition}:ssm:${region}:${account}:parameter/${name.replace(/^\//, "")}`;
}

/**
 * Returns the IAM actions and resource ARNs needed to read these values. A secret's ARN ends in six characters that AWS
 * picks.
 */
export function secretReadPermissions(
  sources: readonly SecretSource[],
  scope: ArnScope,
): [action: string, arns: string[]][] {
  const secretArn = (id: string): string =>
    id.startsWith("arn:")
      ? id
      : `arn:${scope.partition}:secretsmanager:${scope.region}:${scope.account}:secret:${id}-??????`;
  const permissions: [string, string[]][] = [
    [
      "secretsmanager:GetSecretValue",
      sources.flatMap(({ secretsManager }) => (secretsManager ? secretArn(secretsManager) : [])),
    ],
    ["ssm:GetParameter", sources.flatMap(({ ssm }) => (ssm ? parameterArn(ssm, scope) : []))],
  ];
  return permissions.filter(([, arns]) => arns.length).map(([action, arns]) => [action, [...new Set(arns)]]);
}
