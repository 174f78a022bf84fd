// A command adds to `allowLoss` and `retain` for one run. The app runs in a process of its own, and so reads them here.
import type { Config } from "../config/resolve";

export const ONE_RUN_ENV = "EKSTACK_ONE_RUN";

export type OneRunLists = Partial<Pick<Config, "allowLoss" | "retain">>;

export function withOneRunLists(config: Config): Config {
  const { allowLoss = [], retain = [] } = JSON.parse(process.env[ONE_RUN_ENV] || "{}") as OneRunLists;
  return { ...config, allowLoss: [...config.allowLoss, ...allowLoss], retain: [...config.retain, ...retain] };
}
