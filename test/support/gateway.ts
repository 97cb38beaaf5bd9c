import { request as forward, type IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import { listen } from "../http/support.ts";
import type { RemoteRepository } from "./remote.ts";

/** A status to answer with in the forge's place, or `hang` never to answer. Undefined passes the request on. */
type Fault = (request: string) => number | "hang" | undefined;

/** Stands between the pipeline and a forge on loopback, for the API and for git. `requests` has `METHOD /path` of each. */
export async function gatewayTo<Remote extends Pick<RemoteRepository, "settings">>(remote: Remote) {
  const forge = new URL(remote.settings.api_url).origin;
  const gateway = { requests: [] as string[], hung: [] as string[], fault: (() => undefined) as Fault };
  const origin = await listen((incoming, outgoing) => {
    // A connection that is only kept open must not look like work under way to the virtual clock.
    incoming.socket.unref();
    const { method, url } = incoming;
    const line = `${method} ${url}`;
    gateway.requests.push(line);
    const fault = gateway.fault(line);
    if (fault === "hang") return void gateway.hung.push(line);
    if (fault) return void outgoing.writeHead(fault).end('{"message":"Fault"}');

    const relay = async (answer: IncomingMessage) => {
      const { "content-length": _length, ...headers } = answer.headers;
      outgoing.writeHead(answer.statusCode ?? 502, headers);
      if (!headers["content-type"]?.includes("json")) return void answer.pipe(outgoing);
      // The address for git is in the API's answers.
      outgoing.end((await text(answer)).replaceAll(forge, origin));
    };
    const headers = { ...incoming.headers, host: new URL(forge).host, "accept-encoding": "identity" };
    const fail = () => outgoing.destroy();
    const onward = forward(forge + url, { method, headers, agent: false }, (answer) => relay(answer).catch(fail));
    incoming.pipe(onward.on("error", fail));
  });
  const settings = { ...remote.settings, api_url: remote.settings.api_url.replace(forge, origin) };
  return { gateway, remote: { ...remote, settings } };
}
