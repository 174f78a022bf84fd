/** An error response of the EKS API. Clients retry on some messages, so AWS's own wording is used where it is known. */
export class EksError extends Error {
  constructor(
    readonly type: string,
    readonly status: number,
    message: string,
    readonly details: Record<string, unknown> = {},
  ) {
    super(message);
  }
}

export const invalidParameter = (message: string): EksError => new EksError("InvalidParameterException", 400, message);
export const invalidRequest = (message: string): EksError => new EksError("InvalidRequestException", 400, message);
export const notFound = (message: string): EksError => new EksError("ResourceNotFoundException", 404, message);
export const inUse = (message: string): EksError => new EksError("ResourceInUseException", 409, message);
