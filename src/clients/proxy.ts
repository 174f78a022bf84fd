import { getProxyForUrl } from "proxy-from-env";
import { Agent, type Dispatcher, ProxyAgent } from "undici";

/**
 * Returns an undici dispatcher that uses the proxy that the environment sets for this URL, if any. Undici's
 * `EnvHttpProxyAgent` does the same, but prints a warning that it is experimental.
 */
export function dispatcherFor(
  url: string,
  options: Agent.Options = {},
  tls?: ProxyAgent.Options["requestTls"],
): Dispatcher {
  const uri = getProxyForUrl(url);
  return uri ? new ProxyAgent({ ...options, uri, requestTls: tls }) : new Agent({ ...options, connect: tls });
}
