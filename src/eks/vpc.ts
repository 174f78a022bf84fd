// A VPC as EC2 describes it, and how NodeClasses select from it.
import type { RouteTable, SecurityGroup, Subnet, Tag } from "@aws-sdk/client-ec2";

export interface Vpc {
  id: string;
  subnets: Subnet[];
  groups: SecurityGroup[];
  tables: RouteTable[];
}

/** A term of a NodeClass's `subnetSelectorTerms` or `securityGroupSelectorTerms`. */
export interface SelectorTerm {
  id?: string;
  name?: string;
  tags?: Record<string, string>;
}

export function routeTableOf({ tables }: Vpc, subnetId: string | undefined): RouteTable | undefined {
  return (
    tables.find(({ Associations }) => Associations?.some(({ SubnetId }) => SubnetId === subnetId)) ??
    tables.find(({ Associations }) => Associations?.some(({ Main }) => Main))
  );
}

export function selectSubnets({ subnets }: Vpc, terms: readonly SelectorTerm[]): Subnet[] {
  return subnets.filter((subnet) => isSelected(terms, subnet.SubnetId, subnet.Tags));
}

export function selectSecurityGroups({ groups }: Vpc, terms: readonly SelectorTerm[]): SecurityGroup[] {
  return groups.filter((group) => isSelected(terms, group.GroupId, group.Tags, group.GroupName));
}

function isSelected(terms: readonly SelectorTerm[], id?: string, tags: Tag[] = [], name?: string): boolean {
  const tagValue = (key: string): string | undefined => tags.find(({ Key }) => Key === key)?.Value;
  return terms.some((term) => {
    if (term.id) return term.id === id;
    if (term.name) return matchesGlob(term.name, name);
    return Object.entries(term.tags ?? {}).every(([key, glob]) => matchesGlob(glob, tagValue(key)));
  });
}

/** EC2's filters take `*` and `?` as wildcards, and so do IAM's actions. */
export function matchesGlob(glob: string, text: string | undefined, flags = ""): boolean {
  const pattern = glob
    .replace(/[.+^${}()|[\]\\]/g, "\\$&")
    .replaceAll("*", ".*")
    .replaceAll("?", ".");
  return text !== undefined && new RegExp(`^${pattern}$`, flags).test(text);
}
