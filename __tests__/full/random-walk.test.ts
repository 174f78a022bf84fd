// The random walk with edits by hand and failing API calls, and the proof that the walk can find a loss.
import { releasedCode } from "../support/released";
import { expectSafeWalk, randomWalk, walkOptionsFromEnv, walkTimeout } from "../support/walk";

/** The last release that protected only what was on its lists. */
const RELEASE_WITH_LOSSES = "058cfa0";
const STEPS_TO_CATCH_IT = 5;

/** A step with trouble can take several deploys. */
const DEPLOYS_PER_TROUBLED_STEP = 3;

const options = walkOptionsFromEnv();

test(
  "with edits by hand and failing API calls, a deploy that succeeds leaves the cluster as the files say",
  () => expectSafeWalk({ ...options, withTrouble: true }),
  walkTimeout(DEPLOYS_PER_TROUBLED_STEP * options.steps),
);

test(
  "the walk catches a release that loses a load balancer",
  async () => {
    const code = await releasedCode(RELEASE_WITH_LOSSES);
    const steps = await randomWalk({ seed: "1", steps: STEPS_TO_CATCH_IT, code, log: options.log });
    expect(steps.flatMap(({ lost }) => lost)).not.toEqual([]);
  },
  walkTimeout(STEPS_TO_CATCH_IT),
);
