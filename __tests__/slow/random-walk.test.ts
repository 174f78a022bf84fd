// The first steps of the walk that `full/random-walk` takes. The released code loses a load balancer in the fifth.
import { expectSafeWalk, walkTimeout } from "../support/walk";

const STEPS = 5;

test("a few careless edits lose nothing", () => expectSafeWalk({ seed: "1", steps: STEPS }), walkTimeout(STEPS));
