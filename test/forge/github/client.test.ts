import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { UsageError } from "../../../src/domain/errors.ts";
import { asApp, connect, gitHubFixture } from "./fixture.ts";

function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "hydraflow-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

async function withIssue() {
  const fixture = await gitHubFixture();
  const number = await fixture.github.maintainer.file({ title: "Title" });
  return { ...fixture, number, comments: fixture.github.state.issue(number).comments };
}

describe("GitHub's limits and failures", () => {
  it.each([
    { status: 403, retryAfter: 30 },
    { status: 429, retryAfter: 30 },
    { status: 403, resetIn: 30 },
  ])("waits as told by %j, says so once, and writes once", async (limit) => {
    const { github, forge, number, comments, time, warnings } = await withIssue();
    github.fail("POST", { ...limit, times: 2 });
    await forge.createComment(number, "text");
    expect(time.skipped).toBeGreaterThan(59_000);
    expect(time.skipped).toBeLessThan(66_000);
    expect([comments.length, warnings.length]).toEqual([1, 1]);
  });

  it("ends a wait when the process stops", async () => {
    const { github, forge, time, stopping } = await gitHubFixture();
    time.frozen = true;
    github.fail("GET", { status: 403, resetIn: 3000 });
    const asking = forge.self();
    await vi.waitUntil(() => time.waits.length > 0, 10_000);
    stopping.abort();
    await expect(asking).rejects.toThrow("Stopped");
  });

  it("retries a read, but not for ever", async () => {
    const { github, forge, number } = await withIssue();
    github.fail("GET", { status: 502, times: 2 });
    github.dropReply("GET");
    expect(await forge.readIssue(number)).toMatchObject({ number });
    github.fail("GET", { status: 502, times: 4 });
    await expect(forge.readIssue(number)).rejects.toThrow("try again later");
  });

  it("never repeats a write that may have landed", async () => {
    const { github, forge, number, comments } = await withIssue();
    github.dropReply("POST");
    await expect(forge.createComment(number, "text")).rejects.toThrow("may have been made");
    github.fail("POST", { status: 502 });
    await expect(forge.createComment(number, "text")).rejects.toThrow("502");
    expect(comments).toHaveLength(1);
  });

  it("sends a burst of writes at once, and paces only what would pass the limit", async () => {
    const { forge, number, time } = await withIssue();
    for (let count = 0; count < 72; count++) await forge.createComment(number, "text");
    expect(time.waits).toEqual([]);
    await forge.createComment(number, "text");
    expect(time.waits).not.toEqual([]);
  });
});

describe("GitHub credentials", () => {
  it("asks gh for the token of the API's host, and says what to set where there is none", async () => {
    const { github } = await gitHubFixture();
    const env = { PATH: scratch() };
    await expect(connect(github, env).forge.self()).rejects.toThrow(UsageError);
    const asked = `auth token --hostname ${new URL(github.apiUrl).host}`;
    writeFileSync(join(env.PATH, "gh"), `#!/bin/sh\n[ "$*" = "${asked}" ] && echo ${github.token}\n`, { mode: 0o755 });
    expect(await connect(github, env).forge.self()).toBe("pipeline");
  });

  it.each<Record<string, string>>([
    { GH_TOKEN: "invented-secret" },
    { GH_TOKEN: "invented-secret\nmore" },
    { HYDRAFLOW_APP_ID: "1", HYDRAFLOW_APP_KEY: "invented-secret" },
  ])("reports %j without quoting it", async (env) => {
    const { server } = await gitHubFixture(() => env);
    const found = await server.diagnose(undefined);
    expect(found).toMatchObject([{ level: "problem" }]);
    expect(JSON.stringify(found)).not.toContain("invented-secret");
  });

  it("acts as an App whose key is in a file", async () => {
    const { forge, github } = await gitHubFixture((github) => {
      const path = join(scratch(), "key.pem");
      writeFileSync(path, github.app.privateKey());
      return { ...asApp(github), HYDRAFLOW_APP_KEY: path };
    });
    expect([await forge.self(), await forge.canWrite(github.app.login)]).toEqual([github.app.login, true]);
  });

  it("gives git a new App token when the last is about to end, or was revoked", async () => {
    const { github, server, time } = await gitHubFixture(asApp);
    async function expectToken(index: number) {
      const { url, env } = await server.gitAddress();
      expect(github.app.tokens).toHaveLength(index + 1);
      expect(JSON.stringify(env)).toContain(btoa(`x-access-token:${github.app.tokens[index]}`));
      expect(url).not.toContain("@");
    }
    await expectToken(0);
    await expectToken(0);
    time.skipped += 55 * 60_000;
    github.advanceClock(55 * 60);
    await expectToken(1);
    github.app.expireTokens();
    await expectToken(2);
    expect(server.secrets()).toEqual(expect.arrayContaining(github.app.tokens));
  });
});
