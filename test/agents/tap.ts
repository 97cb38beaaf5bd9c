import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import type { ScriptedModel } from "../support/scripted-model.ts";

/**
 * Stands before a scripted model and keeps each request as it was sent, since the model's library drops images. That
 * library also has no namespaces, in which Codex puts MCP tools, so a script writes one as `namespace::tool`.
 */
export async function tap(model: ScriptedModel) {
  const bodies: string[] = [];
  const server = createServer(async (request, response) => {
    if (request.method !== "POST") return void response.writeHead(404).end();
    const body = await text(request);
    bodies.push(body);
    const reply = await fetch(`${model.url}${request.url}`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: body.replace(/iVBORw0KGgo[^"]*/g, "AAAA"),
    });
    response.writeHead(reply.status, { "content-type": reply.headers.get("content-type") ?? "" });
    response.end((await reply.text()).replace(/"name":"(\w+)::/g, '"namespace":"$1","name":"'));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { bodies, model: { ...model, url, env: { ...model.env, ANTHROPIC_BASE_URL: url } } };
}
