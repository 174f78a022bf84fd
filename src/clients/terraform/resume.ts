import type { Expected } from "./apply";

const EXPIRED_TOKEN: Expected = {
  error: /Unauthorized|asked for the client to provide credentials/,
  outcome: "The cluster no longer takes Terraform's token. Going on with a new one.",
};
/** Together with the first apply, two hours of tokens. */
const RENEWALS = 7;

/** Terraform gets one token for a whole apply of `kube`, and it lasts 15 minutes. `work` is run again for a new one. */
export async function renewingToken(work: (expected: Expected[], isFirst: boolean) => Promise<boolean>): Promise<void> {
  for (let count = 0; count <= RENEWALS; count++) {
    if (await work(count < RENEWALS ? [EXPIRED_TOKEN] : [], count === 0)) return;
  }
}
