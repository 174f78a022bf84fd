// Needs EKSTACK_TERRAFORM_MODULES. docs/contributing/testing.md describes it, and gives the reason for each difference.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { config } from "../support/builders";
import { Checkout, ok } from "../support/checkout";
import { EQUIVALENT_SETTINGS, SUBJECTS } from "../support/equivalent-settings";
import { ROOT } from "../support/files";
import { startLab } from "../support/lab";
import { oldRoot, REAL_MODULES } from "../support/old-root";
import { compareRequests, recordRequests } from "../support/sent-requests";

/** Each row of the page's table, with the differences that it explains: the module's values, then ekstack's. */
const EXPLAINED: Record<string, RegExp> = {
  "Security groups":
    /^(Authorize|Create|Revoke)SecurityGroup|resourcesVpcConfig.securityGroupIds|Data.(SecurityGroupId: |NetworkInterface.(SecurityGroupId|DeleteOn\w+|DeviceIndex|NetworkCardIndex): \[\] )/,
  "Pulling images": /PolicyArn: \[[^\]]*RegistryReadOnly\] \/ \[[^,]*RegistryPullOnly\]/,
  "The cluster role":
    /^AttachRolePolicy\(cluster\) PolicyArn: \[<policy>(,[^,]*StoragePolicy\] \/ \[[^,]*V2\]|\] \/ \[\])$|^Policy\(cluster\) |^CreateKey\(\) Policy:/,
  "Other roles": /\(fargate\) PolicyArn: \[[^,]*CNI_Policy\] \/ \[\]|\(built-in pools\) .*: \[sts:TagSession\] \/ \[\]/,
  "Custom pools": /\(custom pools\) .*: \[\] |policyArn: \[\] \/ \[[^,]*AutoNodePolicy\]/,
  "Access entries": /^EKS access-entries\(\w+\) type: \[\] |authenticationMode/,
  "OIDC provider": /^CreateOpenIDConnectProvider/,
  Disks: /BlockDeviceMapping\S*: \[\] /,
  "Instance type":
    /Data.InstanceType: \[\] | instanceTypes: .* \[\]$|MixedInstancesPolicy|\) LaunchTemplate\.\w+: .* \[\]$/,
  Updates: /releaseVersion|updateConfig|ScalingProcesses: \[\] \/ \[AZRebalance\]/,
  "Add-ons": /^EKS addons\S+ (addonVersion|resolveConflicts|configurationValues: \[\] \/ \[\{\}\])/,
  "Labels, tags and names":
    /ekstack\/node-group|Tags.Key: \[k8s.io\/cluster\/|^CreateTags|AliasName|Placement.GroupName/,
  "AWS's defaults":
    /(nodeRepairConfig|elasticLoadBalancing).enabled: \[\] \/ \[false|supportType: \[\] \/ \[EXTENDED|AssociatePublicIpAddress: \[false\] \/ \[\]/,
  IPv6: /^Policy\((own)?(linux|rocket)?\) |\[<policy>,[^,]*ReadOnly\] \/ \[[^,]*PullOnly,[^,]*CNI_Policy\]|Cidrs: \[\] \/ \[::\/0\]/,
  "Deletion protection": /deletionProtection: \[\] /,
};

test("the page on testing has a row for each kind of difference", () => {
  const page = readFileSync(join(ROOT, "docs/contributing/testing.md"), "utf8");
  expect(Object.keys(EXPLAINED).filter((title) => !page.includes(`\n| ${title} |`))).toEqual([]);
});

(REAL_MODULES ? test : test.skip).each(Object.entries(EQUIVALENT_SETTINGS))(
  "for %s, each difference from the requests of terraform-aws-eks has a reason",
  async (title, settings) => {
    const checkout = new Checkout(await startLab());
    const recorder = await recordRequests(checkout.lab);
    try {
      const root = await oldRoot(checkout.lab, "21.19.0", settings.module, settings.vpc);
      ok(await root.terraform("apply", "-auto-approve", "-target=module.vpc"));
      Object.assign(root.env, recorder.env);
      ok(await root.terraform("apply", "-auto-approve"));
      const secondPlan = ok(await root.terraform("plan")).stdout;
      const theirs = recorder.requests.splice(0);

      const { cluster } = await checkout.aws("eks", "describe-cluster", "--name", "shop");
      const network = { vpcId: cluster.resourcesVpcConfig.vpcId, privateSubnets: cluster.resourcesVpcConfig.subnetIds };
      checkout.write({
        "eks.yaml": config({ name: "ours", version: "1.35", manifests: false, network, ...settings.config }),
      });
      checkout.env = recorder.env;
      await checkout.deploy("cluster", "kube");

      const { equalCount, differences } = await compareRequests(theirs, recorder.requests, SUBJECTS);
      console.log(`${title}: ${equalCount} settings agree, and ${differences.length} differ.`);
      expect(differences.filter((line) => !Object.values(EXPLAINED).some((each) => each.test(line)))).toEqual([]);
      expect(equalCount).toBeGreaterThan(0);
      expect(secondPlan.replace(/.*: (Refreshing|Read).*\n/g, "")).toContain("No changes.");
    } finally {
      recorder.stop();
      await checkout.lab.stop();
    }
  },
);
