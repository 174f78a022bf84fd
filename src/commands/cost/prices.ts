import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { ClusterTarget } from "../../clients/aws/aws";
import { cached } from "../../clients/cache";
import { Failure } from "../../diagnostics/failure";
import { PRICE_TABLE, type Prices } from "../../eks/prices";
import { partitionOf } from "../../eks/regions";

const CACHE_DAYS = 7;

/**
 * Whether AWS credentials seem to be configured. The instance metadata service is not asked, because outside EC2 that
 * takes seconds to time out.
 */
function hasCredentials(): boolean {
  const { AWS_SHARED_CREDENTIALS_FILE, AWS_CONFIG_FILE } = process.env;
  const files = [
    AWS_SHARED_CREDENTIALS_FILE ?? join(homedir(), ".aws/credentials"),
    AWS_CONFIG_FILE ?? join(homedir(), ".aws/config"),
  ];
  const credentialVariablePattern = /^AWS_(ACCESS_KEY_ID|WEB_IDENTITY_TOKEN_FILE|CONTAINER_CREDENTIALS_\w+_URI)$/;
  return (
    Object.entries(process.env).some(([name, value]) => value && credentialVariablePattern.test(name)) ||
    files.some((file) => existsSync(file))
  );
}

export interface PricesWithOrigin {
  prices: Prices;
  /** A sentence that says which prices these are, and why. */
  origin: string;
}

/** Returns the region's prices from the Price List API if possible, and otherwise those of the built-in table. */
export async function loadPrices(
  target: ClusterTarget,
  today: string,
  isOffline = Boolean(process.env.EKSTACK_OFFLINE_PRICES),
): Promise<PricesWithOrigin> {
  const { region } = target;
  const builtInPrices = (why: string): PricesWithOrigin => {
    const regionNote = region === PRICE_TABLE.region ? "" : ` Prices in ${region} differ.`;
    return {
      prices: PRICE_TABLE,
      origin: `Prices are from ekstack's table for ${PRICE_TABLE.region} of ${PRICE_TABLE.date}${why}.${regionNote}`,
    };
  };
  if (isOffline) return builtInPrices("");
  if (partitionOf(region) !== "aws") return builtInPrices(", since prices in this partition are not looked up");
  const endpoint = process.env.AWS_ENDPOINT_URL_PRICING ?? process.env.AWS_ENDPOINT_URL;
  try {
    const lookUp = async (): Promise<string> => {
      if (!hasCredentials()) throw new Failure("There are no AWS credentials.");
      const livePrices = await (await import("../../clients/aws/price-list")).lookUpPrices(target, today);
      if (!Object.keys({ ...livePrices.rates, ...livePrices.instances }).length)
        throw new Failure(`The Price List API has nothing for ${region}.`);
      return JSON.stringify(livePrices);
    };
    const prices = JSON.parse(await cached("prices", [region, endpoint], lookUp, CACHE_DAYS)) as Prices;
    return { prices, origin: `Prices are from ${prices.source} for ${region}, read on ${prices.date}.` };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    const { prices, origin } = builtInPrices("");
    return { prices, origin: `${origin} ${error.message}` };
  }
}
