import pWaitFor from "p-wait-for";
import { Failure } from "../../src/diagnostics/failure";

type ProbeResult<T> = T | false | undefined;

/** Polls until `probe` gives something truthy, and returns that. An error from `probe` ends the wait. */
export async function waitFor<T>(
  description: string,
  probe: () => ProbeResult<T> | Promise<ProbeResult<T>>,
  seconds = 180,
): Promise<T> {
  const deadline = performance.now() + seconds * 1000;
  let result: ProbeResult<T>;
  await pWaitFor(async () => Boolean((result = await probe())) || performance.now() > deadline, { interval: 100 });
  if (!result) throw new Failure(`Waited ${seconds} seconds for ${description}, and gave up.`);
  return result;
}
