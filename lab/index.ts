// The lab's API for the `ekstack` commands. Only the daemon loads the servers, so importing this file stays fast.
export type { Conditions } from "./conditions";
export { asShell } from "./host/environment";
export { labExec } from "./host/exec";
export { labMissing } from "./host/install";
export {
  joinMachine,
  labDown,
  labEnv,
  labSettings,
  labStatus,
  type LabStatus,
  labUp,
  setConditions,
} from "./host/lifecycle";
