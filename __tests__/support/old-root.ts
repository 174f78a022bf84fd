// A Terraform root with a cluster of terraform-aws-eks, or of a test double in that module's shape.
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { mapKeys } from "es-toolkit/object/mapKeys";
import { LabFolder } from "../../lab/host/folder";
import { ok } from "./checkout";
import { writeFiles } from "./files";
import type { Lab } from "./lab";

/** A folder with the modules of `RELEASES`, each as `NAME-VERSION`, and with a provider mirror `plugins`. */
export const REAL_MODULES = process.env.EKSTACK_TERRAFORM_MODULES ?? "";

const RELEASES = {
  "20.35.0": { kms: "2.1.0", vpc: "5.21.0", provider: "5.100.0" },
  "21.19.0": { kms: "4.0.0", vpc: "6.6.0", provider: "6.46.0" },
};
export type ModuleVersion = keyof typeof RELEASES | "double";

/** The variables that version 21 renamed, with their names in version 20. */
const NAMES_IN_VERSION_20: Record<string, string> = {
  name: "cluster_name",
  kubernetes_version: "cluster_version",
  endpoint_public_access: "cluster_endpoint_public_access",
  addons: "cluster_addons",
  compute_config: "cluster_compute_config",
};

const VPC = {
  name: "shop",
  cidr: "10.0.0.0/16",
  azs: ["ap-northeast-1a", "ap-northeast-1c", "ap-northeast-1d"],
  private_subnets: ["10.0.0.0/20", "10.0.16.0/20", "10.0.32.0/20"],
  public_subnets: ["10.0.48.0/24", "10.0.49.0/24", "10.0.50.0/24"],
  private_subnet_tags: { "kubernetes.io/role/internal-elb": "1" },
  enable_nat_gateway: true,
  single_nat_gateway: true,
};

const CLUSTER = {
  name: "shop",
  kubernetes_version: "1.35",
  vpc_id: "${module.vpc.vpc_id}",
  subnet_ids: "${module.vpc.private_subnets}",
  endpoint_public_access: true,
  enable_cluster_creator_admin_permissions: true,
  // The module would call the issuer's host.
  include_oidc_root_ca_thumbprint: false,
};

function copyModules(dir: string, version: ModuleVersion) {
  const modules = join(dir, "modules");
  if (version === "double") return cpSync(join(__dirname, "old-root/modules"), modules, { recursive: true });
  const { kms, vpc } = RELEASES[version];
  for (const [name, release] of Object.entries({ eks: version, kms, vpc }))
    cpSync(join(REAL_MODULES, `${name}-${release}`), join(modules, name), { recursive: true });
  const main = join(modules, "eks/main.tf");
  const registrySource = /source += "terraform-aws-modules\/kms\/aws"\n.*/;
  writeFileSync(main, readFileSync(main, "utf8").replace(registrySource, 'source = "../kms"'));
}

/** Writes a root into the lab's folder `old`. The arguments of the modules have the names of version 21. */
export async function oldRoot(lab: Lab, version: ModuleVersion, eks: object, vpc: object = {}) {
  const dir = join(lab.dir, "old");
  copyModules(dir, version);
  const rename = (_: unknown, key: string) => (version === "20.35.0" ? (NAMES_IN_VERSION_20[key] ?? key) : key);
  const aws = { source: "hashicorp/aws", version: RELEASES[version === "double" ? "21.19.0" : version].provider };
  writeFiles(dir, {
    "main.tf.json": JSON.stringify({
      terraform: { required_providers: { aws } },
      provider: { aws: { region: "ap-northeast-1" } },
      module: { vpc: { source: "./modules/vpc", ...VPC, ...vpc } },
    }),
    "eks.tf.json": JSON.stringify({
      module: { eks: { source: "./modules/eks", ...mapKeys({ ...CLUSTER, ...eks }, rename) } },
    }),
  });

  /** Added to the environment of Terraform. */
  const env: NodeJS.ProcessEnv = {};
  const terraform = (command: string, ...args: string[]) =>
    lab.run("terraform", [command, "-no-color", ...args], { cwd: dir, env });
  const mirrorFlags = [
    new LabFolder(lab.dir).path("plugins"),
    ...(version === "double" ? [] : [`${REAL_MODULES}/plugins`]),
  ].map((mirror) => `-plugin-dir=${mirror}`);
  async function init() {
    ok(await terraform("init", ...mirrorFlags));
    // With a checksum in the lock file, each command would hash the AWS provider again.
    const lock = join(dir, ".terraform.lock.hcl");
    writeFileSync(lock, readFileSync(lock, "utf8").replace(/hashes = \[[^\]]*\]/g, ""));
  }
  await init();
  return {
    dir,
    env,
    mirrorFlags,
    terraform,
    init,
    /** Adds a file of `old-root/`. */
    add: (file: string) => cpSync(join(__dirname, "old-root", file), join(dir, file)),
  };
}

export type OldRoot = Awaited<ReturnType<typeof oldRoot>>;

/** The module's arguments for a cluster on one managed group, whose launch template differs from ekstack's defaults. */
export const WITH_MANAGED_GROUP = {
  addons: {
    "vpc-cni": { before_compute: true },
    "kube-proxy": { before_compute: true },
    "eks-pod-identity-agent": { before_compute: true },
    coredns: {},
  },
  eks_managed_node_groups: {
    default: {
      ami_type: "AL2023_x86_64_STANDARD",
      instance_types: ["t3.small"],
      min_size: 1,
      desired_size: 2,
      max_size: 3,
      block_device_mappings: { root: { device_name: "/dev/xvda", ebs: { volume_size: 200, volume_type: "gp3" } } },
      metadata_options: { http_tokens: "required", http_put_response_hop_limit: 2 },
    },
  },
};
