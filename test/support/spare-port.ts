import { randomInt } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";

/** For a server that is given its port, or starts again on it. It is below those that the system hands out meanwhile. */
export async function sparePort(): Promise<number> {
  const port = randomInt(20_000, 30_000);
  const server = createServer().listen(port, "127.0.0.1");
  try {
    await once(server, "listening");
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EADDRINUSE") return sparePort();
    throw error;
  }
  await once(server.close(), "close");
  return port;
}
