import { once } from "node:events";
import { createServer, type Server } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { messageOf, UserError } from "../domain/errors.ts";
import { type AppContext, createApp } from "./app.ts";

const HOST = "127.0.0.1";

export interface Address {
  /** 0 takes any free port. */
  port: number;
  /** Whether to fall back to a free port if this one is unavailable. */
  orAnother: boolean;
}

export interface RunningServer {
  url: string;
  /** Drops open connections too, so that no client can keep the process alive. */
  close(): Promise<void>;
}

export async function serve(context: AppContext, { port, orAnother }: Address): Promise<RunningServer> {
  // The adapter would otherwise replace the global Request and Response, which the forge clients use.
  const server = createServer(getRequestListener(createApp(context).fetch, { overrideGlobalObjects: false }));
  const bound = await listen(server, port).catch(async (error: NodeJS.ErrnoException) => {
    const problem = `Port ${port} ${error.code === "EADDRINUSE" ? "is in use" : `cannot be used (${messageOf(error)})`}`;
    if (!orAnother) throw new UserError(`${problem}. Give another with --port.`);
    const free = await listen(server, 0);
    context.installation.log.warn(`${problem}, so this run uses port ${free}. Choose one with --port.`);
    return free;
  });
  server.on("error", (error) => context.installation.log.warn(`The HTTP server had an error: ${messageOf(error)}`));
  return {
    url: `http://${HOST}:${bound}`,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}

async function listen(server: Server, port: number): Promise<number> {
  await once(server.listen(port, HOST), "listening");
  const address = server.address();
  return typeof address === "object" && address ? address.port : port;
}
