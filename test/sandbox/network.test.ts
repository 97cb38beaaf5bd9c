import { existsSync } from "node:fs";
import { createServer } from "node:net";
import { describe, expect, test } from "vitest";
import { Refusals } from "../../src/network/refusals.ts";
import type { Environment } from "../../src/process/environment.ts";
import { runProcess } from "../../src/process/run.ts";
import { withNetworkList } from "../../src/sandbox/network-list.ts";
import type { Launch } from "../../src/sandbox/sandbox.ts";
import { sandboxFor } from "../agents/support.ts";
import { scratchFolder } from "../process/support.ts";
import { BUBBLEWRAP, findProgram } from "../support/programs.ts";
import { listen, selfSigned, site } from "../support/servers.ts";

async function run(allow: string[], script: string, launch: Partial<Launch> = {}, ours: Environment = {}) {
  const env = { PATH: process.env.PATH, HOME: scratchFolder(), ...launch.env };
  const directory = scratchFolder();
  const refusals = new Refusals(allow);
  const confined = await withNetworkList(sandboxFor(env), allow, ours).confine({
    ...{ argv: ["sh", "-c", script], directory, writable: true, ...launch, env },
    onRefused: (entry) => refusals.add(entry),
  });
  const lines: string[] = [];
  const onLine = (_stream: string, line: string) => void lines.push(line);
  const signal = new AbortController().signal;
  const ending = await runProcess({ ...confined, directory, signal, timeoutMs: 60_000, onLine }).finally(
    confined.release,
  );
  refusals.readOutput(lines.join("\n"));
  return { ending, lines, refused: refusals.entries, argv: confined.argv };
}

const get = (url: string, flags = "") => `curl -sf ${flags} ${url} || echo failed;`;

describe.skipIf(!findProgram(BUBBLEWRAP))("with a list of hosts", () => {
  test.each(["HTTP", "HTTPS"])("over %s, a listed host answers and another is refused by name", async (scheme) => {
    const tls = scheme === "HTTPS" ? selfSigned() : undefined;
    const [listed, other] = [
      await site("listed", { host: "127.0.0.2", tls }),
      await site("other", { host: "127.0.0.2", tls }),
    ];
    const env = tls && { CURL_CA_BUNDLE: tls.file };
    const { lines, refused } = await run([listed.address], get(listed.url) + get(other.url) + get(other.url), { env });

    expect(lines).toEqual(["listed", "failed", "failed"]);
    expect(refused).toEqual([other.address]);
    expect(other.requests).toEqual([]);
  });

  test("to ignore the proxy variables gains nothing", async () => {
    const other = await site("other");
    const script = `${get(other.url, "--noproxy '*'")} ${get(other.url, "--noproxy ''")} tail -n +3 /proc/net/dev | cut -d: -f1`;
    const { lines } = await run([], script);
    expect(lines.slice(0, 2)).toEqual(["failed", "failed"]);
    expect(lines.join()).not.toMatch(/eth|en[ops]|wl/);
    expect(other.requests).toEqual([]);
  });

  test.each(["127.0.0.1:PORT", "localhost:PORT"])("the local service %s is reached by any protocol", async (entry) => {
    // It answers only once the client has finished, so each direction must close by itself.
    const service = createServer({ allowHalfOpen: true }, (socket) => {
      let asked = "";
      socket.on("data", (part) => (asked += part)).on("end", () => socket.end(`got ${asked}\n`));
    });
    const port = await listen(service);
    const ask = (host: string) => `node -e "net.connect(${port}, '${host}').end('ping').pipe(process.stdout)";`;
    const { lines } = await run([entry.replace("PORT", String(port))], ask("127.0.0.1") + ask("localhost"));
    expect(lines).toEqual(["got ping", "got ping"]);
  });

  test("a suite starts and calls its own server, even on a port that is taken outside", async () => {
    const outside = await site("outside");
    const port = outside.address.split(":")[1];
    const serve = `http.createServer((_, response) => response.end('own\\n')).listen(${port}, () => console.log())`;
    const { lines, refused } = await run(
      [],
      `mkfifo up; node -e "${serve}" > up & read _ < up; ${get(outside.url)} ${get(`localhost:${port}`)}`,
    );
    expect({ lines, refused }).toEqual({ lines: ["own", "own"], refused: [] });
  });

  test("a local service that is not listed is named, from the error that a client prints", async () => {
    const database = await site("rows");
    const { refused } = await run([], `curl -sS ${database.url}; node -e "net.connect(1, '127.0.0.1')"`);
    expect(refused).toEqual([database.address]);
  });

  test("requests go on through the user's own proxy, whose password stays outside", async () => {
    const corporate = await site("from the corporate proxy");
    const ours = { HTTP_PROXY: `http://ann:secret-word@${corporate.address}` };
    const script = `${get("http://files.listed.test/a")} ${get("http://listed.test/")} env | grep secret-word`;
    const { lines, refused } = await run(["*.listed.test"], script, { env: ours }, ours);

    expect({ lines, refused }).toEqual({ lines: ["from the corporate proxy", "failed"], refused: ["listed.test"] });
    expect(corporate.requests.map(({ url }) => url)).toEqual(["http://files.listed.test/a"]);
  });

  test("a missing program could not be started, and no socket outlives a run", async () => {
    const { ending, argv } = await run([], "", { argv: ["no-such-agent"] });
    expect(ending).toEqual({ kind: "unstartable", reason: "no-such-agent was not found in the sandbox" });
    expect([...new Set(argv.filter((part) => part.endsWith("/socket")))].map(existsSync)).toEqual([false]);
  });
});
