// Users' text stays text, with the real Terraform as the judge of what a string means.
import { join } from "node:path";
import { App, LocalBackend, TerraformOutput, TerraformStack } from "cdktf";
import execa from "execa";
import fc from "fast-check";
import { parse } from "yaml";
import { installToolsets, programPathOf } from "../../lab/host/install";
import { escapeTokenMarkers } from "../../src/data/tokens";
import { FILL_ANNOTATION } from "../../src/manifests/placeholders";
import { Expr, tf } from "../../stacks/hcl/expression";
import { jsonText, literals, text as template } from "../../stacks/hcl/text";
import { AWKWARD, object } from "../support/builders";
import { folderWith } from "../support/files";
import { objectsOf, synth } from "../support/synth";
import { hostileText } from "../support/valid-projects";

beforeAll(() => installToolsets((_title, work) => work()));

/** The value of output `all`, once Terraform has applied the folder. It has no provider, so it needs no lab. */
async function outputOf(cwd: string) {
  const options = { cwd, env: { CHECKPOINT_DISABLE: "1" }, extendEnv: false };
  const terraform = (...args: string[]) => execa(programPathOf("tools", "terraform"), args, options);
  await terraform("init");
  await terraform("apply", "-auto-approve");
  return JSON.parse((await terraform("output", "-json", "all")).stdout);
}

test("any text reaches Terraform unchanged: as a value, a key, a constant, in a policy and beside a reference", async () => {
  const texts = ["", AWKWARD, ...fc.sample(hostileText, { seed: 1, numRuns: 500 })];
  const outdir = folderWith();
  const app = new App({ outdir });
  const stack = new TerraformStack(app, "text");
  new LocalBackend(stack, { path: join(outdir, "text.tfstate") });
  const reference = new Expr('lower("R")');
  const forms = (text: string) => [
    literals({ [text]: text }),
    tf`${{ [text]: text }}`.text,
    jsonText([text]),
    jsonText([text, reference]),
    template`${text}${reference}${text}`,
  ];
  // As the stacks do with all that comes from a file. In code, a token's marker is a token.
  new TerraformOutput(stack, "all", { value: "" }).addOverride("value", escapeTokenMarkers(texts).map(forms));
  app.synth();

  const arrived = (await outputOf(join(outdir, "stacks/text"))).map(([a, b, c, d, e]: string[]) => [
    a,
    b,
    JSON.parse(c),
    JSON.parse(d),
    e,
  ]);
  expect(arrived).toEqual(texts.map((t) => [{ [t]: t }, { [t]: t }, [t], [t, "r"], `${t}r${t}`]));
});

/** What Terraform makes of each string, with stand-ins for the cluster's attributes. */
function evaluated(data: unknown, locals: object) {
  const network = [{ service_ipv4_cidr: "172.20.0.0/16", service_ipv6_cidr: null }];
  const cluster = {
    name: "demo",
    endpoint: "e",
    certificate_authority: [{ data: "c" }],
    kubernetes_network_config: network,
  };
  const text = JSON.stringify({ locals: { ...locals, cluster }, output: { all: { value: data } } });
  return outputOf(folderWith({ "main.tf.json": text.replaceAll("aws_eks_cluster.this", "local.cluster") }));
}

test("any text in a config or a manifest arrives unchanged: in tags, policies, objects and user data", async () => {
  const texts = [AWKWARD, ...fc.sample(hostileText, { seed: 2, numRuns: 39 })];
  const byIndex = <T>(make: (text: string, index: number) => T) =>
    Object.fromEntries(texts.map((text, index) => [`g${index}`, make(text, index)]));
  const tags = byIndex((text) => text);
  const script = (text: string) => `#!/bin/sh\n${text}`;
  const nodeGroups = byIndex((text, index) => ({
    type: index % 2 ? "selfManaged" : "managed",
    userData: script(text),
    kubelet: { note: text },
    statements: [{ Action: "s3:GetObject", Resource: text }],
  }));
  const unfilled = { namespace: "default", annotations: { [FILL_ANNOTATION]: "false" } };
  // AWS would refuse most of these in a tag or an ARN, and that is not what is tested here.
  const waivers = ["tag-invalid", "policy-invalid", "policy-placeholder"].map((rule) => ({ rule, reason: "text" }));
  const { cluster, kube } = synth({ tags, nodeGroups, waivers }, [
    object("v1", "ConfigMap", "texts", { data: tags }, unfilled),
  ]);

  const { aws_launch_template: templates, aws_iam_role_policy: policies } = cluster.resource;
  const ofGroup = (resources: Record<string, Record<string, string>>, index: number) =>
    Object.entries(resources).find(([name]) => new RegExp(`(^|_)g${index}(_|$)`).test(name))?.[1];
  const arrived = await evaluated(
    {
      tags: cluster.provider.aws[0].default_tags[0].tags,
      data: objectsOf(kube).configmap_default_texts.data,
      groups: texts.map((_text, index) => [ofGroup(templates, index)?.user_data, ofGroup(policies, index)?.policy]),
    },
    Object.fromEntries(Object.entries(cluster.locals).filter(([name]) => name.startsWith("user_data"))),
  );
  expect(arrived).toMatchObject({ tags, data: tags });
  for (const [index, text] of texts.entries()) {
    const [userData, policy] = arrived.groups[index];
    expect(JSON.parse(policy).Statement[0].Resource).toBe(text);
    const [nodeConfig, shell, ...more] = mimeParts(Buffer.from(userData, "base64").toString());
    expect([parse(nodeConfig).spec.kubelet.config.note, shell, more]).toEqual([text, script(text), []]);
  }
});

/** Mail libraries change line ends, which is one of the things to be seen here. */
function mimeParts(document: string) {
  const [, boundary] = /boundary="(.*)"/.exec(document) ?? [];
  return document
    .split(`\n--${boundary}`)
    .slice(1, -1)
    .map((part) => {
      const [, head, body] = /^([^]*?)\n\n([^]*)$/.exec(part) ?? [];
      return head.includes("base64") ? Buffer.from(body, "base64").toString() : body;
    });
}
