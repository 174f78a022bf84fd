import { existsSync, mkdirSync, readFileSync, realpathSync, renameSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";

/** The process id, endpoints and credentials that a running lab publishes for the commands that use it. */
export interface LabConnectionInfo {
  pid: number;
  awsEndpoint: string;
  eksEndpoint: string;
  cloudHostname: string;
  accessKeyId: string;
  secretAccessKey: string;
}

/** The files of the lab that belongs to one working directory. */
export class LabFolder {
  readonly root: string;

  constructor(readonly workingDirectory: string) {
    this.root = resolve(workingDirectory, ".ekstack", "lab");
  }

  create(): void {
    mkdirSync(this.root, { mode: 0o700 });
    writeFileSync(this.path("origin"), realpathSync(this.root));
  }

  /**
   * Whether this folder is a copy of another lab's. A checkout that was copied while its lab ran has these files too,
   * but the processes belong to the original.
   */
  isCopy(): boolean {
    return existsSync(this.path("origin")) && readFileSync(this.path("origin"), "utf8") !== realpathSync(this.root);
  }

  path(...parts: string[]): string {
    return join(this.root, ...parts);
  }

  get kubeconfig(): string {
    return this.path("kubeconfig");
  }

  logPath(name: string): string {
    return this.path("logs", `${name}.log`);
  }

  readLogTail(name: string): string {
    return readFileSync(this.logPath(name), "utf8").trim().split("\n").slice(-15).join("\n");
  }

  readConnectionInfo(): LabConnectionInfo | undefined {
    const file = this.path("lab.json");
    if (!existsSync(file)) return undefined;
    const text = readFileSync(file, "utf8");
    // A power cut can leave the file empty.
    return text ? (JSON.parse(text) as LabConnectionInfo) : undefined;
  }

  writeConnectionInfo(connectionInfo: LabConnectionInfo): void {
    writeFileSync(this.path("lab.json.new"), JSON.stringify(connectionInfo, null, 2));
    renameSync(this.path("lab.json.new"), this.path("lab.json"));
  }
}
