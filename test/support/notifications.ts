import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** A `notify_url` on loopback, and the texts that it has been sent. It refuses the first `failures` of them. */
export async function startNotifications(failures = 0) {
  const texts: string[] = [];
  const server = createServer(async (request, response) => {
    texts.push(((await json(request)) as { text: string }).text);
    response.writeHead(texts.length <= failures ? 500 : 200, { connection: "close" }).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return { notify_url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/hook`, texts };
}
