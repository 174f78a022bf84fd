import Big from "big.js";

const BINARY = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const DECIMAL = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const DECIMAL_START = -9;

/** The grammar of a Kubernetes resource quantity. */
export const QUANTITY = /^\+?(-?(?:\d+\.?\d*|\.\d+))(?:([KMGTPE]i)|([numkMGTPE])|[eE]([+-]?\d{1,2}))?$/;

function parse(quantity: unknown): { value: Big; format: "binary" | "decimal" | "exponent" } | undefined {
  if (typeof quantity !== "string" && typeof quantity !== "number") return undefined;
  const [, digits, binary, decimal = "", exponent] = QUANTITY.exec(String(quantity)) ?? [];
  if (digits === undefined) return undefined;
  if (binary) return { value: Big(1024).pow(BINARY.indexOf(binary)).times(digits), format: "binary" };
  const power = exponent ? Number(exponent) : DECIMAL_START + 3 * DECIMAL.indexOf(decimal);
  return { value: Big(`1e${power}`).times(digits), format: exponent ? "exponent" : "decimal" };
}

/** Returns the amount in base units (cores, bytes), or undefined if the value is not a valid quantity. */
export function quantityValue(quantity: unknown): number | undefined {
  return parse(quantity)?.value.toNumber();
}

/** Returns the quantity in the form that Kubernetes writes back: `1k` for 1000, `1Ti` for 1024Gi, `500m` for 0.5. */
export function canonicalQuantity(quantity: unknown): string | undefined {
  const parsed = parse(quantity);
  if (!parsed) return undefined;
  const { value, format } = parsed;
  if (value.eq(0)) return "0";
  if (format === "binary" && value.abs().gte(1024) && value.mod(1).eq(0)) {
    const [digits, steps] = factorOut(value, 1024, BINARY.length - 1);
    return digits + BINARY[steps];
  }
  const [digits, steps] = factorOut(value.times(1e9).round(0, Big.roundUp), 1000, DECIMAL.length - 1);
  const power = DECIMAL_START + 3 * steps;
  return digits + (format === "exponent" && power !== 0 ? `e${power}` : DECIMAL[steps]);
}

function factorOut(whole: Big, base: number, most: number): [digits: string, steps: number] {
  let steps = 0;
  for (; steps < most && whole.mod(base).eq(0); steps++) whole = whole.div(base);
  return [whole.toFixed(), steps];
}
