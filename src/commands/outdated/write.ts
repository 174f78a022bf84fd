import { isDeepStrictEqual } from "node:util";
import { readConfigFile } from "../../config/read";
import { valueAt } from "../../data/values";
import { Failure } from "../../diagnostics/failure";
import type { Project } from "../../project/project";
import { ConfigEdit } from "../../yaml/config-edit";
import { withString } from "../../yaml/splice";
import type { OutdatedItem } from "./item";

/**
 * Writes the wanted versions into the config file, and returns the edit. A base file is left as it is, because other
 * clusters may extend it.
 */
export function writeWantedVersions(project: Project, items: readonly OutdatedItem[]): ConfigEdit {
  const edits = items.flatMap(({ key, current, wanted }) => (key && wanted !== current ? { key, wanted } : []));
  const edit = new ConfigEdit(project.file, (text) =>
    edits.reduce((editedText, { key, wanted }) => withString(editedText, key, wanted), text),
  );
  const readSettings = (): object | undefined => readConfigFile(project.file, project.variables).value?.config;
  const expectedSettings = readSettings();
  for (const { key, wanted } of edits)
    Reflect.set(valueAt(expectedSettings, key.slice(0, -1)) as object, String(key.at(-1)), wanted);
  edit.write();
  if (isDeepStrictEqual(readSettings(), expectedSettings)) return edit;
  edit.undo();
  throw new Failure(
    "The config cannot be edited to these versions without changing something else in it.",
    "write out the YAML aliases and merge keys (* and <<) that reach them, or make the edit yourself.",
  );
}
