import { randomBytes } from "node:crypto";
import type { Request } from "express";
import type { z } from "zod";
import { conditionsOf } from "../conditions";
import { queryParameter } from "../query";

export class CloudError extends Error {
  constructor(
    readonly status: number,
    readonly title: string,
    readonly detail?: string,
  ) {
    super(detail ?? title);
  }
}

export const invalidAttribute = (detail: string): CloudError => new CloudError(422, "invalid attribute", detail);

export function orNotFound<T>(value: T | undefined): T {
  if (value === undefined) throw new CloudError(404, "not found");
  return value;
}

export const newId = (prefix: string): string => `${prefix}-${randomBytes(8).toString("hex")}`;

export const UPLOAD_SIZE_LIMIT = "100mb";

export const originOf = (request: Request): string => `https://${request.get("host")}`;

/** Validates and returns the `data` member of a request's JSON:API document. */
export function parseRequestData<T>(request: Request, schema: z.ZodType<T>): T {
  if (!request.is("application/vnd.api+json")) throw new CloudError(415, "invalid content type");
  const parsed = schema.safeParse((request.body as { data?: unknown } | undefined)?.data);
  if (parsed.success) return parsed.data;
  throw invalidAttribute(
    parsed.error.issues.map(({ path, message }) => `${["data", ...path].join(".")}: ${message}`).join("; "),
  );
}

/** One page of a list: 20 items, unless the request asks for up to 100. */
export function paginate(request: Request, items: object[]): object {
  const positiveIntParameter = (name: string, defaultValue: number): number =>
    Math.max(1, Number.parseInt(queryParameter(request, name) ?? "") || defaultValue);
  const size = Math.min(conditionsOf(request).page ? 1 : 100, positiveIntParameter("page[size]", 20));
  const pageNumber = positiveIntParameter("page[number]", 1);
  const pageCount = Math.max(1, Math.ceil(items.length / size));
  return {
    data: items.slice((pageNumber - 1) * size, pageNumber * size),
    meta: {
      pagination: {
        "current-page": pageNumber,
        "page-size": size,
        "prev-page": pageNumber > 1 ? pageNumber - 1 : null,
        "next-page": pageNumber < pageCount ? pageNumber + 1 : null,
        "total-pages": pageCount,
        "total-count": items.length,
      },
    },
  };
}
