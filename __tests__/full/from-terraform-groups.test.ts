import { managedGroupStory } from "../support/old-root-stories";

describe("a cluster with a managed group, from a root in the shape of terraform-aws-eks", () =>
  managedGroupStory("double"));
