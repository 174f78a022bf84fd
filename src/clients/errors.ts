import { Failure } from "../diagnostics/failure";

/** A call that AWS refused or never answered. */
export class AwsError extends Failure {
  constructor(
    /** `refused` covers every error response that fits none of the other kinds. */
    readonly kind: "no-credentials" | "expired" | "denied" | "unreachable" | "refused",
    /** The service's error code, such as `DependencyViolation`. */
    readonly code: string,
    message: string,
    fix?: string,
  ) {
    super(message, fix);
  }
}

/** A call that the Kubernetes API refused. The status is 0 if it never answered. */
export class KubeError extends Failure {
  constructor(
    readonly status: number,
    message: string,
    fix?: string,
    /** The `Status` object of the answer. A refused eviction names its budget in `details.causes`. */
    readonly answer?: {
      reason?: string;
      message?: string;
      details?: { causes?: { field?: string; message?: string }[] };
    },
  ) {
    super(message, fix);
  }
}

/** A `catch` handler that turns a "not found" error from AWS or Kubernetes into `undefined`, and rethrows others. */
export function ignoreNotFound(error: unknown): undefined {
  if (error instanceof KubeError && error.status === 404) return undefined;
  if (error instanceof AwsError && /NotFound|NoSuchEntity/.test(error.code)) return undefined;
  throw error;
}

const EXPIRED_CODES = /^(ExpiredToken|RequestExpired|TokenRefreshRequired)/;
const INVALID_KEY_CODES =
  /^(InvalidClientTokenId|UnrecognizedClient|AuthFailure|SignatureDoesNotMatch|InvalidSignature)/;
const ACCESS_DENIED_CODES = /^(AccessDenied|UnauthorizedOperation|UnauthorizedAccess)/;
const LAB_HINT = "For the lab, put `npx ekstack lab exec --` before the command.";

/** Converts an SDK error to an `AwsError` with a fix. `action` is the IAM action, such as `eks:DescribeCluster`. */
export function toAwsError(error: unknown, action: string, region: string): unknown {
  if (!(error instanceof Error) || error instanceof Failure || error instanceof TypeError) return error;
  const { name } = error;
  const errorMessage = error.message || (error as NodeJS.ErrnoException).code || name;
  const status = (error as { $metadata?: { httpStatusCode?: number } }).$metadata?.httpStatusCode;
  const isFromProvider = name.endsWith("ProviderError");

  if (EXPIRED_CODES.test(name) || ((isFromProvider || status === 403) && /\bexpired\b/i.test(errorMessage))) {
    const fix = "sign in again, for example with `aws sso login`, and repeat the command.";
    return new AwsError("expired", name, `Your AWS credentials have expired. ${errorMessage}`, fix);
  }
  if (isFromProvider || INVALID_KEY_CODES.test(name)) {
    const message = isFromProvider ? "No AWS credentials were found." : "AWS does not accept your credentials.";
    const fix = `set AWS_PROFILE or sign in, and try \`aws sts get-caller-identity\`. ${LAB_HINT}`;
    return new AwsError("no-credentials", name, `${message} ${errorMessage}`, fix);
  }
  if (ACCESS_DENIED_CODES.test(name)) {
    const fix = `allow ${action} in your IAM policy, or use a role that has it.`;
    return new AwsError("denied", name, `IAM does not allow you ${action}. ${errorMessage}`, fix);
  }
  if (status === undefined) {
    const fix = "check your network, the region, and AWS_ENDPOINT_URL if it is set.";
    return new AwsError("unreachable", name, `AWS did not answer ${action} in ${region}: ${errorMessage}`, fix);
  }
  return new AwsError("refused", name, `AWS refused ${action} in ${region}: ${name}: ${errorMessage}`);
}
