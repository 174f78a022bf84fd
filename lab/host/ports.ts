import { once } from "node:events";
import { type AddressInfo, createServer, type Server } from "node:net";

/** Listens on a loopback port that the system picks, and returns it. */
export async function listenOnLoopback(server: Server): Promise<number> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return (server.address() as AddressInfo).port;
}

/** Finds a free port for a program that cannot pick its own. Another process may take the port before it does. */
export async function freePort(): Promise<number> {
  const server = createServer();
  const port = await listenOnLoopback(server);
  await once(server.close(), "close");
  return port;
}
