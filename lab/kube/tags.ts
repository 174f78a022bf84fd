/** Parses `KEY=VALUE`, the form that a tag has in StorageClass parameters and in annotations. */
export function parseTag(pair: string): { Key: string; Value: string } {
  const [Key = "", ...value] = pair.split("=");
  return { Key, Value: value.join("=") };
}
