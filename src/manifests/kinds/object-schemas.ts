import * as z from "zod";
import { annotationKey, labelKey, labelValue, objectName } from "../../config/kubernetes-names";
import type { KnownKind } from "../../eks/kubernetes/object";
import { ingressClassSpec } from "./ingress-class";
import { ingressClassParamsSpec } from "./ingress-class-params";
import { nodeClassSpec } from "./node-class";
import { nodePoolSpec } from "./node-pool";
import { storageClassFields } from "./storage-class";

const UNCHECKED_METADATA_FIELDS =
  `generateName namespace finalizers ownerReferences uid resourceVersion generation selfLink
  creationTimestamp deletionTimestamp deletionGracePeriodSeconds managedFields`.split(/\s+/);

const metadata = z
  .strictObject({
    name: objectName,
    labels: z.record(labelKey, labelValue),
    annotations: z.record(annotationKey, z.string()),
    ...Object.fromEntries(UNCHECKED_METADATA_FIELDS.map((key) => [key, z.unknown()])),
  })
  .partial();

function objectSchema(apiVersion: string, fields: z.ZodRawShape): { apiVersion: string; schema: z.ZodType } {
  const commonFields = { apiVersion: z.literal(apiVersion), kind: z.string(), metadata };
  return { apiVersion, schema: z.strictObject({ ...commonFields, ...fields, status: z.unknown().optional() }) };
}

/** The kinds whose fields are checked, each as a whole object. */
export const OBJECT_SCHEMAS = {
  NodeClass: objectSchema("eks.amazonaws.com/v1", { spec: nodeClassSpec }),
  NodePool: objectSchema("karpenter.sh/v1", { spec: nodePoolSpec }),
  StorageClass: objectSchema("storage.k8s.io/v1", storageClassFields),
  IngressClass: objectSchema("networking.k8s.io/v1", { spec: ingressClassSpec }),
  IngressClassParams: objectSchema("eks.amazonaws.com/v1", { spec: ingressClassParamsSpec.optional() }),
} satisfies Partial<Record<KnownKind, unknown>>;
