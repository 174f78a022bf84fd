import * as z from "zod";

const strings = z.array(z.string());
const attributes = z.array(z.strictObject({ key: z.string().min(1).max(256), value: z.string().max(1024) }));
const tagKey = z.string().min(1).max(128);

const labelSelector = z.strictObject({
  matchLabels: z.record(z.string(), z.string()),
  matchExpressions: z.array(z.strictObject({ key: z.string(), operator: z.string(), values: strings.optional() })),
});

const listener = z.strictObject({
  port: z.int().min(1).max(65535),
  protocol: z.enum(["HTTP", "HTTPS"]),
  attributes: attributes.optional(),
});

const subnets = z.strictObject({
  ids: z.array(z.string().regex(/^subnet-[0-9a-f]+$/, "a subnet id such as subnet-0123456789abcdef0")),
  matchTags: z.array(z.strictObject({ key: tagKey, values: strings.optional() })),
});

/** The `spec` of Auto Mode's IngressClassParams. Tags and attributes are lists, not maps. */
export const ingressClassParamsSpec = z
  .strictObject({
    scheme: z.enum(["internal", "internet-facing"]),
    group: z.strictObject({
      name: z
        .string()
        .max(63)
        .regex(
          /^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/,
          "lower-case letters, digits, - and ., with a letter or digit at each end",
        ),
    }),
    ipAddressType: z.enum(["ipv4", "dualstack", "dualstack-without-public-ipv4"]),
    targetType: z.enum(["instance", "ip"]),
    loadBalancerName: z.string(),
    certificateARNs: strings,
    sslPolicy: z.string(),
    inboundCIDRs: strings,
    prefixListsIDs: strings,
    subnets: subnets.partial(),
    namespaceSelector: labelSelector.partial(),
    listeners: z.array(listener),
    tags: z.array(z.strictObject({ key: tagKey, value: z.string().max(256) })),
    loadBalancerAttributes: attributes,
    minimumLoadBalancerCapacity: z.strictObject({ capacityUnits: z.int().min(0) }),
    ipamConfiguration: z.strictObject({ ipv4IPAMPoolId: z.string() }).partial(),
  })
  .partial();
export type IngressClassParamsSpec = z.output<typeof ingressClassParamsSpec>;
