import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { isAbsolute, relative } from "node:path";
import { Failure } from "../diagnostics/failure";
import { FILE_LIMITS, formatMegabytes } from "./limits";

/** The name of standard input on a command line. */
export const STDIN = "-";

/** A path as findings show it: relative to the working directory when it lies below it. */
export function displayPath(path: string): string {
  if (path === STDIN) return "<stdin>";
  const relativePath = relative(process.cwd(), path);
  return relativePath.startsWith("..") && isAbsolute(path) ? path : relativePath || ".";
}

const UTF8 = new TextDecoder("utf-8", { fatal: true });

/** The text of a file or of standard input, without its byte-order mark. */
export function readTextFile(path: string): string {
  const bytes = readBytes(path);
  if (bytes.length > FILE_LIMITS.bytes) {
    throw new Failure(`${displayPath(path)} is larger than ${formatMegabytes(FILE_LIMITS.bytes)}.`, "split it.");
  }
  try {
    return UTF8.decode(bytes);
  } catch {
    const line = bytes.toString().split("\uFFFD", 1).join("").split("\n").length;
    throw new Failure(`${displayPath(path)} is not UTF-8 text, from line ${line}.`, "save the file as UTF-8.");
  }
}

/** Reads at most one byte past the limit, because a pipe has no known size and may never end. */
function readBytes(path: string): Buffer {
  let descriptor = 0;
  try {
    if (path !== STDIN) descriptor = openSync(path, "r");
    const stats = fstatSync(descriptor);
    const buffer = Buffer.allocUnsafe(Math.min(stats.isFile() ? stats.size : Infinity, FILE_LIMITS.bytes) + 1);
    let length = 0;
    let bytesRead = 0;
    do length += bytesRead = readSync(descriptor, buffer, length, buffer.length - length, null);
    while (bytesRead > 0 && length < buffer.length);
    return buffer.subarray(0, length);
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === "ENOENT") throw new Failure(`${displayPath(path)} does not exist.`, "check the path.");
    throw new Failure(`${displayPath(path)} cannot be read: ${message}`, "name a file that you may read.");
  } finally {
    if (descriptor !== 0) closeSync(descriptor);
  }
}
