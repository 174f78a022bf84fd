import { objectsIn, type StackJson } from "../../clients/terraform/app";
import { isRecord, valueAt } from "../../data/values";
import { REMOVED_SUBNETS } from "../../eks/addresses";
import type { StackName } from "../../eks/names";
import { evaluateText, inOrder, type Scope, withNames } from "./expression";
import { STAND_INS } from "./stand-ins";
import { Lazy, textOf, Unknown } from "./value";

type Body = Record<string, unknown>;

/** One instance of a resource or data source, with the values that its block gives it. */
export interface Resource {
  stack: StackName;
  /** Starts with `data.` for a data source. */
  type: string;
  address: string;
  /** The instance key, if the block has `for_each`. */
  key?: string;
  values: Body;
  /** Why the resource exists. The stacks write it into the block's `//` comment with `because`. */
  reason?: string;
}

/** Evaluates every resource of both stacks from their Terraform JSON. */
export async function resourcesOf(stacks: Record<StackName, object>): Promise<Resource[]> {
  const cluster = new Module("cluster", stacks.cluster);
  const kube = new Module("kube", withObjectsInline(stacks.kube), cluster);
  return [...(await cluster.resources()), ...(await kube.resources())];
}

/**
 * Replaces each `kubectl_manifest` body with its parsed object. The provider takes the object as a JSON string, which
 * would hide which of its fields refers to which resource.
 */
function withObjectsInline(json: StackJson): object {
  const objects = Object.entries(objectsIn(json)).map(([address, manifest]) => [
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
const LOOKED_UP = ["aws_vpc", "aws_subnet", "aws_eks_cluster"];

class Instance extends Lazy {
  constructor(
    readonly resource: Omit<Resource, "values">,
    readonly values: () => Promise<Body>,
    get: (name: string) => Promise<unknown>,
  ) {
    super(resource.address, get);
  }
}

/** Evaluates the Terraform JSON of one stack lazily: each value is computed when it is first requested. */
class Module {
  private readonly known = new Map<string, unknown>();

  constructor(
    private readonly stack: StackName,
    private readonly json: object,
    /** The stack whose outputs this one reads. */
    private readonly upstream?: Module,
  ) {}

  async resources(): Promise<Resource[]> {
    const blocks = (section: string, isWanted: (type: string, body: unknown) => boolean): string[][] =>
      Object.entries((valueAt(this.json, [section]) ?? {}) as Record<string, Body>).flatMap(([type, named]) =>
        Object.keys(named).flatMap((name) => (isWanted(type, named[name]) ? [[section, type, name]] : [])),
      );
    const wanted = [
      ...blocks(
        "resource",
        (type, body) =>
          type.startsWith("aws_") || /^(NodeClass|ServiceAccount)$/.test(String(valueAt(body, ["manifest", "kind"]))),
      ),
      ...blocks("data", (type) => LOOKED_UP.includes(type)).filter(([, , name]) => name !== REMOVED_SUBNETS),
    ];
    const found = await inOrder(wanted, (path) => this.block(path));
    const instances = found.flatMap((each) => (isRecord(each) ? Object.values(each) : [each].flat())) as Instance[];
    return inOrder(instances, async ({ resource, values }) => ({ ...resource, values: await values() }));
  }

  private readonly scope: Scope = (root) => {
    const under = (name: string, get: (key: string) => unknown): Lazy =>
      new Lazy(name, (key) => Promise.resolve(get(key)));
    if (root === "local") return under(root, (name) => this.named(`local.${name}`, ["locals", name]));
    if (root === "data") return under(root, (type) => under(type, (name) => this.block(["data", type, name])));
    return valueAt(this.json, ["resource", root])
      ? under(root, (name) => this.block(["resource", root, name]))
      : new Unknown(root);
  };

  private named(name: string, path: string[]): Promise<unknown> {
    return this.once(name, () => this.value(valueAt(this.json, path), this.scope));
  }

  /** Caches a value by name. While the value is being computed it is unknown, which breaks a reference cycle. */
  private async once(name: string, work: () => Promise<unknown>): Promise<unknown> {
    if (!this.known.has(name)) {
      this.known.set(name, new Unknown(name));
      this.known.set(name, await work());
    }
    return this.known.get(name);
  }

  /** Evaluates a reference to a block: one instance, a list of instances for `count`, or a map for `for_each`. */
  private block(path: string[]): Promise<unknown> {
    const [section, kind = "", name] = path;
    const type = section === "data" ? `data.${kind}` : kind;
    const address = `${type}.${name}`;
    return this.once(address, async () => {
      const body = valueAt(this.json, path);
      if (!isRecord(body)) return new Unknown(address);
      const { upstream } = this;
      if (upstream && name === "cluster" && /^(terraform_remote_state|tfe_outputs)$/.test(kind)) {
        const outputs = new Lazy(address, (output) => upstream.named(output, ["output", output, "value"]));
        return { outputs, nonsensitive_values: outputs };
      }
      const instance = (index: string, names: Body, key?: string): Instance =>
        this.instance({ stack: this.stack, type, address: address + index, key }, body, withNames(this.scope, names));
      if (!("count" in body || "for_each" in body)) return instance("", {});
      const many = await this.value(body.count ?? body.for_each, this.scope);
      if (many instanceof Unknown) {
        // The number of instances is unknown, so one instance represents them all, under any key.
        const one = instance("[*]", {});
        return "count" in body ? [one] : Object.assign(one, { get: () => Promise.resolve(one) });
      }
      if ("count" in body)
        return Array.from({ length: Number(many) }, (_, index) => instance(`[${index}]`, { count: { index } }));
      return Object.fromEntries(
        pairsOf(many).map(([key, value]) => [key, instance(`[${JSON.stringify(key)}]`, { each: { key, value } }, key)]),
      );
    });
  }

  private instance(resource: Omit<Resource, "values">, body: Body, scope: Scope): Instance {
    const { type, address } = resource;
    const given = (name: string): Promise<unknown> =>
      this.once(`${address}.${name}`, async () => {
        const part = { [name]: body[name], dynamic: { [name]: valueAt(body, ["dynamic", name]) } };
        const value = valueAt(await this.value(part, scope), [name]);
        // A role whose name Terraform generates is named by its address, so that roles can be told apart.
        return value ?? (name === "name" && type === "aws_iam_role" ? `(${address})` : undefined);
      });
    const get = async (name: string): Promise<unknown> => {
      const value =
        (await STAND_INS[type]?.[name]?.(given)) ?? (await given(name)) ?? new Unknown(`${address}.${name}`);
      // AWS adds attributes to a block, such as the cluster security group's id to vpc_config, so a missing one is
      // unknown.
      if (!isRecord(value) || type === "terraform_data" || name === "tags") return value;
      return [
        new Lazy(`${address}.${name}`, (key) =>
          Promise.resolve(value[key] ?? new Unknown(`${address}.${name}.0.${key}`)),
        ),
      ];
    };
    const names = [...new Set(["name", ...Object.keys(body), ...Object.keys(body.dynamic ?? {})])].filter(
      (name) => !SKIPPED_KEYS.includes(name),
    );
    const values = async (): Promise<Body> =>
      Object.fromEntries(await inOrder(names, async (name) => [name, await given(name)] as const));
    return new Instance({ ...resource, reason: textOf(valueAt(body, ["//", "reason"])) }, values, get);
  }

  private async value(json: unknown, scope: Scope): Promise<unknown> {
    if (Array.isArray(json)) return inOrder(json, (item) => this.value(item, scope));
    if (typeof json === "string") {
      // A function that gets an invalid argument fails in Terraform too, and the plan reports the reason.
      return evaluateText(json, scope).catch(() => new Unknown(json.replace(/^\$\{(.*)\}$/s, "$1")));
    }
    if (!isRecord(json)) return json;
    const { dynamic, ...attributes } = json;
    const entries = await inOrder(
      Object.entries(attributes),
      async ([key, item]) => [String(await this.value(key, scope)), await this.value(item, scope)] as const,
    );
    const blocks = Object.entries(isRecord(dynamic) ? dynamic : {}).filter(([, block]) => isRecord(block)) as [
      string,
      Body,
    ][];
    const repeated = await inOrder(blocks, async ([name, { for_each, content, iterator = name }]) => {
      const many = await this.value(for_each, scope);
      const items: [unknown, unknown][] = many instanceof Unknown ? [[many, many]] : pairsOf(many);
      return [
        name,
        await inOrder(items, ([key, value]) =>
          this.value(content, withNames(scope, { [String(iterator)]: { key, value } })),
        ),
      ] as const;
    });
    return Object.fromEntries([...entries, ...repeated]);
  }
}

function pairsOf(collection: unknown): [string, unknown][] {
  return Array.isArray(collection)
    ? collection.map((item) => [textOf(item) ?? "", item])
    : Object.entries(collection ?? {});
}
