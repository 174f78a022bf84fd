/** From `KEY=VALUE`, as parameters and annotations spell a tag. */
export function tagOf(pair: string): { Key: string; Value: string } {
  const [Key = "", ...value] = pair.split("=");
  return { Key, Value: value.join("=") };
}
