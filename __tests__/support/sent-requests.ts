// Records what Terraform asks the lab's AWS to create, as settings that can be compared between two tools.
import { once } from "node:events";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import PostalMime from "postal-mime";
import { parse as parseToml } from "smol-toml";
import { parse as parseYaml } from "yaml";
import type { Lab } from "./lab";

export interface SentRequest {
  method?: string;
  path: string;
  /** The operation, in AWS's JSON protocol. */
  target?: string | string[];
  body: string;
}

/** Starts a reverse proxy for each of the lab's endpoints. `env` points a command at them. */
export async function recordRequests(lab: Lab) {
  const requests: SentRequest[] = [];
  const env: NodeJS.ProcessEnv = {};
  const servers = ["AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_EKS"].map((variable) => {
    const server = createServer(async (incoming, outgoing) => {
      const { method, url: path = "", headers } = incoming;
      const body = await buffer(incoming);
      requests.push({ method, path, target: headers["x-amz-target"], body: String(body) });
      const forwarded = request(String(lab.env[variable]), { method, path, headers }, (reply) =>
        reply.pipe(outgoing.writeHead(Number(reply.statusCode), reply.headers)),
      );
      forwarded.on("error", () => outgoing.destroy()).end(body);
    });
    return server.listen(0, "127.0.0.1", () => {
      env[variable] = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    });
  });
  await Promise.all(servers.map((server) => once(server, "listening")));
  return { requests, env, stop: () => servers.forEach((server) => server.close().closeAllConnections()) };
}

function operationOf({ method, path, target, body }: SentRequest): [name: string, parameters: object] {
  if (target) return [String(target).split(".")[1], JSON.parse(body)];
  if (path !== "/") return [method === "POST" ? `EKS ${path.split("/").at(-1)}` : "Get", JSON.parse(body || "{}")];
  const { Action, Version, ...parameters } = Object.fromEntries(new URLSearchParams(body));
  // The module creates a managed policy where ekstack writes an inline one.
  return [Action.replace(/^(Create|PutRole)Policy$/, "Policy"), parameters];
}

async function parseUserData(base64: string) {
  const text = atob(base64);
  if (!text.includes("MIME-Version")) return parseToml(text);
  const { attachments } = await PostalMime.parse(text, { attachmentEncoding: "utf8" });
  return attachments.map(({ content }) => parseYaml(String(content)));
}

/** Yields each scalar with its path. A list counts as a set, so the path has no indexes. */
async function* scalarsIn(value: unknown, path: string): AsyncGenerator<[string, string]> {
  if (typeof value === "string" && path.endsWith("UserData")) yield* scalarsIn(await parseUserData(value), `${path}:`);
  else if (typeof value === "string" && /Policy(Document)?$/.test(path) && value.startsWith("{"))
    yield* scalarsIn(JSON.parse(value), `${path}:`);
  else if (typeof value !== "object" || value === null) yield [path.replace(/\.(member\.)?\d+/g, ""), String(value)];
  else for (const [key, each] of Object.entries(value)) yield* scalarsIn(each, `${path}.${key}`);
}

/** Replaces what differs between any two clusters. */
const withoutIdentifiers = (text: string) =>
  text
    .replace(/^arn:aws:\w+:[\w-]*:\d+:(\w[\w-]*).*/, "<$1>")
    .replace(/\b(sg|subnet|vpc|lt)-[\da-f]+/g, "<$1>")
    .replace(/^(https:\/\/|LS0t|fd[\da-f]+:|[\da-f-]{36}$).*/, "<generated>")
    .replace(/\b(shop|ours)\b/g, "<cluster>");

const NAME_PARAMETER =
  /^(Role|Policy|Group|LaunchTemplate|AutoScalingGroup|InstanceProfile|nodegroup|addon|fargateProfile)Name$|^principalArn$/;
const UNCOMPARED_PATH =
  /([cC]lient(Request)?Token|Description|\.Sid|SecurityGroupRuleId)$|\.(tags|Tags?|TagSpecification)\./;

/** Returns the values of each setting, by its operation, the first of `subjects` in its resource's name, and its path. */
async function settingsIn(requests: SentRequest[], subjects: Record<string, RegExp>) {
  const settings = new Map<string, Set<string>>();
  for (const [operation, parameters] of requests.map(operationOf)) {
    if (/^(Describe|Get|List)/.test(operation)) continue;
    const names = Object.entries(parameters).filter(([key]) => NAME_PARAMETER.test(key));
    const subject = Object.keys(subjects).find((key) => subjects[key].test(String(names))) ?? "";
    const others = Object.entries(parameters).filter(([key]) => !NAME_PARAMETER.test(key));
    for await (const [path, value] of scalarsIn(Object.fromEntries(others), "")) {
      const key = `${operation}(${subject}) ${withoutIdentifiers(path.slice(1))}`;
      if (!UNCOMPARED_PATH.test(path) || (/Key$/.test(path) && /k8s|kubernetes/.test(value)))
        settings.set(key, (settings.get(key) ?? new Set()).add(withoutIdentifiers(value)));
    }
  }
  return settings;
}

/** Counts the settings that agree, and returns a line for each other one, with the values that only one side sends. */
export async function compareRequests(theirs: SentRequest[], ours: SentRequest[], subjects: Record<string, RegExp>) {
  const sides = [await settingsIn(theirs, subjects), await settingsIn(ours, subjects)];
  const keys = [...new Set(sides.flatMap((side) => [...side.keys()]))].sort();
  const differences = keys.flatMap((key) => {
    const values = sides.map((side) => [...(side.get(key) ?? [])].sort());
    const [onlyTheirs, onlyOurs] = values.map((own, index) => own.filter((each) => !values[1 - index].includes(each)));
    return onlyTheirs.length + onlyOurs.length ? `${key}: [${onlyTheirs}] / [${onlyOurs}]` : [];
  });
  return { equalCount: keys.length - differences.length, differences };
}
