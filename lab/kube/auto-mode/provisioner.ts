import type { Loop } from "../control/loop";
import { planLaunches } from "../launch/plan";
import type { Context } from "./context";
import { Disruption } from "./disruption";
import { launch, reconcileClaims } from "./node-claims";
import { demandOf, takeSnapshot } from "./snapshot";

/** A Deployment's pods arrive one by one. Waiting for the rest gives one node for them all. */
const BATCH_MS = 750;

/** Launches the nodes that pods need, and deletes the nodes that they do not need. */
export class Provisioner {
  private readonly disruption: Disruption;
  private neededSince?: number;

  constructor(private readonly context: Context) {
    this.disruption = new Disruption(context);
  }

  async reconcile(loop: Loop): Promise<void> {
    const snapshot = await takeSnapshot(this.context);
    await reconcileClaims(this.context, loop, snapshot);

    const plan = planLaunches(demandOf(this.context, snapshot));
    if (plan.launches.length === 0) {
      this.neededSince = undefined;
      return this.disruption.reconcile(loop, snapshot, plan);
    }
    this.neededSince ??= Date.now();
    if (!loop.reached(this.neededSince + BATCH_MS)) return;
    this.neededSince = undefined;
    await loop.each(plan.launches, (each) => launch(this.context, each));
  }
}
