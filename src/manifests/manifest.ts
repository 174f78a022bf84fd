import { isRecord, type KeyPath, valueAt } from "../data/values";
import type { SourceLocation } from "../diagnostics/finding";
import { isKind, type KnownKind, type ObjectId } from "../eks/kubernetes/object";

/** One Kubernetes object from the user's files. */
export interface Manifest extends ObjectId {
  /** The object with its placeholders filled. Values that are unknown until the deploy are dummy values. */
  object: Record<string, unknown>;
  /** The object as it was written. */
  objectAsWritten: Record<string, unknown>;
  locationOf(path: KeyPath): SourceLocation;
  /** The object was named on a command line and is not one of the project's manifests, so no stack applies it. */
  isLoose?: boolean;
}

export function manifestsOfKind(manifests: readonly Manifest[], kind: KnownKind): Manifest[] {
  return manifests.filter((manifest) => isKind(manifest, kind));
}

/** The text at `path`, if there is text. */
export function textAt({ object }: Manifest, path: KeyPath): string | undefined {
  const value = valueAt(object, path);
  return typeof value === "string" ? value : undefined;
}

/** The mapping at `path`, or an empty one. */
export function mapAt({ object }: Manifest, path: KeyPath): Record<string, unknown> {
  const value = valueAt(object, path);
  return isRecord(value) ? value : {};
}

/** The list at `path`, or an empty one. */
export function listAt({ object }: Manifest, path: KeyPath): unknown[] {
  const value = valueAt(object, path);
  return Array.isArray(value) ? value : [];
}
