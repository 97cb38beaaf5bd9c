// An agent that plays a script, for the parts of the protocol that Gemini CLI does not use.
// Its answer, unless the script gives one, is what the client told it.
import { Readable, Writable } from "node:stream";
import { agent, ndJsonStream, RequestError } from "@agentclientprotocol/sdk";

const script = JSON.parse(process.argv[2]);
const sessionId = "one";
const seen = { env: Object.keys(process.env), permissions: [] };
const options = ["allow_always", "allow_once", "reject_once"].map((kind) => ({ kind, optionId: kind, name: kind }));

async function prompt({ client, params }) {
  seen.blocks = params.prompt.map(({ type }) => type);
  const send = (update) => client.notify("session/update", { sessionId, update });
  for (const update of script.updates ?? []) await send(update);
  for (const title of script.asks ?? []) {
    await send({ sessionUpdate: "tool_call", toolCallId: title, title, kind: title.split(" ")[0] });
    const ask = { sessionId, toolCall: { toolCallId: title }, options };
    seen.permissions.push((await client.request("session/request_permission", ask)).outcome.optionId);
  }
  if (script.textOnly && seen.blocks.includes("image")) throw new RequestError(400, "This model takes no images.");
  if (script.error) throw new RequestError(script.error.code, script.error.message);
  if (script.exit) process.exit(script.exit);
  if (script.hang) await new Promise(() => setInterval(() => {}, 1000));
  for (const text of script.chunks ?? [JSON.stringify(seen)]) {
    await send({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });
  }
  return { stopReason: script.stopReason ?? "end_turn", usage: script.usage };
}

agent({ name: "stand-in" })
  .onRequest("initialize", ({ params }) => {
    seen.capabilities = params.clientCapabilities;
    return { protocolVersion: 1, agentCapabilities: { promptCapabilities: { image: script.image } } };
  })
  .onRequest("session/new", () => ({ sessionId, configOptions: script.configOptions }))
  .onRequest("session/set_config_option", ({ params }) => {
    seen.config = { [params.configId]: params.value };
    return { configOptions: script.configOptions };
  })
  .onRequest("session/prompt", prompt)
  .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
