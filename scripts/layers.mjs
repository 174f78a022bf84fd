// The import restrictions between folders that ESLint enforces. docs/contributing/architecture.md describes them.
import { readdirSync } from "node:fs";

/** The folders of src/. Each may import only from those before it. */
const LAYERS = "data diagnostics yaml eks config manifests fit check project clients commands cli".split(" ");
/** The commands that others may build on. Each may import only from those before it. */
const SHARED_COMMANDS = ["charts", "cost", "drain", "plan", "deploy"];

const above = (layer) => LAYERS.slice(LAYERS.indexOf(layer) + 1).map((name) => `src/${name}`);
const zone = (target, from) => ({
  target,
  from,
  message: "Imports point one way: see docs/contributing/architecture.md.",
});
const commands = readdirSync(`${import.meta.dirname}/../src/commands`);

function hiddenFrom(command) {
  const usable = SHARED_COMMANDS.includes(command)
    ? SHARED_COMMANDS.slice(0, SHARED_COMMANDS.indexOf(command))
    : SHARED_COMMANDS;
  return commands.filter((other) => other !== command && !usable.includes(other)).map((name) => `src/commands/${name}`);
}

export const zones = [
  ...LAYERS.map((layer) => zone(`src/${layer}`, [...above(layer), "stacks", ...(layer === "cli" ? [] : ["lab"])])),
  ...commands.map((command) => zone(`src/commands/${command}`, hiddenFrom(command))),
  zone("stacks", [...above("project"), "lab"]),
  zone(
    ["stacks/constructs", "stacks/hcl"],
    [
      ...above("eks"),
      "src/yaml",
      ...["base", "backend", "cluster", "kube", "props"].map((name) => `stacks/${name}.ts`),
    ],
  ),
  zone("stacks/hcl", ["stacks/constructs"]),
  // The lab must follow AWS's rules and not import ours, so that it can prove the product wrong.
  zone("lab", ["src/config", ...above("manifests"), "stacks"]),
  { ...zone("lab", "src/manifests"), except: ["./kinds/built-in-pools.ts"] },
];
