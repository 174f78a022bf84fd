/** Text that every template language in reach would like to interpret. */
export const AWKWARD = '${HOSTNAME} %{x} $${y} \\n "q" $$${z} %%{w} ${TfToken[TOKEN.0]} 1e5 $';

export const role = (name: string) => `arn:aws:iam::123456789012:role/${name}`;

export const config = (more: object = {}) => ({ name: "demo", region: "ap-northeast-1", version: "1.36", ...more });

export const object = (apiVersion: string, kind: string, name: string, more: object = {}, metadata: object = {}) => ({
  apiVersion,
  kind,
  metadata: { name, ...metadata },
  ...more,
});

export const namespace = (name: string) => object("v1", "Namespace", name);

export const nodeClass = (name = "general", spec: object = {}) =>
  object("eks.amazonaws.com/v1", "NodeClass", name, {
    spec: {
      role: "${node_role_name}",
      subnetSelectorTerms: "${private_subnet_terms}",
      securityGroupSelectorTerms: [{ id: "${node_security_group_id}" }],
      ...spec,
    },
  });

export const nodePool = (name = "general", className = "general", template: object = {}, spec: object = {}) =>
  object("karpenter.sh/v1", "NodePool", name, {
    spec: {
      template: {
        metadata: { labels: { workload: name } },
        spec: {
          nodeClassRef: { group: "eks.amazonaws.com", kind: "NodeClass", name: className },
          requirements: [{ key: "kubernetes.io/arch", operator: "In", values: ["amd64"] }],
          ...template,
        },
      },
      ...spec,
    },
  });

export const pod = (name: string, spec: object = {}) =>
  object("v1", "Pod", name, { spec: { containers: [{ name: "web", image: "nginx" }], ...spec } });

/** A pod that only this pool can run. */
export const podOn = (pool: string, name: string) =>
  pod(name, {
    nodeSelector: { "karpenter.sh/nodepool": pool },
    tolerations: [{ operator: "Exists", effect: "NoSchedule", key: "CriticalAddonsOnly" }],
  });

/** The `spec` of a workload whose pods have the label `app`. */
export const workloadSpec = (app: string, podSpec: object = {}, more: object = {}) => ({
  selector: { matchLabels: { app } },
  template: { metadata: { labels: { app } }, spec: { containers: [{ name: "main", image: "nginx" }], ...podSpec } },
  ...more,
});

export const claim = (name: string, spec: object = {}, metadata: object = {}) =>
  object(
    "v1",
    "PersistentVolumeClaim",
    name,
    { spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "4Gi" } }, ...spec } },
    metadata,
  );

/** The CRD of kind Widget in `example.com`, whose `spec.colour` is immutable. */
export const widgetCrd = (spec: object = {}) => {
  const colour = { type: "string", "x-kubernetes-validations": [{ rule: "self == oldSelf", message: "is immutable" }] };
  const properties = { spec: { type: "object", properties: { colour, size: { type: "integer" } } } };
  const schema = { openAPIV3Schema: { type: "object", properties } };
  const versions = ["v1beta1", "v1"].map((name) => ({ name, served: true, storage: name === "v1", schema }));
  return object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.example.com", {
    spec: {
      group: "example.com",
      scope: "Namespaced",
      names: { kind: "Widget", plural: "widgets" },
      versions,
      ...spec,
    },
  });
};

/** A capability with every setting of Argo CD. */
export const ARGO_CD = {
  type: "ARGOCD",
  argoCd: {
    idcInstanceArn: "arn:aws:sso:::instance/ssoins-0123456789abcdef",
    idcRegion: "us-east-1",
    namespace: "gitops",
    rbacRoleMappings: [{ role: "ADMIN", identities: [{ type: "SSO_GROUP", id: "platform" }] }],
    vpceIds: ["vpce-0123456789abcdef0"],
  },
};
