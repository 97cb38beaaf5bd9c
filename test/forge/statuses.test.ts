import type { RequestListener } from "node:http";
import { describe, expect, test } from "vitest";
import type { RemoteKind } from "../../src/domain/forges.ts";
import { REMOTE_FORGES } from "../../src/forge/remote.ts";
import { listen } from "../http/support.ts";
import { failureOf } from "../support/error-kind.ts";

/** The failure of a write to a server that answers so. Waits end at once. */
async function failureFrom(kind: RemoteKind, server: RequestListener) {
  let skipped = 0;
  const after = (ms: number, action: () => void) => {
    skipped += ms;
    setImmediate(action);
    return () => {};
  };
  const forge = (await REMOTE_FORGES[kind]()).createForge({
    ...{ repo: "a/b", apiUrl: await listen(server), labelPrefix: "hydraflow", env: { HYDRAFLOW_TOKEN: "invented" } },
    clock: { now: () => Date.now() + skipped, after },
    log: { info() {}, warn() {}, error() {} },
    signal: new AbortController().signal,
  });
  return failureOf(forge.createComment(1, "text"));
}

function answering(status: number, message: string): RequestListener {
  return (_request, response) => response.writeHead(status).end(JSON.stringify({ message }));
}

describe.each(["github", "gitea"] as const)("on %s", (kind) => {
  test.each([
    [401, "Bad credentials", /expired.*(renew the token|HYDRAFLOW_TOKEN).*answered 401/],
    [403, "Forbidden. ".repeat(100), /denies access.*hydraflow doctor.*answered 403/],
    [kind === "github" ? 403 : 423, "The repository was archived", /The repository is archived\. Unarchive it/],
    [301, "Moved", /The repository has moved\. Correct `?forge.repo/],
  ])("status %i lasts, and the step comes before the server's words", async (status, message, words) => {
    const failure = await failureFrom(kind, answering(status, message));
    expect(failure).toMatch(/^lasting: /);
    expect(failure).toMatch(words);
  });

  test.each([
    [403, "API rate limit exceeded"],
    [404, "Not Found"],
    [429, "Slow down"],
    [500, "Server Error"],
    [503, "Unavailable"],
    [200, "This is no comment"],
  ])("status %i (%s) passes", async (status, message) => {
    expect(await failureFrom(kind, answering(status, message))).toMatch(/^passing: /);
  });

  test("no answer passes", async () => {
    expect(await failureFrom(kind, (request) => request.socket.destroy())).toMatch(/^passing: .*answer/);
  });
});
