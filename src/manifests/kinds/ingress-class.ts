import * as z from "zod";

export const AUTO_MODE_ALB = "eks.amazonaws.com/alb";
export const AUTO_MODE_NLB = "eks.amazonaws.com/nlb";

export const ingressClassSpec = z.strictObject({
  controller: z
    .string()
    .max(250)
    .regex(/^[a-z\d.-]+\/\S+$/, `a domain and a path, such as ${AUTO_MODE_ALB}`),
  parameters: z
    .strictObject({
      apiGroup: z.string().optional(),
      kind: z.string().min(1),
      name: z.string().min(1),
      scope: z.enum(["Cluster", "Namespace"]).optional(),
      namespace: z.string().optional(),
    })
    .refine(
      ({ scope, namespace }) => (scope === "Namespace") === (namespace !== undefined),
      "`scope: Namespace` and a namespace together, or neither",
    )
    .optional(),
});
