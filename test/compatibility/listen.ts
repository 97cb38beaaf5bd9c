import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";

/** A server on loopback that answers with the status which `handle` gives. */
export async function listen(handle: (request: IncomingMessage) => Promise<number>) {
  const server = createServer(async (request, response) => {
    const status = await handle(request).catch(() => 500);
    response.writeHead(status, { connection: "close", "content-type": "application/json" }).end("{}");
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return { origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, close: () => server.close() };
}
