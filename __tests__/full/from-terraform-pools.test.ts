import { customPoolsStory } from "../support/old-root-stories";

describe("a cluster with custom pools, from a root in the shape of terraform-aws-eks", () =>
  customPoolsStory("double"));
