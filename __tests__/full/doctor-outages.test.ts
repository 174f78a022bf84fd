// One outage after another on a healthy cluster. `doctor` must name the cause of each first, and nothing once it is over.
import { claim, config, namespace, object, pod, workloadSpec } from "../support/builders";
import { chartFiles } from "../support/charts";
import { Checkout, ok } from "../support/checkout";
import { doctor } from "../support/doctor";
import { startLab, until } from "../support/lab";
import { deployment } from "../support/migration";

let checkout: Checkout;
beforeAll(async () => {
  checkout = new Checkout(await startLab());
  checkout.write({ "eks.yaml": config({ manifests: false, secretsEncryption: false, network: { zones: 2 } }) });
  await checkout.deploy("cluster", "kube");
  await checkout.apply(pod("bystander"));
  await checkout.running("bystander");
});
afterAll(() => checkout?.lab.stop());

const ADMISSION = "admissionregistration.k8s.io/v1";
const web = (podSpec = {}, container = {}) => deployment("web", podSpec, container, 3);
const quota = (hard: object) => object("v1", "ResourceQuota", "team", { spec: { hard } });
const service = (spec = {}) =>
  object("v1", "Service", "web", { spec: { selector: { app: "web" }, ports: [{ port: 443 }], ...spec } });
const webhook = object(ADMISSION, "ValidatingWebhookConfiguration", "policy", {
  webhooks: [
    {
      name: "policy.example.com",
      clientConfig: { service: { namespace: "default", name: "web" } },
      rules: [{ apiGroups: ["example.com"], apiVersions: ["*"], operations: ["CREATE"], resources: ["*"] }],
      sideEffects: "None",
      admissionReviewVersions: ["v1"],
    },
  ],
});
const apiService = object("apiregistration.k8s.io/v1", "APIService", "v1.metrics.example.com", {
  spec: {
    group: "metrics.example.com",
    version: "v1",
    service: { namespace: "default", name: "web" },
    groupPriorityMinimum: 1,
    versionPriority: 1,
  },
});
const ingress = object("networking.k8s.io/v1", "Ingress", "web", {
  spec: { ingressClassName: "nginx", defaultBackend: { service: { name: "web", port: { number: 80 } } } },
});
const withClaim = (storageClassName: string) => [
  claim("data", { storageClassName }),
  web({ volumes: [{ name: "data", persistentVolumeClaim: { claimName: "data" } }] }),
];
const restricted = namespace("strict");
restricted.metadata.labels = { "pod-security.kubernetes.io/enforce": "restricted" };

/** No container runs in the lab, so this writes the status that a kubelet would report for the pod "web". */
const reportContainer = (status: object, since?: string) => async () => {
  await checkout.running("web");
  const patch = {
    conditions: [{ type: "Ready", status: "False", lastTransitionTime: since }],
    containerStatuses: [{ name: "web", image: "nginx", imageID: "", ready: false, restartCount: 0, ...status }],
  };
  const flags = ["--subresource=status", "--type=merge", "--patch", JSON.stringify({ status: patch })];
  ok(await checkout.kubectl(["patch", "pod/web", ...flags]));
};
const crash = (terminated: object) =>
  reportContainer({ restartCount: 4, state: { waiting: { reason: "CrashLoopBackOff" } }, lastState: { terminated } });

const helm = (...args: string[]) => checkout.run("helm", args);
async function installBrokenChart() {
  checkout.write(
    chartFiles("chart", "web", "1.0.0", {
      "service.yaml": JSON.stringify(service({ clusterIP: "192.0.2.1" }), null, 1),
    }),
  );
  expect((await helm("install", "web", "./chart")).exitCode).toBe(1);
}

interface Outage {
  /** Applied in this order, each once the one before it has been accepted. */
  objects: object[];
  cause?: () => Promise<void>;
  rule: string;
  says: RegExp;
}

const OUTAGES: Record<string, Outage> = {
  "a quota on pods": { objects: [quota({ pods: 2 }), web()], rule: "quota-exceeded", says: /1 of its 3 pods.*team/ },
  "a quota that asks for requests": {
    objects: [quota({ "requests.cpu": 4 }), object("apps/v1", "StatefulSet", "web", { spec: workloadSpec("web") })],
    rule: "quota-exceeded",
    says: /^StatefulSet default\/web .*must specify requests.cpu/,
  },
  "a missing service account": {
    objects: [web({ serviceAccountName: "api" })],
    rule: "service-account-missing",
    says: /0 of its 3 pods.*"api"/,
  },
  "a DaemonSet's missing service account": {
    objects: [object("apps/v1", "DaemonSet", "web", { spec: workloadSpec("web", { serviceAccountName: "agent" }) })],
    rule: "service-account-missing",
    says: /^DaemonSet default\/web .*"agent"/,
  },
  "Pod Security": {
    objects: [
      restricted,
      object("apps/v1", "Deployment", "web", { spec: workloadSpec("web") }, { namespace: "strict" }),
    ],
    rule: "admission-denied",
    says: /violates PodSecurity/,
  },
  "a LimitRange": {
    objects: [
      object("v1", "LimitRange", "small", { spec: { limits: [{ type: "Container", max: { memory: "1Gi" } }] } }),
      web({}, { resources: { limits: { memory: "2Gi" } } }),
    ],
    rule: "admission-denied",
    says: /maximum memory/,
  },
  "a Job's missing PriorityClass": {
    objects: [
      object("batch/v1", "Job", "web", {
        spec: { template: { spec: pod("web", { restartPolicy: "Never", priorityClassName: "high" }).spec } },
      }),
    ],
    rule: "admission-denied",
    says: /^Job default\/web .*no PriorityClass with name high/,
  },
  "a selector that no pool has": {
    objects: [web({ nodeSelector: { team: "shop" } })],
    rule: "pod-fits-nowhere",
    says: /team/,
  },
  "a crash loop": { objects: [pod("web")], cause: crash({ exitCode: 2 }), rule: "pod-crashing", says: /exited with 2/ },
  "too little memory": {
    objects: [pod("web")],
    cause: crash({ exitCode: 137, reason: "OOMKilled" }),
    rule: "pod-crashing",
    says: /ran out of memory/,
  },
  "a missing image": {
    objects: [pod("web")],
    cause: reportContainer({ state: { waiting: { reason: "ImagePullBackOff" } } }),
    rule: "pod-not-starting",
    says: /ImagePullBackOff/,
  },
  "a probe that fails": {
    objects: [pod("web")],
    cause: reportContainer({ state: { running: {} } }, "2020-01-01T00:00:00Z"),
    rule: "pod-not-ready",
    says: /since 2020/,
  },
  "a webhook that was uninstalled": { objects: [webhook], rule: "webhook-unavailable", says: /does not exist/ },
  "a webhook whose pods cannot be created": {
    objects: [service(), webhook, web({ serviceAccountName: "policy" })],
    rule: "service-account-missing",
    says: /"policy"/,
  },
  "an aggregated API without pods": {
    objects: [service(), apiService],
    rule: "api-service-unavailable",
    says: /no Ready pod/,
  },
  "a missing IngressClass": { objects: [ingress], rule: "load-balancer-no-address", says: /IngressClass "nginx"/ },
  "a missing StorageClass": {
    objects: withClaim("fast"),
    rule: "claim-not-bound",
    says: /"fast" does not exist.\nPending because of it: default\/web-/,
  },
  "a missing CSI driver": {
    objects: [
      object("storage.k8s.io/v1", "StorageClass", "efs", { provisioner: "efs.csi.aws.com" }),
      ...withClaim("efs"),
    ],
    rule: "claim-not-bound",
    says: /driver efs.csi.aws.com/,
  },
  "a failed release": {
    objects: [],
    cause: installBrokenChart,
    rule: "release-failed",
    says: /default\/web is failed/,
  },
};

const firstFinding = async () => (await doctor(checkout))[0];

test.each(Object.entries(OUTAGES))("%s", async (_, { objects, cause, rule, says }) => {
  await until("a healthy cluster", async () => !(await firstFinding()));
  try {
    for (const each of objects) {
      await checkout.apply(each);
      if (each.kind === "ResourceQuota")
        await until("the quota to count", async () => (await checkout.get("resourcequota/team")).status.used);
    }
    await cause?.();
    await until("the cause to come first", async () => {
      expect(await firstFinding()).toMatchObject({ rule, severity: "error", message: expect.stringMatching(says) });
      return true;
    });
  } finally {
    const input = JSON.stringify({ apiVersion: "v1", kind: "List", items: objects.toReversed() });
    if (objects.length) await checkout.kubectl(["delete", "--ignore-not-found", "-f", "-"], { input });
    else await helm("uninstall", "web");
  }
});

test("afterwards the cluster is well, in one line", async () => {
  await until("a healthy cluster", async () => !(await firstFinding()));
  expect(ok(await checkout.ekstack(["doctor"])).stdout).toBe('Examined "demo": no findings.');
});
