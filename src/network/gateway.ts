import { randomBytes } from "node:crypto";
import type { Server } from "node:net";
import { type Environment, withJavaOptions } from "../process/environment.ts";
import { type Listening, listenOnPort, listenOnSocket } from "../process/listen.ts";
import { createKeyRelay } from "./key-relay.ts";
import { createForwarder, ipOf, localServices } from "./local-services.ts";
import type { Invocation, Provider } from "./provider.ts";
import { createProxy } from "./proxy.ts";

/** A port on the sandbox's own loopback, and the Unix socket outside that it leads to. */
export interface Forward {
  ip: string;
  port: number;
  socket: string;
}

interface GatewayRequest {
  allow: readonly string[];
  /** Our own environment, which may name a proxy for us to go through. */
  env: Environment;
  /** Whether the sandbox has a loopback of its own, and not the machine's. */
  ownLoopback: boolean;
  provider?: Provider;
  onRefused(entry: string): void;
}

/** One run's only ways out. `argv` and `env` are the program's, changed so that it uses them. */
export interface Gateway extends Invocation {
  forwards: readonly Forward[];
  close(): Promise<void>;
}

/** Above the ports that Linux hands out, and far from those that test suites choose. */
const FIRST_PORT = 61_080;
const MAX_CONNECTIONS = 512;

/** Starts the proxy, the relay that adds the agent's key, and a forwarder for each local service. */
export async function openGateway(invocation: Invocation, request: GatewayRequest): Promise<Gateway> {
  const { env, ownLoopback, provider, onRefused } = request;
  const entries = [...request.allow, ...(provider?.hosts ?? [])];
  const forwards: Forward[] = [];
  const opened: Listening<unknown>[] = [];
  const close = async (): Promise<void> => void (await Promise.all(opened.map((each) => each.close())));
  const freePort = (from: number): number => (forwards.some(({ port }) => port === from) ? freePort(from + 1) : from);

  /** Gives the port at which the program finds the server. */
  async function serve(server: Server, ip = "127.0.0.1", port = freePort(FIRST_PORT)): Promise<number> {
    server.maxConnections = MAX_CONNECTIONS;
    const listening = await (ownLoopback ? listenOnSocket(server) : listenOnPort(server));
    opened.push(listening);
    if (typeof listening.address === "number") return listening.address;
    forwards.push({ ip, port, socket: listening.address });
    return port;
  }

  try {
    for (const service of ownLoopback ? localServices(entries) : []) {
      await serve(createForwarder(service), ipOf(service), service.port);
    }
    const proxyPort = await serve(createProxy(entries, env, onRefused));
    const unused = Object.fromEntries((provider?.unusedKeys ?? []).map((name) => [name, ""]));
    const proxied = { argv: invocation.argv, env: withProxy({ ...invocation.env, ...unused }, proxyPort) };
    if (!provider?.relay) return { ...proxied, forwards, close };

    const { origin, pathname } = new URL(provider.relay.url);
    const hidden = withPlaceholders(proxied.env, provider.relay.variables);
    const relayPort = await serve(createKeyRelay(origin, hidden.keys, env));
    const root = `http://127.0.0.1:${relayPort}${pathname.replace(/\/$/, "")}`;
    return { ...provider.relay.redirect({ argv: proxied.argv, env: hidden.env }, root), forwards, close };
  } catch (error) {
    await close();
    throw error;
  }
}

/** Loopback is left out, so that a test suite calls its own server as it would anywhere else. */
function withProxy(env: Environment, port: number): Environment {
  const proxy = `http://127.0.0.1:${port}`;
  const usual = {
    http_proxy: proxy,
    https_proxy: proxy,
    all_proxy: proxy,
    no_proxy: "localhost,127.0.0.1,::1,0.0.0.0",
  };
  const java = [
    ...["http", "https"].map((scheme) => `-D${scheme}.proxyHost=127.0.0.1 -D${scheme}.proxyPort=${port}`),
    "-Daether.connector.http.useSystemProperties=true", // Maven 3.9 and later.
  ];
  return {
    ...withJavaOptions(env, java),
    ...usual,
    ...Object.fromEntries(Object.entries(usual).map(([name, value]) => [name.toUpperCase(), value])),
    // Like Java, Node's fetch and Yarn do not read the usual variables unless they are told to.
    NODE_USE_ENV_PROXY: "1",
    YARN_HTTPS_PROXY: proxy,
  };
}

/** Replaces each key, under whatever names it stands. `keys` has the real one for each placeholder. */
function withPlaceholders(env: Environment, names: readonly string[]): { env: Environment; keys: Map<string, string> } {
  const real = new Set(names.flatMap((name) => env[name]?.trim() || []));
  const placeholders = new Map([...real].map((key) => [key, `placeholder-${randomBytes(16).toString("hex")}`]));
  const replaced = Object.entries(env).map(([name, value]) => [name, placeholders.get(value?.trim() ?? "") ?? value]);
  return {
    env: Object.fromEntries(replaced),
    keys: new Map([...placeholders].map(([key, placeholder]) => [placeholder, key])),
  };
}
