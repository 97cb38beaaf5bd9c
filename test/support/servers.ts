import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, type IncomingMessage, request as send } from "node:http";
import { createServer as createSecureServer } from "node:https";
import type { AddressInfo, Server } from "node:net";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { scratchFolder } from "../process/support.ts";

/** Listens on loopback until the test ends, and gives the port. */
export async function listen(server: Server, host = "127.0.0.1") {
  await once(server.listen(0, host), "listening");
  onTestFinished(() => void server.close());
  return (server.address() as AddressInfo).port;
}

/** A certificate for the loopback addresses that the tests use. */
export function selfSigned() {
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => join(scratchFolder(), name)) as [string, string];
  const names = "subjectAltName=IP:127.0.0.1,IP:127.0.0.2";
  const options = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=test".split(" ");
  execFileSync("openssl", [...options, "-addext", names, "-keyout", key, "-out", cert], { stdio: "ignore" });
  return { file: cert, key: readFileSync(key), cert: readFileSync(cert) };
}

/** A web server that answers `text`, and keeps what it is asked. On 127.0.0.2, programs reach it as they do a remote host. */
export async function site(text: string, { host = "127.0.0.1", tls }: { host?: string; tls?: object } = {}) {
  const requests: IncomingMessage[] = [];
  const server = tls ? createSecureServer(tls) : createServer();
  server.on("request", (request, response) => {
    requests.push(request);
    response.end(`${text}\n`);
  });
  const address = `${host}:${await listen(server, host)}`;
  return { address, url: `http${tls ? "s" : ""}://${address}`, requests };
}

/** Stands before the server at `url`, and keeps the headers of each request. */
export async function inFrontOf(url: string, tls?: object) {
  const headers: IncomingMessage["headers"][] = [];
  const server = tls ? createSecureServer(tls) : createServer();
  server.on("request", (request, response) => {
    headers.push(request.headers);
    const onward = send(url + request.url, { method: request.method, headers: request.headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers)),
    );
    request.pipe(onward.on("error", () => response.destroy()));
  });
  return { url: `http${tls ? "s" : ""}://127.0.0.1:${await listen(server)}`, headers };
}
