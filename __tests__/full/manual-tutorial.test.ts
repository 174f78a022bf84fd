// The tutorial, typed into a new clone, which downloads its packages.
import { asReader, inNewClone, RUNNING_POD } from "../support/reader";

asReader(
  "the tutorial",
  async (reader) => {
    const page = reader.open("docs/getting-started.md");
    expect(await page.through("npm start")).toMatch(RUNNING_POD);
    expect(await page.through("ekstack fit")).toContain('Deployment "web"');
    expect(await page.through("ekstack cost")).toContain('Ingress "default/web"');
    expect(await page.through("kubectl get nodes")).toMatch(/^pod\/web-\S+ +1\/1 +Running/m);
    expect(await page.through("describe-load-balancers")).toContain("internal");
    reader.edit("manifests/nodepool-general.yaml", "cpu: 500", "cpu: 200");
    expect(await page.through("ekstack plan")).toContain("capacity");
    expect(await page.through("ekstack deploy")).toContain('Deployed "demo"');
    await page.through("lab down");

    // A new lab takes the place of AWS.
    await reader.enterLab();
    reader.write({ "eks.yaml": page.yaml("name: shop") });
    expect(await page.inline("npx ekstack explain --mermaid")).toContain("VPC shop 10.20.0.0/16");
    reader.edit("manifests/ingressclass-alb.yaml", "scheme: internal", "scheme: internet-facing");
    expect(await page.through("npm run deploy")).toMatch(/new resources[^]*aws_eks_cluster[^]*Deployed "shop"/);
    await page.through("kubectl get ingress");
    await reader.waitFor("kubectl get pods", "Running");
    const balancers = await reader.terminal.run("aws elbv2 describe-load-balancers --region eu-west-1");
    expect(balancers).toContain("internet-facing");

    await reader.open("docs/contributing/development.md").through("scripts/instance-types.ts");
    expect(await reader.terminal.run("git --no-pager diff --numstat src")).toMatch(
      /^[12]\s+[12]\s+src\/eks\/instance-types/,
    );

    reader.write({ "eks.yaml": `${page.yaml("name: shop")}protect: false\n` });
    await reader.terminal.run("npx cdktf deploy cluster kube");
    expect(await reader.open("docs/destroy.md").through("destroy")).toContain('Destroyed "shop"');
  },
  inNewClone,
);
