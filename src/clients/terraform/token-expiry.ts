import type { ExpectedError } from "./apply";

const EXPIRED_TOKEN: ExpectedError = {
  error: /Unauthorized|asked for the client to provide credentials/,
  outcome: "The cluster no longer accepts Terraform's token. Continuing with a new one.",
};
/** With the first apply, this makes eight tokens of 15 minutes, or two hours. */
const MAX_TOKEN_RENEWALS = 7;

/**
 * Runs `work` again whenever Terraform's cluster token expires. Terraform gets one token for a whole apply of the
 * `kube` stack, and it lasts 15 minutes.
 */
export async function retryOnTokenExpiry(
  work: (expected: ExpectedError[], isFirst: boolean) => Promise<boolean>,
): Promise<void> {
  for (let count = 0; count <= MAX_TOKEN_RENEWALS; count++) {
    if (await work(count < MAX_TOKEN_RENEWALS ? [EXPIRED_TOKEN] : [], count === 0)) return;
  }
}
