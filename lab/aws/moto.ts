import { existsSync, readFileSync } from "node:fs";
import { packagePath } from "../../src/data/package-path";
import { KNOWN_VERSIONS } from "../eks/rules/version";
import type { LabFolder } from "../host/folder";
import { programPathOf } from "../host/install";
import { LabProcess } from "../host/processes";

/** Starts moto. The process is returned at once, and `endpoint` resolves when moto is listening. */
export function startMoto(folder: LabFolder): { process: LabProcess; endpoint: Promise<string> } {
  const portFile = folder.path("moto.port");
  const moto = new LabProcess(
    folder,
    "moto",
    [programPathOf("moto", "python"), "-I", "-B", packagePath("lab/aws/launch_moto.py"), portFile, ...KNOWN_VERSIONS],
    {
      env: {
        HOME: folder.root,
        AWS_EC2_METADATA_DISABLED: "true",
        MOTO_IAM_LOAD_MANAGED_POLICIES: "true",
        // By default moto lets any page in the user's browser read its responses, including Terraform state in S3.
        MOTO_DISABLE_GLOBAL_CORS: "true",
      },
    },
  );
  const port = moto.waitUntil(() => existsSync(portFile) && readFileSync(portFile, "utf8"));
  return { process: moto, endpoint: port.then((value) => `http://127.0.0.1:${value}`) };
}
