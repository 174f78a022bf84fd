import * as z from "zod";
import { isRecord, formatKeyPath, valueAt } from "../data/values";
import { QUANTITY_PATTERN } from "../eks/kubernetes/quantity";

const quantity = z.union([z.number().min(0), z.string().regex(QUANTITY_PATTERN, "not a quantity")], "not a quantity");
const quantities = z.record(z.string(), quantity).optional();
const resources = z.object({ requests: quantities, limits: quantities }).optional();
const optionalString = z.string().optional();
const labelValue = z.string("a label's value must be in quotes").regex(/^[\w.-]*$/, "not a label's value");
const labels = z.record(z.string(), labelValue).optional();

const requirements = z
  .array(
    z.object({
      key: z.string(),
      operator: z.enum(["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"]),
      values: z.array(labelValue).optional(),
    }),
  )
  .optional();

export const nodeSelector = z.object({
  nodeSelectorTerms: z.array(z.object({ matchExpressions: requirements, matchFields: requirements })).min(1),
});

const labelSelector = z.object({ matchLabels: labels, matchExpressions: requirements }).optional();

const podAffinityTerms = z
  .object({
    requiredDuringSchedulingIgnoredDuringExecution: z
      .array(
        z.object({
          topologyKey: z.string(),
          labelSelector,
          namespaces: z.array(z.string()).optional(),
          namespaceSelector: labelSelector,
        }),
      )
      .optional(),
  })
  .optional();

const container = z.object({
  name: z.string(),
  image: z.string(),
  restartPolicy: optionalString,
  resources,
  securityContext: z.object({ privileged: z.unknown().optional() }).optional(),
  ports: z
    .array(z.object({ containerPort: z.unknown().optional(), hostPort: z.int().optional(), protocol: optionalString }))
    .optional(),
});

export const claimSpec = z.object({
  storageClassName: optionalString,
  volumeName: optionalString,
  accessModes: z.array(z.string()).optional(),
});

const tolerations = z
  .array(
    z
      .object({
        key: optionalString,
        operator: z.enum(["", "Equal", "Exists"]).optional(),
        value: optionalString,
        effect: z.enum(["", "NoSchedule", "PreferNoSchedule", "NoExecute"]).optional(),
      })
      .refine(({ operator, value }) => operator !== "Exists" || !value, "a toleration with Exists takes no value")
      .refine(({ operator, key }) => operator === "Exists" || key, "a toleration without a key needs Exists"),
  )
  .optional();

/** What a RuntimeClass adds to its pods. */
export const runtimeClass = z.object({
  overhead: z.object({ podFixed: quantities }).optional(),
  scheduling: z.object({ nodeSelector: labels, tolerations }).optional(),
});

/** The fields of a pod that affect where it runs. */
export const podSpec = z.object({
  containers: z.array(container).min(1),
  initContainers: z.array(container).optional(),
  resources,
  overhead: quantities,
  nodeName: optionalString,
  nodeSelector: labels,
  os: z.object({ name: z.string() }).optional(),
  affinity: z
    .object({
      nodeAffinity: z.object({ requiredDuringSchedulingIgnoredDuringExecution: nodeSelector.optional() }).optional(),
      podAffinity: podAffinityTerms,
      podAntiAffinity: podAffinityTerms,
    })
    .optional(),
  topologySpreadConstraints: z
    .array(
      z.object({
        topologyKey: z.string(),
        maxSkew: z.int().min(1),
        minDomains: z.int().optional(),
        whenUnsatisfiable: z.enum(["DoNotSchedule", "ScheduleAnyway"]),
        nodeTaintsPolicy: optionalString,
        nodeAffinityPolicy: optionalString,
        labelSelector,
      }),
    )
    .optional(),
  tolerations,
  hostNetwork: z.boolean().optional(),
  schedulerName: optionalString,
  runtimeClassName: optionalString,
  schedulingGates: z.array(z.object({ name: z.string() })).optional(),
  resourceClaims: z.array(z.object({ name: z.string() })).optional(),
  volumes: z
    .array(
      z.object({
        name: z.string(),
        persistentVolumeClaim: z.object({ claimName: z.string() }).optional(),
        ephemeral: z.object({ volumeClaimTemplate: z.object({ spec: claimSpec }) }).optional(),
        csi: z.object({ driver: z.string() }).optional(),
        awsElasticBlockStore: z.object({}).optional(),
        hostPath: z.unknown().optional(),
      }),
    )
    .optional(),
});

export type PodSpec = z.output<typeof podSpec>;
export type Container = z.output<typeof container>;
export type LabelSelector = z.output<typeof labelSelector>;

/** Returns the parsed data, or a message about the first field that is missing or invalid. */
export function parseOrExplain<T>(schema: z.ZodType<T>, data: unknown): T | string {
  const firstResult = schema.safeParse(data);
  if (firstResult.success) return firstResult.data;
  // Kubernetes treats a key with a null value as absent, and Helm charts render many such keys.
  const dataWithoutNulls = withoutNulls(data);
  const { data: value, error } = schema.safeParse(dataWithoutNulls);
  const [issue] = error?.issues ?? [];
  if (!issue) return value as T;
  const fieldName = formatKeyPath(issue.path) || "the spec";
  const invalidValue = valueAt(dataWithoutNulls, issue.path);
  if (invalidValue === undefined) return `${fieldName} is missing`;
  if (typeof invalidValue === "string" && invalidValue.includes("$")) return `${fieldName} is a placeholder`;
  const valueText = typeof invalidValue === "object" ? "" : ` ${JSON.stringify(invalidValue)}`;
  return `${fieldName}${valueText} is not valid (${issue.message.replace(/^Invalid \w+: /, "")})`;
}

function withoutNulls(data: unknown): unknown {
  if (Array.isArray(data)) return data.map(withoutNulls);
  if (!isRecord(data)) return data;
  const entries = Object.entries(data).filter(([, value]) => value !== null);
  return Object.fromEntries(entries.map(([key, value]) => [key, withoutNulls(value)]));
}
