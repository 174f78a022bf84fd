// The process behind `ekstack lab up`. Its one argument is the working directory that the lab belongs to.
import { ADMIN_USER } from "./aws/arn";
import { startMoto } from "./aws/moto";
import type { LabConditions } from "./conditions";
import { grantCloudAccess } from "./host/cloud-access";
import { LabFolder } from "./host/folder";
import { isRunning, LabProcess } from "./host/processes";

function quit(reason: unknown, exitCode = 1): void {
  console.log("Stopping:", reason);
  void LabProcess.stopAll().then(() => process.exit(exitCode));
}

async function serve(folder: LabFolder): Promise<void> {
  const moto = startMoto(folder);
  // These modules are imported while moto starts, because each of the two takes a second or two.
  const [motoEndpoint, { serveAws }, { startCloud }, { TerraformRunner }] = await Promise.all([
    moto.endpoint,
    import("./server"),
    import("./cloud/server"),
    import("./cloud/runs/runner"),
  ]);
  void moto.process.ended.then(() => quit("moto has ended"));

  const conditions: LabConditions = { slow: false, throttle: false, page: false };
  const { account, awsEndpoint, eksEndpoint } = await serveAws(folder, motoEndpoint, conditions);
  const [keys, cloud] = await Promise.all([
    account.createUser(ADMIN_USER),
    startCloud(new TerraformRunner(folder, account), conditions),
  ]);
  grantCloudAccess(folder, cloud);
  folder.writeConnectionInfo({ pid: process.pid, awsEndpoint, eksEndpoint, cloudHostname: cloud.hostname, ...keys });
  // Exit if the lab's folder is deleted or moved, because no command could then find these processes to stop them.
  setInterval(() => isRunning(folder, process.pid) || quit("the lab's folder was deleted or moved", 0), 1000);
}

for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, () => quit(signal, 0));
process.on("uncaughtException", (error) => quit(error));
// One failed request of a controller is no reason to exit, which would lose every cluster.
process.on("unhandledRejection", (error) => console.error(error));

serve(new LabFolder(process.argv[2] ?? ".")).catch(quit);
