import { generateKeyPairSync, randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { get } from "node:https";
import { CoreV1Api, KubeConfig, RbacAuthorizationV1Api, type V1PolicyRule } from "@kubernetes/client-node";
import type { LabFolder } from "../host/folder";
import { programPathOf } from "../host/install";
import { freePort } from "../host/ports";
import { LabProcess } from "../host/processes";
import { type AccessPolicyRules, accessPolicyRules } from "./access-policies";
import { type ServiceStub, startServiceStub } from "./service-stub";

export interface ControlPlaneOptions {
  /** The name used for the control plane's folder and log files. */
  label: string;
  /** The URL under which `authenticate` and `authorize` are served. */
  webhooks: string;
  /** Undefined for an IPv6 cluster. Its Services get IPv4 addresses, since the API server listens on 127.0.0.1. */
  serviceCidr?: string;
}

export interface ControlPlane {
  endpoint: string;
  /** Base64 of the PEM. */
  certificateAuthority: string;
  /** The kubeconfig of an administrator that needs no access entry. */
  kubeConfig: KubeConfig;
  policyRules: AccessPolicyRules;
  stop(): Promise<void>;
}

type Flags = Record<string, string | number | boolean>;

function kubeconfigFor(cluster: object, user: object = {}): string {
  return JSON.stringify({
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name: "lab", cluster }],
    users: [{ name: "lab", user }],
    contexts: [{ name: "lab", context: { cluster: "lab", user: "lab" } }],
    "current-context": "lab",
  });
}

/** The files and processes of one attempt to start a control plane. */
class ControlPlaneProcesses {
  private readonly processes: LabProcess[] = [];
  serviceStub?: ServiceStub;

  constructor(
    private readonly folder: LabFolder,
    private readonly label: string,
  ) {
    mkdirSync(this.path(""), { recursive: true });
  }

  path(name: string): string {
    return this.folder.path("clusters", this.label, name);
  }

  write(name: string, content: string | Buffer): string {
    writeFileSync(this.path(name), content, { mode: 0o600 });
    return this.path(name);
  }

  run(program: string, flags: Flags): LabProcess {
    const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
    const labProcess = new LabProcess(this.folder, `${this.label}-${program}`, [
      programPathOf("tools", program),
      ...args,
    ]);
    this.processes.push(labProcess);
    return labProcess;
  }

  async stop(): Promise<void> {
    await Promise.all(this.processes.map((running) => running.stop()));
    this.serviceStub?.stop();
    rmSync(this.path(""), { recursive: true, force: true });
  }
}

async function startEtcd(servers: ControlPlaneProcesses): Promise<string> {
  const [clientPort, peerPort] = await Promise.all([freePort(), freePort()]);
  const clientUrl = `http://127.0.0.1:${clientPort}`;
  const peerUrl = `http://127.0.0.1:${peerPort}`;
  const etcd = servers.run("etcd", {
    "data-dir": servers.path("etcd"),
    "listen-client-urls": clientUrl,
    "advertise-client-urls": clientUrl,
    "listen-peer-urls": peerUrl,
    "initial-advertise-peer-urls": peerUrl,
    "initial-cluster": `default=${peerUrl}`,
    "unsafe-no-fsync": true,
  });
  await etcd.waitUntil(async () => (await fetch(`${clientUrl}/health`).catch(() => undefined))?.ok);
  return clientUrl;
}

function authFlags(servers: ControlPlaneProcesses, webhooksUrl: string, adminToken: string): Flags {
  const writeWebhookConfig = (name: string): string =>
    servers.write(`${name}.json`, kubeconfigFor({ server: `${webhooksUrl}/${name}` }));
  return {
    "token-auth-file": servers.write("tokens.csv", `${adminToken},eks:lab,eks:lab,system:masters\n`),
    "authentication-token-webhook-config-file": writeWebhookConfig("authenticate"),
    "authentication-token-webhook-version": "v1",
    "authentication-token-webhook-cache-ttl": "0s",
    "authorization-mode": "Webhook,RBAC",
    "authorization-webhook-config-file": writeWebhookConfig("authorize"),
    "authorization-webhook-version": "v1",
    "authorization-webhook-cache-authorized-ttl": "0s",
    "authorization-webhook-cache-unauthorized-ttl": "0s",
  };
}

async function readPolicyRules(kubeConfig: KubeConfig): Promise<AccessPolicyRules> {
  const rbac = kubeConfig.makeApiClient(RbacAuthorizationV1Api);
  const readAggregatedRules = async (role: string): Promise<V1PolicyRule[]> =>
    (await rbac.readClusterRole({ name: `system:aggregate-to-${role}` })).rules ?? [];
  return accessPolicyRules({
    view: await readAggregatedRules("view"),
    edit: await readAggregatedRules("edit"),
    admin: await readAggregatedRules("admin"),
  });
}

function isApiServerReady(endpoint: string, ca: string, token: string): Promise<boolean> {
  return new Promise((resolve) => {
    const options = { ca, headers: { authorization: `Bearer ${token}` } };
    get(`${endpoint}/readyz`, options, (response) => resolve(response.resume().statusCode === 200)).on("error", () =>
      resolve(false),
    );
  });
}

async function startComponents(servers: ControlPlaneProcesses, options: ControlPlaneOptions): Promise<ControlPlane> {
  const etcdUrl = await startEtcd(servers);
  const token = randomBytes(24).toString("hex");
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const signingKey = servers.write("service-account.key", privateKey.export({ type: "sec1", format: "pem" }));
  const port = await freePort();
  const endpoint = `https://127.0.0.1:${port}`;
  const serviceStub = (servers.serviceStub = await startServiceStub());
  const apiServer = servers.run("kube-apiserver", {
    "etcd-servers": etcdUrl,
    "bind-address": "127.0.0.1",
    "advertise-address": "127.0.0.1",
    "secure-port": port,
    // The reconciler refuses a loopback address as the endpoint of the `kubernetes` Service.
    "endpoint-reconciler-type": "none",
    "cert-dir": servers.path("certificates"),
    "service-cluster-ip-range": options.serviceCidr ?? "172.20.0.0/16",
    "service-account-issuer": "https://kubernetes.default.svc",
    "service-account-key-file": signingKey,
    "service-account-signing-key-file": signingKey,
    "allow-privileged": true,
    // No container runs in the lab, so an admission webhook would reject every request that it matches.
    "disable-admission-plugins": "MutatingAdmissionWebhook,ValidatingAdmissionWebhook",
    // A MutatingAdmissionPolicy replaces the EKS webhook that assigns pods to Fargate.
    "feature-gates": "MutatingAdmissionPolicy=true",
    "runtime-config": ["policies", "policybindings"]
      .map((kind) => `admissionregistration.k8s.io/v1beta1/mutatingadmission${kind}=true`)
      .join(","),
    "egress-selector-config-file": servers.write("egress.json", JSON.stringify(serviceStub.egressSelector)),
    ...authFlags(servers, options.webhooks, token),
  });

  // The API server generates its own certificate, and writes it to this file followed by the CA that signed it.
  const certificateChainPath = servers.path("certificates/apiserver.crt");
  const caCertificate = await apiServer.waitUntil(
    () =>
      existsSync(certificateChainPath) &&
      readFileSync(certificateChainPath, "utf8").match(/-----BEGIN[^]+?END CERTIFICATE-----\n/g)?.[1],
  );
  const certificateAuthority = Buffer.from(caCertificate).toString("base64");
  const adminKubeconfig = kubeconfigFor(
    { server: endpoint, "certificate-authority-data": certificateAuthority },
    { token },
  );
  const kubeConfig = new KubeConfig();
  kubeConfig.loadFromString(adminKubeconfig);
  // The controller manager gives up on an API server that is not healthy within ten seconds, as on a busy machine.
  await apiServer.waitUntil(() => isApiServerReady(endpoint, caCertificate, token));
  serviceStub.useCertificate({
    cert: readFileSync(certificateChainPath, "utf8"),
    key: readFileSync(servers.path("certificates/apiserver.key"), "utf8"),
  });
  const rules = await apiServer.waitUntil(() => readPolicyRules(kubeConfig).catch(() => undefined));

  const commonFlags = {
    kubeconfig: servers.write("admin.json", adminKubeconfig),
    "secure-port": 0,
    "leader-elect": false,
  };
  servers.run("kube-scheduler", commonFlags);
  const controllerManager = servers.run("kube-controller-manager", {
    ...commonFlags,
    "service-account-private-key-file": signingKey,
    "root-ca-file": servers.write("authority.crt", caCertificate),
    // By default the controller manager would create a folder under /usr.
    "flex-volume-plugin-dir": servers.path("volume-plugins"),
  });
  // No pod can be created until its service account exists.
  const core = kubeConfig.makeApiClient(CoreV1Api);
  await controllerManager.waitUntil(() =>
    core.readNamespacedServiceAccount({ namespace: "default", name: "default" }).catch(() => undefined),
  );
  return { endpoint, certificateAuthority, kubeConfig, policyRules: rules, stop: () => servers.stop() };
}

/** Starts etcd, kube-apiserver, the scheduler and the controller manager, and waits until they can take a pod. */
export async function startControlPlane(folder: LabFolder, options: ControlPlaneOptions): Promise<ControlPlane> {
  for (let attempt = 1; ; attempt++) {
    const servers = new ControlPlaneProcesses(folder, options.label);
    try {
      return await startComponents(servers, options);
    } catch (error) {
      await servers.stop();
      if (attempt === 3 || !String(error).includes("address already in use")) throw error;
    }
  }
}
