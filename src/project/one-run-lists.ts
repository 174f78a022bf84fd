// A command can add to `allowLoss` and `retain` for a single run. The CDKTF app runs in a separate process, so it reads
// those additions from an environment variable.
import type { Config } from "../config/resolve";

export const ONE_RUN_ENV = "EKSTACK_ONE_RUN";

export type OneRunLists = Partial<Pick<Config, "allowLoss" | "retain">>;

export function withOneRunLists(config: Config): Config {
  const { allowLoss = [], retain = [] } = JSON.parse(process.env[ONE_RUN_ENV] || "{}") as OneRunLists;
  return { ...config, allowLoss: [...config.allowLoss, ...allowLoss], retain: [...config.retain, ...retain] };
}
