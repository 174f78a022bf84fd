const MB = 2 ** 20;

/** Bounds on one file, far above real ones. Past them, a file is refused before it can exhaust memory. */
export const FILE_LIMITS = {
  bytes: 16 * MB,
  lines: 500_000,
  /** The number of keys and values as written, before aliases are expanded. */
  nodes: 1_000_000,
  documents: 50_000,
  /** Keys and values directly in one mapping or list. */
  breadth: 100_000,
  depth: 200,
  /** How many bytes aliases and merge keys may add when they are expanded. */
  aliasBytes: 4 * MB,
};

export const formatMegabytes = (bytes: number): string => `${bytes / MB} MB`;

/** The bytes that a value costs in addition to its text: roughly its punctuation in JSON. */
const VALUE_OVERHEAD_BYTES = 4;

/**
 * Computes the size and depth of the data with all aliases expanded, without expanding them. A cycle has infinite
 * depth.
 */
export function measureWithAliasesExpanded(data: unknown): { bytes: number; depth: number } {
  const sizeByValue = new Map<object, { bytes: number; depth: number }>();
  const measure = (value: unknown): { bytes: number; depth: number } => {
    if (typeof value !== "object" || value === null)
      return { bytes: VALUE_OVERHEAD_BYTES + String(value).length, depth: 0 };
    const cachedSize = sizeByValue.get(value);
    if (cachedSize) return cachedSize;
    sizeByValue.set(value, { bytes: 0, depth: Infinity });
    const size = { bytes: VALUE_OVERHEAD_BYTES, depth: 1 };
    if (!Array.isArray(value)) for (const key in value) size.bytes += key.length;
    for (const item of Object.values(value)) {
      const { bytes, depth } = measure(item);
      size.bytes += bytes;
      size.depth = Math.max(size.depth, depth + 1);
    }
    sizeByValue.set(value, size);
    return size;
  };
  return measure(data);
}
