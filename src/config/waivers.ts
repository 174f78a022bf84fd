/** Whether a waiver covers the rule for all objects, or for this one as `KIND/NAME` or `KIND/NAMESPACE/NAME`. */
export function isWaived(
  waivers: readonly { rule: string; object?: string }[],
  rule: string,
  objectRef?: { kind: string; namespace?: string; name: string },
): boolean {
  const names = objectRef
    ? [`${objectRef.kind}/${objectRef.name}`, `${objectRef.kind}/${objectRef.namespace}/${objectRef.name}`]
    : [];
  return waivers.some((waiver) => waiver.rule === rule && (!waiver.object || names.includes(waiver.object)));
}
