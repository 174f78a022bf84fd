/** Whether a waiver covers the rule for all objects, or for this one as `KIND/NAME` or `KIND/NAMESPACE/NAME`. */
export function isWaived(
  waivers: readonly { rule: string; object?: string }[],
  rule: string,
  about?: { kind: string; namespace?: string; name: string },
): boolean {
  const names = about ? [`${about.kind}/${about.name}`, `${about.kind}/${about.namespace}/${about.name}`] : [];
  return waivers.some((waiver) => waiver.rule === rule && (!waiver.object || names.includes(waiver.object)));
}
