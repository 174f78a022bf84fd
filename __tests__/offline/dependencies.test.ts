import { satisfies } from "semver";
import lock from "../../package-lock.json";
import { engines } from "../../package.json";

type Package = {
  version: string;
  dev?: boolean;
  optional?: boolean;
  devOptional?: boolean;
  engines?: { node?: string };
};
const needed = Object.entries<Package>(lock.packages).filter(
  ([path, each]) => path && !each.dev && !each.optional && !each.devOptional,
);

test.each(["20.19.0", "22.13.0", "24.0.0"])("every package that ekstack needs runs on Node %s", (node) => {
  expect(satisfies(node, engines.node)).toBe(true);
  expect(needed.filter(([, each]) => !satisfies(node, each.engines?.node ?? "*")).map(([path]) => path)).toEqual([]);
});
