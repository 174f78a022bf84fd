import Big from "big.js";

const BINARY_SUFFIXES = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const DECIMAL_SUFFIXES = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const FIRST_DECIMAL_EXPONENT = -9;

/** The grammar of a Kubernetes resource quantity. */
export const QUANTITY_PATTERN = /^\+?(-?(?:\d+\.?\d*|\.\d+))(?:([KMGTPE]i)|([numkMGTPE])|[eE]([+-]?\d{1,2}))?$/;

function parseQuantity(quantity: unknown): { value: Big; format: "binary" | "decimal" | "exponent" } | undefined {
  if (typeof quantity !== "string" && typeof quantity !== "number") return undefined;
  const [, digits, binary, decimal = "", exponent] = QUANTITY_PATTERN.exec(String(quantity)) ?? [];
  if (digits === undefined) return undefined;
  if (binary) return { value: Big(1024).pow(BINARY_SUFFIXES.indexOf(binary)).times(digits), format: "binary" };
  const power = exponent ? Number(exponent) : FIRST_DECIMAL_EXPONENT + 3 * DECIMAL_SUFFIXES.indexOf(decimal);
  return { value: Big(`1e${power}`).times(digits), format: exponent ? "exponent" : "decimal" };
}

/** Returns the amount in base units (cores, bytes), or undefined if the value is not a valid quantity. */
export function quantityValue(quantity: unknown): number | undefined {
  return parseQuantity(quantity)?.value.toNumber();
}

/** Returns the quantity in the form that Kubernetes writes back: `1k` for 1000, `1Ti` for 1024Gi, `500m` for 0.5. */
export function canonicalQuantity(quantity: unknown): string | undefined {
  const parsed = parseQuantity(quantity);
  if (!parsed) return undefined;
  const { value, format } = parsed;
  if (value.eq(0)) return "0";
  if (format === "binary" && value.abs().gte(1024) && value.mod(1).eq(0)) {
    const [digits, steps] = factorOut(value, 1024, BINARY_SUFFIXES.length - 1);
    return digits + BINARY_SUFFIXES[steps];
  }
  const [digits, steps] = factorOut(value.times(1e9).round(0, Big.roundUp), 1000, DECIMAL_SUFFIXES.length - 1);
  const power = FIRST_DECIMAL_EXPONENT + 3 * steps;
  return digits + (format === "exponent" && power !== 0 ? `e${power}` : DECIMAL_SUFFIXES[steps]);
}

function factorOut(value: Big, base: number, maxSteps: number): [digits: string, steps: number] {
  let steps = 0;
  for (; steps < maxSteps && value.mod(base).eq(0); steps++) value = value.div(base);
  return [value.toFixed(), steps];
}
