// Rewrites src/eks/prices.data.json from the Price List API, wherever the AWS settings point:
//   node -r ./bin/typescript.js scripts/prices.ts ["where the answers came from" [THEIR-DATE]]
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { lookUpPrices } from "../src/clients/aws/price-list";

async function main([source, date = new Date().toISOString().slice(0, 10)]: string[]): Promise<void> {
  const prices = await lookUpPrices({ name: "prices", region: "us-east-1" }, date);
  if (!prices.rates.cluster || !Object.keys(prices.instances).length)
    throw new Error("The Price List API returned no price for the cluster, or none for instances.");
  const sorted = (all: object): object => Object.fromEntries(Object.entries(all).sort(([a], [b]) => (a < b ? -1 : 1)));
  const { rates, instances, autoModeFees } = prices;
  const table = {
    ...prices,
    source: source ?? prices.source,
    rates: sorted(rates),
    instances: sorted(instances),
    autoModeFees: sorted(autoModeFees),
  };
  writeFileSync(join(__dirname, "../src/eks/prices.data.json"), `${JSON.stringify(table, null, 2)}\n`);
}

void main(process.argv.slice(2));
