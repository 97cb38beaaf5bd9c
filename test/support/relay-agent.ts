import { once } from "node:events";
import { createServer, type Socket } from "node:net";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { type Call, filesIn, type ScriptedAgent } from "./scripted-agent.ts";

/** What relay-agent.sh sends. */
function readRequest(socket: Socket) {
  return new Promise<Omit<Call, "nth" | "read" | "write" | "ended">>((resolve) => {
    let received = "";
    socket.setEncoding("utf8").on("data", (chunk) => {
      received += chunk;
      const [head = "", request] = received.split("\0\0");
      if (!request?.endsWith("\0")) return;
      const [directory, ...variables] = head.split("\0");
      const env = Object.fromEntries(variables.map((variable) => variable.split(/=(.*)/s)));
      resolve({ ...JSON.parse(request.slice(0, -1)), directory, env });
    });
  });
}

/** Makes a `command` agent of the scripted one, for a pipeline in another process. Returns the value of `agent:`. */
export async function startRelay({ answer }: ScriptedAgent) {
  const server = createServer(async (socket) => {
    const ended = new Promise((resolve) => socket.on("close", () => resolve(undefined)).on("error", () => {}));
    const request = await readRequest(socket);
    const reply = await answer({ ...request, ...filesIn(request.directory), ended });
    socket.end(`${reply.exit}\n${reply.stdout}`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());

  const { port } = server.address() as { port: number };
  const command = ["bash", "--norc", fileURLToPath(new URL("relay-agent.sh", import.meta.url)), String(port)];
  return { kind: "command", command };
}
