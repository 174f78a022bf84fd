// Needs EKSTACK_TERRAFORM_MODULES, which docs/contributing/testing.md describes.
import { REAL_MODULES } from "../support/old-root";
import { customPoolsStory, managedGroupStory } from "../support/old-root-stories";

(REAL_MODULES ? describe : describe.skip).each(["20.35.0", "21.19.0"] as const)("terraform-aws-eks %s", (version) => {
  describe("with custom pools", () => customPoolsStory(version));
  describe("with a managed group", () => managedGroupStory(version));
});
