import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { onTestFinished } from "vitest";

/** A way to the database that can be cut, as by a network that fails for one machine, or frozen. */
export async function openLink(url: string) {
  const through = new URL(url);
  const port = Number(through.port);
  const sockets: Socket[] = [];
  const keep = (socket: Socket) => sockets.push(socket.on("error", () => {}));
  let state: "up" | "cut" | "frozen" = "up";
  const server = createServer({ allowHalfOpen: true }, (client) => {
    if (state === "cut") return void client.destroy();
    keep(client);
    if (state === "frozen") return;
    const database = connect(port, "127.0.0.1");
    keep(database);
    client.pipe(database).pipe(client);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const reset = (next: typeof state) => {
    state = next;
    for (const socket of sockets.splice(0)) socket.destroy();
  };
  onTestFinished(() => {
    server.close();
    if (state === "frozen") reset("cut");
  });
  through.port = String((server.address() as AddressInfo).port);
  return {
    url: through.href,
    cut: () => reset("cut"),
    mend: () => reset("up"),
    /** Connections are taken and stay open, and nothing is answered. */
    freeze() {
      state = "frozen";
      for (const socket of sockets) socket.unpipe();
    },
  };
}
