import { cpSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { globSync } from "tinyglobby";
import { READ_ACTIONS } from "../../src/commands/cloud/run-policies";
import { canBeFound } from "../../src/commands/deploy/not-in-state/finders";
import { DATA_SOURCE_ACTIONS } from "../../src/eks/resource-types/other-actions";
import { RESOURCE_TYPES, resourceTypeEntry } from "../../src/eks/resource-types/resource-types";
import { folderWith, ROOT } from "../support/files";
import { synthIn } from "../support/synth";

const isAwsType = (type: string) => type.startsWith("aws_");

test.each(globSync("examples/*/{eks,dev,prod}.yaml", { cwd: ROOT }))("every type in %s has an entry", (file) => {
  const dir = folderWith();
  cpSync(join(ROOT, dirname(file)), dir, { recursive: true });
  const { cluster, kube } = synthIn(dir, basename(file));
  const resources = Object.keys({ ...cluster.resource, ...kube.resource });
  const dataSources = Object.keys({ ...cluster.data, ...kube.data }).filter(isAwsType);
  expect(resources.filter((type) => !resourceTypeEntry(type))).toEqual([]);
  expect(dataSources.filter((type) => !DATA_SOURCE_ACTIONS[type])).toEqual([]);
});

test("every AWS type has an import id or a finder", () => {
  expect(Object.keys(RESOURCE_TYPES).filter((type) => isAwsType(type) && !canBeFound(type))).toEqual([]);
});

test("the plan role gets the reads that no wildcard covers, but not every SSM parameter", () => {
  expect(READ_ACTIONS).toContain("ec2:GetTransitGatewayRouteTableAssociations");
  expect(READ_ACTIONS).not.toContain("ssm:GetParameter");
});
