import type { Expected } from "./apply";

const EXPIRED_TOKEN: Expected = {
  error: /Unauthorized|asked for the client to provide credentials/,
  outcome: "The cluster no longer accepts Terraform's token. Continuing with a new one.",
};
/** With the first apply, this makes eight tokens of 15 minutes, or two hours. */
const RENEWALS = 7;

/**
 * Runs `work` again whenever Terraform's cluster token expires. Terraform gets one token for a whole apply of the
 * `kube` stack, and it lasts 15 minutes.
 */
export async function renewingToken(work: (expected: Expected[], isFirst: boolean) => Promise<boolean>): Promise<void> {
  for (let count = 0; count <= RENEWALS; count++) {
    if (await work(count < RENEWALS ? [EXPIRED_TOKEN] : [], count === 0)) return;
  }
}
