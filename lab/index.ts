// The lab's API for the `ekstack` commands. Only the daemon loads the servers, so importing this file stays fast.
export type { LabConditions } from "./conditions";
export { formatAsShellCommands } from "./host/environment";
export { labExec } from "./host/exec";
export { whyLabCannotStart } from "./host/install";
export {
  joinHybridMachine,
  labDown,
  labEnv,
  labEnvChanges,
  labStatus,
  type LabStatus,
  labUp,
  setConditions,
} from "./host/lifecycle";
