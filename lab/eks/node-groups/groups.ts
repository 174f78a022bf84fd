import { DescribeLaunchTemplateVersionsCommand, type LaunchTemplateVersion } from "@aws-sdk/client-ec2";
import type { LaunchTemplateSpecification, Nodegroup, Update } from "@aws-sdk/client-eks";
import { AMI_TYPES, findEksOptimizedImage } from "../../aws/images";
import { readNodeRole } from "../../aws/node-role";
import type { Clock } from "../../clock";
import type { NodeOperations } from "../../cluster-view";
import { inUse, invalidParameter, notFound } from "../errors";
import type { OwningCluster } from "../owning-cluster";
import {
  checkClusterActive,
  type NodeGroupCreateRequest,
  validateNodeGroupCreate,
  validateNodeGroupVersionUpdate,
  type NodeGroupVersionRequest,
} from "../rules/node-groups";
import { ManagedNodeGroup, type TargetRevision } from "./group";

/** The managed node groups of one cluster. */
export class NodeGroups {
  private readonly groups = new Map<string, ManagedNodeGroup>();

  constructor(
    private readonly cluster: OwningCluster,
    private readonly clock: Clock,
    private readonly nodes: () => NodeOperations,
  ) {}

  all(): Nodegroup[] {
    return [...this.groups.values()].map(({ description }) => description);
  }

  get(name: string): ManagedNodeGroup {
    const group = this.groups.get(name);
    if (!group) throw notFound(`No node group found for name: ${name}.`);
    return group;
  }

  async create(request: NodeGroupCreateRequest): Promise<Nodegroup> {
    const { account, description: cluster, entries } = this.cluster;
    const [role, template, paths] = await Promise.all([
      readNodeRole(account, request.nodeRole),
      request.launchTemplate && this.readLaunchTemplate(request.launchTemplate),
      account.network(),
    ]);
    const settings = validateNodeGroupCreate(request, { cluster, role, template, paths });
    const target = await this.resolveTargetRevision(settings, template, settings.version ?? "", request.releaseVersion);
    const { nodegroupName: name = "" } = settings;
    // Nothing is awaited from here on, so neither a second request nor the cluster's deletion can interleave.
    checkClusterActive(cluster);
    if (this.groups.has(name))
      throw inUse(`NodeGroup already exists with name ${name} and cluster name ${cluster.name}`);
    if (role) entries.ensure(role, settings.amiType?.startsWith("WINDOWS") ? "EC2_WINDOWS" : "EC2_LINUX");
    const group = new ManagedNodeGroup(settings, target, this.cluster, this.nodes(), this.clock);
    this.groups.set(name, group);
    return group.description;
  }

  async updateVersion(name: string, request: NodeGroupVersionRequest): Promise<Update> {
    const group = this.get(name);
    const template = request.launchTemplate
      ? await this.readLaunchTemplate(request.launchTemplate)
      : group.revision.template;
    const version = validateNodeGroupVersionUpdate(group.description, request, {
      cluster: this.cluster.description,
      template,
    });
    const target = await this.resolveTargetRevision(group.description, template, version, request.releaseVersion);
    return group.updateVersion(target, request.force ?? false);
  }

  delete(name: string): Nodegroup {
    const group = this.get(name);
    group.delete(() => this.groups.delete(name));
    return group.description;
  }

  private async readLaunchTemplate({ id, name, version }: LaunchTemplateSpecification): Promise<LaunchTemplateVersion> {
    if (!id === !name)
      throw invalidParameter("Either provide launch template ID or launch template name in the request.");
    const request = { LaunchTemplateId: id, LaunchTemplateName: name, Versions: [version ?? "$Default"] };
    const notFoundError = invalidParameter(
      `Version ${request.Versions[0]} of launch template ${id ?? name} was not found.`,
    );
    if (!/^([1-9]\d*|\$Latest|\$Default)$/.test(version ?? "$Default")) throw notFoundError;
    const response = await this.cluster.account.ec2
      .send(new DescribeLaunchTemplateVersionsCommand(request))
      .catch((error: Error) => {
        throw error.name.startsWith("InvalidLaunchTemplate") ? notFoundError : error;
      });
    const [templateVersion] = response.LaunchTemplateVersions ?? [];
    if (!templateVersion) throw notFoundError;
    return templateVersion;
  }

  /** Resolves the AMI and launch template to use. Without `release`, it picks the version's newest AMI. */
  private async resolveTargetRevision(
    { amiType = "CUSTOM" }: Nodegroup,
    template: LaunchTemplateVersion | undefined,
    version: string,
    release?: string,
  ): Promise<TargetRevision> {
    const kind = AMI_TYPES[amiType];
    const image = kind && (await findEksOptimizedImage(this.cluster.account, kind, version, release));
    const imageId = image?.id ?? template?.LaunchTemplateData?.ImageId;
    if (!imageId) {
      throw invalidParameter(`Requested release version ${release} is not valid for kubernetes version ${version}.`);
    }
    const launchTemplate = template && {
      id: template.LaunchTemplateId,
      name: template.LaunchTemplateName,
      version: String(template.VersionNumber),
    };
    return {
      revision: { imageId, template },
      fields: { version, releaseVersion: image?.release ?? imageId, launchTemplate },
    };
  }
}
