import { valueAt } from "../../data/values";
import { Failure } from "../../diagnostics/failure";
import type { SecretSource } from "../../eks/secrets";
import { createRegionalClient, type ClusterTarget } from "./aws";

/** The value of a secret reference, as the stack would read it. */
export async function readSecretValue(target: ClusterTarget, source: SecretSource): Promise<string> {
  const { secretsManager, ssm, jsonKey } = source;
  const id = secretsManager ?? ssm ?? "";
  const region = /^arn:[^:]*:[^:]*:([^:]+)/.exec(id)?.[1] ?? target.region;
  const text = await (secretsManager ? readSecret : readParameter)(id, region, target);
  if (!text) throw new Failure(`${id} is empty, or binary.`);
  if (!jsonKey) return text;
  const value = valueAt(tryParseJson(text), [jsonKey]) ?? null;
  if (value === null) throw new Failure(`${id} is not a JSON object with the key "${jsonKey}".`);
  return typeof value === "string" ? value : JSON.stringify(value);
}

async function readSecret(id: string, region: string, target: ClusterTarget): Promise<string | undefined> {
  const { SecretsManager } = await import("@aws-sdk/client-secrets-manager");
  const client = await createRegionalClient(SecretsManager, region, target);
  return (await client.getSecretValue({ SecretId: id })).SecretString;
}

export async function readParameter(id: string, region: string, target: ClusterTarget): Promise<string | undefined> {
  const { SSM } = await import("@aws-sdk/client-ssm");
  const client = await createRegionalClient(SSM, region, target);
  return (await client.getParameter({ Name: id, WithDecryption: true })).Parameter?.Value;
}

/** Returns undefined for invalid JSON, because the parser's error message would quote part of the secret. */
function tryParseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
