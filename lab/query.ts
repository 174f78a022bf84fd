import type { Request } from "express";

/** Returns a query string parameter, or undefined if it is absent or repeated. */
export function queryParameter(request: Request, name: string): string | undefined {
  const value = request.query[name];
  return typeof value === "string" ? value : undefined;
}
