import { once } from "node:events";
import { mkdtemp, realpath, rm } from "node:fs/promises";
import type { Server, Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** A socket's whole path may have only about 100 bytes. */
const MAX_TMPDIR_BYTES = 70;

export interface Listening<Address> {
  address: Address;
  /** Also ends the connections that are open. */
  close(): Promise<void>;
}

/** Listens on a Unix socket in a new folder. Unlike a port, that is closed to other users and other sandboxes. */
export async function listenOnSocket(server: Server): Promise<Listening<string>> {
  const temporary = await realpath(tmpdir());
  const folder = await mkdtemp(
    join(Buffer.byteLength(temporary) > MAX_TMPDIR_BYTES ? "/tmp" : temporary, "hydraflow-run-"),
  );
  const address = join(folder, "socket");
  const stop = stopperOf(server);
  await once(server.listen(address), "listening");
  const close = (): Promise<void> => {
    stop();
    return rm(folder, { recursive: true, force: true });
  };
  return { address, close };
}

/** Listens on a free port of 127.0.0.1. */
export async function listenOnPort(server: Server): Promise<Listening<number>> {
  const stop = stopperOf(server);
  await once(server.listen(0, "127.0.0.1"), "listening");
  const bound = server.address();
  if (typeof bound !== "object" || bound === null) throw new Error("A TCP server always has a port.");
  return { address: bound.port, close: async () => stop() };
}

function stopperOf(server: Server): () => void {
  const sockets = new Set<Socket>();
  // A connection that cannot be accepted, as when files run out, is that client's failure. Unheard, it would end this process.
  server.on("error", () => {});
  server.on("connection", (socket) => sockets.add(socket.on("close", () => sockets.delete(socket))));
  return (): void => {
    server.close();
    for (const socket of sockets) socket.destroy();
  };
}
