import { createHmac } from "node:crypto";
import { once } from "node:events";
import { connect } from "node:net";
import { describe, expect, onTestFinished, test } from "vitest";
import { settingsSchema } from "../../src/domain/settings.ts";
import type { WebhookHint } from "../../src/ports/forge-server.ts";
import { serve } from "../../src/server/serve.ts";
import { scratchProject, seen } from "../cli/support.ts";

const SECRET = "invented-secret";
type Kind = "github" | "gitea";

async function served(kind: Kind = "github", secret = SECRET, address = { port: 0, orAnother: false }) {
  const [hints, warnings]: [WebhookHint[], string[]] = [[], []];
  const project = {
    name: "acme/shop",
    settings: settingsSchema.parse({ forge: { kind, repo: "acme/shop", api_url: "http://127.0.0.1" } }),
    env: { HYDRAFLOW_WEBHOOK_SECRET: secret },
    log: { info() {}, error() {}, warn: (text: string) => void warnings.push(text) },
  };
  const server = await serve(
    { installation: { ...project, projects: [project] }, hint: async (hint) => void hints.push(hint) },
    address,
  );
  onTestFinished(server.close);
  return { url: server.url, port: Number(new URL(server.url).port), hints, warnings };
}

async function deliver(url: string, kind: Kind, { repo = "Acme/Shop", secret = SECRET } = {}) {
  const body = JSON.stringify({
    action: "labeled",
    issue: { number: 7, title: "Café" },
    repository: { full_name: repo },
  });
  const signature = createHmac("sha256", secret).update(body).digest("hex");
  const headers: Record<string, string> =
    kind === "github"
      ? { "X-GitHub-Event": "issues", "X-Hub-Signature-256": `sha256=${signature}` }
      : { "X-Gitea-Event": "issues", "X-Gitea-Signature": signature };
  return (await fetch(`${url}/webhooks/${kind}`, { method: "POST", body, headers })).status;
}

describe.each(["github", "gitea"] as const)("a webhook from %s", (kind) => {
  test("wakes its issue when it is signed", async () => {
    const { url, hints } = await served(kind);
    expect(await deliver(url, kind)).toBe(202);
    expect(hints).toMatchObject([{ issues: [7] }]);
  });

  test("is refused when forged or unsigned, and ignored when it is for another repository", async () => {
    const { url, hints } = await served(kind);
    expect(await deliver(url, kind, { secret: "wrong" })).toBe(401);
    expect((await fetch(`${url}/webhooks/${kind}`, { method: "POST" })).status).toBe(401);
    expect(await deliver(url, kind, { repo: "acme/other" })).toBe(200);
    expect(await deliver(url, kind === "github" ? "gitea" : "github")).toBe(200);
    expect(hints).toEqual([]);
  });

  test("is refused when no secret is set, even if signed with an empty one", async () => {
    expect(await deliver((await served(kind, "")).url, kind, { secret: "" })).toBe(401);
  });
});

test("a body over the cap is refused, with or without a declared length", async () => {
  const { url } = await served();
  const large = new Blob([new Uint8Array(5 * 1024 * 1024 + 1)]);
  for (const body of [large, large.stream()]) {
    expect((await fetch(`${url}/webhooks/github`, { method: "POST", body, duplex: "half" })).status).toBe(413);
  }
});

test("a default port that is taken gives a warning and a free port", async () => {
  const { port } = await served();
  const { url, warnings } = await served("github", SECRET, { port, orAnother: true });
  expect(warnings).toEqual([expect.stringContaining(`Port ${port} is in use`)]);
  expect((await fetch(`${url}/healthz`)).status).toBe(200);
});

test("a --port that is taken is an error, unless there is nothing to serve", async () => {
  const port = String((await served()).port);
  const { cli } = scratchProject();
  const taken = { exitCode: 1, stderr: expect.stringContaining(`Port ${port} is in use`) };
  expect(await cli(["run", "--port", port])).toMatchObject(taken);
  expect(
    await cli(["run", "--port", port, "--no-dashboard"], { env: { HYDRAFLOW_WEBHOOK_SECRET: SECRET } }),
  ).toMatchObject(taken);
  expect((await cli(["run", "--port", port, "--until-idle", "--take-over"])).exitCode).toBe(0);

  const quiet = cli(["run", "--port", port, "--no-dashboard"]);
  await seen(quiet.stderr, "No check_command");
  quiet.kill("SIGTERM");
  expect((await quiet).exitCode).toBe(0);
});

test("run answers /healthz, and stops though a request is half sent", async () => {
  const run = scratchProject().cli(["run", "--port", "0"]);
  const port = Number(/127\.0\.0\.1:(\d+)/.exec(await seen(run.stderr, "No check_command"))?.[1]);
  const socket = connect(port, "127.0.0.1").on("error", () => {});
  onTestFinished(() => void socket.destroy());
  await once(socket, "connect");
  socket.write("POST /webhooks/github HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n\r\n{");
  expect(await (await fetch(`http://127.0.0.1:${port}/healthz`)).json()).toEqual({ ok: true });

  run.kill("SIGTERM");
  const { exitCode, stderr } = await run;
  expect(exitCode).toBe(0);
  expect(stderr).not.toContain("request failed");
});
