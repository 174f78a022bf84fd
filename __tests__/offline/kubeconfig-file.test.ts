import { lstatSync, mkdtempSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parse } from "yaml";
import { editKubeconfig, withCluster, withoutCluster } from "../../src/yaml/kubeconfig-file";

const arn = "arn:aws:eks:us-east-1:123456789012:cluster/demo";
const cluster = { name: "demo", region: "us-east-1", arn, endpoint: "https://demo.test", certificateAuthority: "Q0E=" };

const USERS_OWN = `# my clusters
apiVersion: v1
kind: Config
preferences: {colors: true}
current-context: home
clusters:
- {name: home, cluster: {server: "https://home.test"}}
contexts:
- {name: home, context: {cluster: home, user: me}}
users: null
`;

const dir = mkdtempSync(join(tmpdir(), "ekstack-kubeconfig-"));
afterAll(() => rmSync(dir, { recursive: true }));

test("adds and selects the cluster, and keeps what the user had", () => {
  const merged = withCluster(USERS_OWN, cluster);
  expect(merged).toContain("# my clusters");
  expect(parse(merged)).toMatchObject({
    preferences: { colors: true },
    "current-context": arn,
    clusters: [{ name: "home" }, { name: arn, cluster: { server: "https://demo.test" } }],
    users: [{ name: arn, user: { exec: { command: "aws" } } }],
  });
  expect(withCluster(merged, cluster)).toBe(merged);
  expect(parse(withoutCluster(merged, arn)).clusters).toEqual(parse(USERS_OWN).clusters);
});

test("a second merge takes the new endpoint and keeps the namespace that the user chose", () => {
  const first = parse(withCluster("", cluster));
  first.contexts[0].context.namespace = "shop";
  const second = parse(withCluster(JSON.stringify(first), { ...cluster, endpoint: "https://new.test" }));
  expect(second.clusters).toMatchObject([{ cluster: { server: "https://new.test" } }]);
  expect(second.contexts).toMatchObject([{ context: { namespace: "shop" } }]);
});

test.each(["on", "123"])("the name %s is still text in the YAML 1.1 that kubectl reads", (name) => {
  expect(parse(withCluster("", { ...cluster, name }), { version: "1.1" }).users[0].user.exec.args).toContain(name);
});

test("writes behind a symbolic link, for the owner alone", () => {
  const target = join(dir, "target");
  const link = join(dir, "link");
  writeFileSync(target, USERS_OWN, { mode: 0o644 });
  symlinkSync(target, link);
  editKubeconfig(link, (text) => withCluster(text, cluster));
  expect(lstatSync(link).isSymbolicLink()).toBe(true);
  expect(readFileSync(target, "utf8")).toContain(arn);
  expect(statSync(target).mode & 0o777).toBe(0o600);
});

test.each(["clusters: [", "- a list", "clusters: text"])("leaves a file that holds %j as it is", (text) => {
  const file = join(dir, "broken");
  writeFileSync(file, text);
  expect(() => editKubeconfig(file, (old) => withCluster(old, cluster))).toThrow("was left as it is");
  expect(readFileSync(file, "utf8")).toBe(text);
});
