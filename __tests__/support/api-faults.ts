// Makes calls to the lab's Kubernetes API fail, for Terraform's providers and for ekstack alike.
import type { IncomingMessage } from "node:http";
import { startApiFront } from "./api-front";
import type { Lab } from "./lab";
import { Random } from "./walk-random";

export type FaultStatus = 401 | 403 | 500;

export interface ApiCall {
  method: string;
  /** Without the query. */
  path: string;
  dryRun: boolean;
  userAgent: string;
}

export interface FailedCall extends ApiCall {
  status: FaultStatus;
}

/** A call must match every field that is given. */
export interface CallPattern {
  method?: string | RegExp;
  path?: RegExp;
  dryRun?: boolean;
  userAgent?: RegExp;
}

export interface ChosenFault extends CallPattern {
  status: FaultStatus;
  /** How many matching calls fail. The default is 1, and `Infinity` lasts until `clear`. */
  times?: number;
  /** How many matching calls pass before the first that fails. */
  skip?: number;
  /** Calls count only while this holds. */
  when?: () => boolean;
}

export interface RandomFaults extends CallPattern {
  seed: string;
  /** The chance that a matching call fails. */
  probability: number;
  /** The most calls that fail. The default is no limit. */
  times?: number;
}

export interface ApiFaults {
  fail(fault: ChosenFault): void;
  /** The seed decides which calls fail by their order, and Terraform's order varies from run to run. */
  failAtRandom(faults: RandomFaults): void;
  /** Ends every fault, and returns the calls that failed since the last `clear`. */
  clear(): FailedCall[];
  stop(): void;
}

type Rule = (call: ApiCall) => FaultStatus | undefined;

const STATUSES: FaultStatus[] = [401, 403, 500];

function callOf({ method = "", url = "", headers }: IncomingMessage): ApiCall {
  const { pathname, searchParams } = new URL(url, "https://127.0.0.1");
  return { method, path: pathname, dryRun: searchParams.has("dryRun"), userAgent: headers["user-agent"] ?? "" };
}

function matches(pattern: CallPattern, call: ApiCall) {
  const fits = (wanted: string | RegExp | undefined, text: string) =>
    wanted === undefined || (typeof wanted === "string" ? wanted === text : wanted.test(text));
  if (pattern.dryRun !== undefined && pattern.dryRun !== call.dryRun) return false;
  return fits(pattern.method, call.method) && fits(pattern.path, call.path) && fits(pattern.userAgent, call.userAgent);
}

function chosenRule({ status, times = 1, skip = 0, when = () => true, ...pattern }: ChosenFault): Rule {
  let seen = 0;
  return (call) => {
    if (!matches(pattern, call) || !when()) return undefined;
    seen += 1;
    return seen > skip && seen <= skip + times ? status : undefined;
  };
}

function randomRule({ seed, probability, times = Infinity, ...pattern }: RandomFaults): Rule {
  const random = new Random(seed);
  let failures = 0;
  return (call) => {
    if (failures >= times || !matches(pattern, call) || !random.chance(probability)) return undefined;
    failures += 1;
    return random.pick(STATUSES);
  };
}

/** The Status object that kube-apiserver sends with such a code. */
function statusObject({ status, method, path }: FailedCall) {
  const details = {
    401: { reason: "Unauthorized", message: "Unauthorized" },
    403: { reason: "Forbidden", message: `forbidden: User "deployer" cannot ${method.toLowerCase()} path "${path}"` },
    500: { reason: "InternalError", message: "Internal error occurred: etcdserver: request timed out" },
  };
  return { kind: "Status", apiVersion: "v1", metadata: {}, status: "Failure", ...details[status], code: status };
}

/**
 * Call this before the first deploy, because the stacks record the cluster's endpoint. It changes `lab.env`.
 * The lab's kubeconfig keeps the real endpoint, so the test's own kubectl and helm never fail.
 * A call that fails does not reach the API server.
 */
export async function startApiFaults(lab: Lab): Promise<ApiFaults> {
  let rules: Rule[] = [];
  const failed: FailedCall[] = [];

  const front = await startApiFront(lab, (request) => {
    const call = callOf(request);
    for (const rule of rules) {
      const status = rule(call);
      if (!status) continue;
      failed.push({ ...call, status });
      return statusObject({ ...call, status });
    }
    return undefined;
  });

  return {
    fail: (fault) => void rules.push(chosenRule(fault)),
    failAtRandom: (faults) => void rules.push(randomRule(faults)),
    clear() {
      rules = [];
      return failed.splice(0);
    },
    stop: front.stop,
  };
}
