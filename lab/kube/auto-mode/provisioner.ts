import type { ReconcileLoop } from "../control/loop";
import { planLaunches } from "../launch/plan";
import type { AutoModeContext } from "./context";
import { DisruptionController } from "./disruption";
import { launchNodeClaim, reconcileNodeClaims } from "./node-claims";
import { launchPlanInputOf, takeSnapshot } from "./snapshot";

/** A Deployment's pods arrive one by one. Waiting for the rest gives one node for them all. */
const BATCH_WINDOW_MS = 750;

/** Launches the nodes that pods need, and deletes the nodes that they do not need. */
export class Provisioner {
  private readonly disruption: DisruptionController;
  private neededSince?: number;

  constructor(private readonly context: AutoModeContext) {
    this.disruption = new DisruptionController(context);
  }

  async reconcile(loop: ReconcileLoop): Promise<void> {
    const snapshot = await takeSnapshot(this.context);
    await reconcileNodeClaims(this.context, loop, snapshot);

    const plan = planLaunches(launchPlanInputOf(this.context, snapshot));
    if (plan.launches.length === 0) {
      this.neededSince = undefined;
      return this.disruption.reconcile(loop, snapshot, plan);
    }
    this.neededSince ??= Date.now();
    if (!loop.hasReachedOrWakeAt(this.neededSince + BATCH_WINDOW_MS)) return;
    this.neededSince = undefined;
    await loop.processEach(plan.launches, (each) => launchNodeClaim(this.context, each));
  }
}
