import * as z from "zod";
import { labelValue, qualifiedName } from "../../config/kubernetes-names";
import { DURATION_PATTERN } from "../../eks/kubernetes/duration";
import { QUANTITY_PATTERN } from "../../eks/kubernetes/quantity";

export const DEFAULT_EXPIRE_AFTER = "336h";

const DURATION_DESCRIPTION = "a duration in whole hours, minutes and seconds, such as 48h or 1h30m";
const durationOrNever = z.string().regex(/^((\d+[hms])+|Never)$/, DURATION_DESCRIPTION);

/** Amounts by resource name. Kubernetes takes a whole number or a string here, never a fraction. */
export const resourceList = z.record(
  z.string(),
  z.union([z.int(), z.string().regex(QUANTITY_PATTERN, "a quantity such as 500m, 64 or 256Gi")]),
);

const requirement = z.strictObject({
  key: qualifiedName.max(316),
  operator: z.enum(["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"]),
  values: z.array(z.string()).optional(),
  minValues: z.int().min(1).max(50).optional(),
});

const taint = z.strictObject({
  key: qualifiedName,
  value: qualifiedName.optional(),
  effect: z.enum(["NoSchedule", "PreferNoSchedule", "NoExecute"]),
  timeAdded: z.string().optional(),
});

/** The fields that a pool's template shares with the NodeClaims created from it. */
export const nodeTemplateSpec = z.strictObject({
  nodeClassRef: z.strictObject({
    group: z.string().regex(/^[^/]+$/, "eks.amazonaws.com, with no version"),
    kind: z.string().min(1),
    name: z.string().min(1),
  }),
  requirements: z.array(requirement).max(100),
  taints: z.array(taint).optional(),
  startupTaints: z.array(taint).optional(),
  expireAfter: durationOrNever.default(DEFAULT_EXPIRE_AFTER),
  terminationGracePeriod: z.string().regex(DURATION_PATTERN, DURATION_DESCRIPTION).optional(),
});

const budget = z.strictObject({
  nodes: z
    .string()
    .regex(/^(\d+|\d\d?%|100%)$/, 'a count or a percentage in quotes, such as "2" or "10%"')
    .default("10%"),
  reasons: z.array(z.enum(["Underutilized", "Empty", "Drifted", "NodeNotHealthy"])).optional(),
  schedule: z
    .string()
    .regex(
      /^@(annually|yearly|monthly|weekly|daily|midnight|hourly)|(.+\s){4}.+$/,
      "five cron fields, or a name such as @daily",
    )
    .optional(),
  duration: z
    .string()
    .regex(/^(\d+h|\d+m|\d+h\d+m)(0s)?$/, "hours and minutes, such as 8h or 1h30m")
    .optional(),
});

const disruption = z.strictObject({
  consolidateAfter: durationOrNever,
  consolidationPolicy: z
    .enum(["WhenEmpty", "WhenEmptyOrUnderutilized", "Balanced"])
    .default("WhenEmptyOrUnderutilized"),
  budgets: z
    .array(budget)
    .max(50)
    .default([{ nodes: "10%" }]),
});

/** The `spec` of a NodePool, field by field. Rules that span fields are not here. */
export const nodePoolSpec = z.strictObject({
  template: z.strictObject({
    metadata: z
      .strictObject({
        labels: z.record(z.string(), labelValue).meta({ maxProperties: 100 }),
        annotations: z.record(z.string(), z.string()),
      })
      .partial()
      .optional(),
    spec: nodeTemplateSpec,
  }),
  disruption: disruption.prefault({ consolidateAfter: "0s" }),
  limits: resourceList.optional(),
  weight: z.int().min(1).max(100).optional(),
  replicas: z.int().min(0).optional(),
});
export type NodePoolSpec = z.output<typeof nodePoolSpec>;

/** The grace period of a node whose pool sets none. It appears only on the NodeClaim. */
export const DEFAULT_TERMINATION_GRACE_PERIOD = "24h";
/** The most that `expireAfter` and the grace period may add up to: 21 days. */
export const MAX_NODE_LIFETIME = "504h";
