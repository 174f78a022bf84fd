import { kubeObjectsInStack, type StackJson } from "../../clients/terraform/app";
import { isRecord, valueAt } from "../../data/values";
import { REMOVED_SUBNETS_DATA_SOURCE } from "../../eks/terraform-addresses";
import type { StackName } from "../../eks/names";
import { partitionOf } from "../../eks/regions";
import { evaluateTemplate, mapSequentially, type EvaluationScope, extendScope } from "./expression";
import { ATTRIBUTE_PLACEHOLDERS } from "./placeholders";
import { LazyObject, valueToString, UnknownValue } from "./value";

type BlockBody = Record<string, unknown>;

/** One instance of a resource or data source, with the values that its block gives it. */
export interface EvaluatedResource {
  stack: StackName;
  /** Starts with `data.` for a data source. */
  type: string;
  address: string;
  /** The instance key, if the block has `for_each`. */
  key?: string;
  values: BlockBody;
  /** Why the resource exists. The stacks write it into the block's `//` comment with `because`. */
  reason?: string;
}

/** Evaluates every resource of both stacks from their Terraform JSON. */
export async function evaluateResources(stacks: Record<StackName, object>): Promise<EvaluatedResource[]> {
  const cluster = new StackEvaluator("cluster", stacks.cluster);
  const kube = new StackEvaluator("kube", inlineKubectlManifests(stacks.kube), cluster);
  return [...(await cluster.resources()), ...(await kube.resources())];
}

/**
 * Replaces each `kubectl_manifest` body with its parsed object. The provider takes the object as a JSON string, which
 * would hide which of its fields refers to which resource.
 */
function inlineKubectlManifests(json: StackJson): object {
  const objects = Object.entries(kubeObjectsInStack(json)).map(([address, manifest]) => [
    address.replace(/.*\./, ""),
    { manifest },
  ]);
  return { ...json, resource: { ...json.resource, kubectl_manifest: Object.fromEntries(objects) as object } };
}

/** The keys of a block that are Terraform meta-arguments, or that an explanation does not need. */
const SKIPPED_KEYS = [
  "//",
  "count",
  "for_each",
  "depends_on",
  "lifecycle",
  "provider",
  "provisioner",
  "dynamic",
  "user_data",
];
/** The data sources that represent an existing part of the cluster, and so are explained like resources. */
const EXPLAINED_DATA_SOURCES = ["aws_vpc", "aws_subnet", "aws_eks_cluster"];

class ResourceInstance extends LazyObject {
  constructor(
    readonly resource: Omit<EvaluatedResource, "values">,
    readonly values: () => Promise<BlockBody>,
    get: (name: string) => Promise<unknown>,
  ) {
    super(resource.address, get);
  }
}

/** Evaluates the Terraform JSON of one stack lazily: each value is computed when it is first requested. */
class StackEvaluator {
  private readonly cache = new Map<string, unknown>();

  constructor(
    private readonly stack: StackName,
    private readonly json: object,
    /** The stack whose outputs this one reads. */
    private readonly upstream?: StackEvaluator,
  ) {}

  private get partition(): string {
    return partitionOf(valueToString(valueAt(this.json, ["provider", "aws", 0, "region"])) ?? "");
  }

  async resources(): Promise<EvaluatedResource[]> {
    const blockPaths = (section: string, isWanted: (type: string, body: unknown) => boolean): string[][] =>
      Object.entries((valueAt(this.json, [section]) ?? {}) as Record<string, BlockBody>).flatMap(
        ([type, bodiesByName]) =>
          Object.keys(bodiesByName).flatMap((name) =>
            isWanted(type, bodiesByName[name]) ? [[section, type, name]] : [],
          ),
      );
    const pathsToEvaluate = [
      ...blockPaths(
        "resource",
        (type, body) =>
          type.startsWith("aws_") || /^(NodeClass|ServiceAccount)$/.test(String(valueAt(body, ["manifest", "kind"]))),
      ),
      ...blockPaths("data", (type) => EXPLAINED_DATA_SOURCES.includes(type)).filter(
        ([, , name]) => name !== REMOVED_SUBNETS_DATA_SOURCE,
      ),
    ];
    const evaluatedBlocks = await mapSequentially(pathsToEvaluate, (path) => this.evaluateBlock(path));
    const instances = evaluatedBlocks.flatMap((each) =>
      isRecord(each) ? Object.values(each) : [each].flat(),
    ) as ResourceInstance[];
    return mapSequentially(instances, async ({ resource, values }) => ({ ...resource, values: await values() }));
  }

  private readonly scope: EvaluationScope = (root) => {
    const lazyNamespace = (name: string, get: (key: string) => unknown): LazyObject =>
      new LazyObject(name, (key) => Promise.resolve(get(key)));
    if (root === "local")
      return lazyNamespace(root, (name) => this.evaluateNamedValue(`local.${name}`, ["locals", name]));
    if (root === "data")
      return lazyNamespace(root, (type) => lazyNamespace(type, (name) => this.evaluateBlock(["data", type, name])));
    return valueAt(this.json, ["resource", root])
      ? lazyNamespace(root, (name) => this.evaluateBlock(["resource", root, name]))
      : new UnknownValue(root);
  };

  private evaluateNamedValue(name: string, path: string[]): Promise<unknown> {
    return this.memoize(name, () => this.evaluateJson(valueAt(this.json, path), this.scope));
  }

  /** Caches a value by name. While the value is being computed it is unknown, which breaks a reference cycle. */
  private async memoize(name: string, compute: () => Promise<unknown>): Promise<unknown> {
    if (!this.cache.has(name)) {
      this.cache.set(name, new UnknownValue(name));
      this.cache.set(name, await compute());
    }
    return this.cache.get(name);
  }

  /** Evaluates a reference to a block: one instance, a list of instances for `count`, or a map for `for_each`. */
  private evaluateBlock(path: string[]): Promise<unknown> {
    const [section, kind = "", name] = path;
    const type = section === "data" ? `data.${kind}` : kind;
    const address = `${type}.${name}`;
    return this.memoize(address, async () => {
      const body = valueAt(this.json, path);
      if (!isRecord(body)) return new UnknownValue(address);
      const { upstream } = this;
      if (upstream && name === "cluster" && /^(terraform_remote_state|tfe_outputs)$/.test(kind)) {
        const outputs = new LazyObject(address, (output) =>
          upstream.evaluateNamedValue(output, ["output", output, "value"]),
        );
        return { outputs, nonsensitive_values: outputs };
      }
      const instanceAt = (index: string, variables: BlockBody, key?: string): ResourceInstance =>
        this.createInstance(
          { stack: this.stack, type, address: address + index, key },
          body,
          extendScope(this.scope, variables),
        );
      if (!("count" in body || "for_each" in body)) return instanceAt("", {});
      const countOrCollection = await this.evaluateJson(body.count ?? body.for_each, this.scope);
      if (countOrCollection instanceof UnknownValue) {
        // The number of instances is unknown, so one instance represents them all, under any key.
        const representativeInstance = instanceAt("[*]", {});
        return "count" in body
          ? [representativeInstance]
          : Object.assign(representativeInstance, { get: () => Promise.resolve(representativeInstance) });
      }
      if ("count" in body)
        return Array.from({ length: Number(countOrCollection) }, (_, index) =>
          instanceAt(`[${index}]`, { count: { index } }),
        );
      return Object.fromEntries(
        forEachEntriesOf(countOrCollection).map(([key, value]) => [
          key,
          instanceAt(`[${JSON.stringify(key)}]`, { each: { key, value } }, key),
        ]),
      );
    });
  }

  private createInstance(
    resource: Omit<EvaluatedResource, "values">,
    body: BlockBody,
    scope: EvaluationScope,
  ): ResourceInstance {
    const { type, address } = resource;
    const evaluateAttribute = (name: string): Promise<unknown> =>
      this.memoize(`${address}.${name}`, async () => {
        const attributeJson = { [name]: body[name], dynamic: { [name]: valueAt(body, ["dynamic", name]) } };
        const value = valueAt(await this.evaluateJson(attributeJson, scope), [name]);
        // A role whose name Terraform generates is named by its address, so that roles can be told apart.
        return value ?? (name === "name" && type === "aws_iam_role" ? `(${address})` : undefined);
      });
    const get = async (name: string): Promise<unknown> => {
      const value =
        (await ATTRIBUTE_PLACEHOLDERS[type]?.[name]?.(evaluateAttribute, this.partition)) ??
        (await evaluateAttribute(name)) ??
        new UnknownValue(`${address}.${name}`);
      // AWS adds attributes to a block, such as the cluster security group's id to vpc_config, so a missing one is
      // unknown.
      if (!isRecord(value) || type === "terraform_data" || name === "tags") return value;
      return [
        new LazyObject(`${address}.${name}`, (key) =>
          Promise.resolve(value[key] ?? new UnknownValue(`${address}.${name}.0.${key}`)),
        ),
      ];
    };
    const attributeNames = [...new Set(["name", ...Object.keys(body), ...Object.keys(body.dynamic ?? {})])].filter(
      (name) => !SKIPPED_KEYS.includes(name),
    );
    const values = async (): Promise<BlockBody> =>
      Object.fromEntries(
        await mapSequentially(attributeNames, async (name) => [name, await evaluateAttribute(name)] as const),
      );
    return new ResourceInstance({ ...resource, reason: valueToString(valueAt(body, ["//", "reason"])) }, values, get);
  }

  private async evaluateJson(json: unknown, scope: EvaluationScope): Promise<unknown> {
    if (Array.isArray(json)) return mapSequentially(json, (item) => this.evaluateJson(item, scope));
    if (typeof json === "string") {
      // A function that gets an invalid argument fails in Terraform too, and the plan reports the reason.
      return evaluateTemplate(json, scope).catch(() => new UnknownValue(json.replace(/^\$\{(.*)\}$/s, "$1")));
    }
    if (!isRecord(json)) return json;
    const { dynamic, ...attributes } = json;
    const entries = await mapSequentially(
      Object.entries(attributes),
      async ([key, item]) =>
        [String(await this.evaluateJson(key, scope)), await this.evaluateJson(item, scope)] as const,
    );
    const dynamicBlocks = Object.entries(isRecord(dynamic) ? dynamic : {}).filter(([, block]) => isRecord(block)) as [
      string,
      BlockBody,
    ][];
    const expandedBlocks = await mapSequentially(
      dynamicBlocks,
      async ([name, { for_each, content, iterator = name }]) => {
        const countOrCollection = await this.evaluateJson(for_each, scope);
        const items: [unknown, unknown][] =
          countOrCollection instanceof UnknownValue
            ? [[countOrCollection, countOrCollection]]
            : forEachEntriesOf(countOrCollection);
        return [
          name,
          await mapSequentially(items, ([key, value]) =>
            this.evaluateJson(content, extendScope(scope, { [String(iterator)]: { key, value } })),
          ),
        ] as const;
      },
    );
    return Object.fromEntries([...entries, ...expandedBlocks]);
  }
}

function forEachEntriesOf(collection: unknown): [string, unknown][] {
  return Array.isArray(collection)
    ? collection.map((item) => [valueToString(item) ?? "", item])
    : Object.entries(collection ?? {});
}
