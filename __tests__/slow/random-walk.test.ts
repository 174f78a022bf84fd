// Careless edits at random, each deployed with `--yes`, under a checker that shares no code with the product.
import { expectSafeWalk, walkOptionsFromEnv, walkTimeout } from "../support/walk";

const options = walkOptionsFromEnv();

test(
  "no careless edit loses a volume, a claim, a load balancer, a log group or a file system",
  () => expectSafeWalk(options),
  walkTimeout(options.steps),
);
