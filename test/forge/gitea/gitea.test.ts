import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { systemClock } from "../../../src/app/wiring/clock.ts";
import { LastingError } from "../../../src/domain/errors.ts";
import { HIDDEN_BLOCKER } from "../../../src/domain/issue.ts";
import { requiredNames } from "../../../src/forge/gitea/check-patterns.ts";
import { createForge, readWebhook } from "../../../src/forge/gitea/index.ts";
import { explainUnsigned } from "../../../src/forge/gitea/signatures.ts";
import { giteaMissing, giteaRepository, giteaServer } from "../../support/gitea.ts";
import { answerOnce, PROXY_ANSWERS } from "../../support/proxy.ts";
import { BRANCH, propose } from "../contract.ts";
import { connect } from "../server-contract.ts";

async function listen(listener: RequestListener) {
  const server = createServer(listener);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

async function start() {
  const remote = await giteaRepository();
  const fixture = await connect(remote);
  return { ...fixture, fixture, remote };
}

describe.skipIf(giteaMissing)("on a real Gitea", () => {
  it("reads every page of issues, labels, comments, events and checks", async () => {
    const { remote, forge, server } = await start();
    const head = await remote.inspect("rev-parse", "main");
    const names = Array.from({ length: 12 }, (_, index) => `name ${index}`);
    await forge.createIssues(names.map((title) => ({ title, body: "", labels: [] })));
    await forge.addLabels(1, names);
    await forge.addLabels(2, names);
    for (const name of names) {
      await forge.createComment(1, name);
      await remote.setStatus(head, name, "success");
    }
    const issue = await forge.readIssue(1);
    expect(issue?.comments.map(({ body }) => body)).toEqual(names);
    expect(issue?.history).toHaveLength(12);
    expect((await forge.changes(undefined)).issues.map(({ title }) => title)).toEqual(names);
    expect(await server.readChecks(head)).toHaveLength(12);
    expect(await remote.api("maintainer", "GET", "/labels?page=2")).toHaveLength(2);
  });

  it("names blockers elsewhere and hidden ones, says why it cannot close or merge, and has none once they are off", async () => {
    const { remote, forge, fixture } = await start();
    const other = await giteaRepository();
    const request = await propose(fixture);
    const number = request.pullRequest;
    await remote.maintainer.block(number, await other.maintainer.file({ title: "First" }), other.settings.repo);
    expect((await forge.readIssue(number))?.blockedBy).toEqual([
      { number: 1, repo: other.settings.repo, state: "open" },
    ]);
    expect(await forge.merge(request)).toEqual({
      kind: "refused",
      reason: expect.stringContaining(`depends on ${other.settings.repo}#1. Close`),
    });
    const closing = forge.closeIssue(number, "completed");
    await expect(closing).rejects.toThrow(LastingError);
    await expect(closing).rejects.toThrow("remove that under Dependencies");

    await other.api("maintainer", "DELETE", "/collaborators/pipeline");
    expect((await forge.readIssue(number))?.blockedBy).toEqual([HIDDEN_BLOCKER]);
    await remote.api("maintainer", "PATCH", "", { has_issues: true, internal_tracker: {} });
    expect((await forge.readIssue(number))?.blockedBy).toEqual([]);
  });

  it("shows a job of Actions that needs another from the start, and takes a cancelled one for no failure", async () => {
    const { remote, server } = await start();
    const job = 'runs-on: none, steps: [{ run: "true" }]';
    const workflow = `name: CI\non: push\njobs:\n  lint: { ${job} }\n  test: { needs: lint, ${job} }\n`;
    const head = await remote.maintainer.push(BRANCH, { ".gitea/workflows/ci.yml": workflow });
    const states = async () =>
      (await server.readChecks(head)).map(({ name, state, obstacle }) => `${name} ${obstacle ?? state}`).sort();
    await expect.poll(states, { timeout: 20_000 }).toEqual(["CI / lint (push) pending", "CI / test (push) pending"]);

    // Gitea cancels a branch's run at the next push.
    await remote.maintainer.push(BRANCH, { "a.txt": "a\n" });
    await expect
      .poll(states, { timeout: 20_000 })
      .toEqual(["CI / lint (push) not_started", "CI / test (push) not_started"]);
  });

  it("lets a warning through as Gitea does, and only a rerun's skip clear a job's failure", async () => {
    const { remote, server } = await start();
    const head = await remote.inspect("rev-parse", "main");
    const report = (context: string, state: string, target_url = "") =>
      remote.api("maintainer", "POST", `/statuses/${head}`, { context, state, target_url });
    await report("coverage", "warning");
    expect((await remote.api("maintainer", "GET", `/commits/${head}/status`)).state).toBe("success");
    const page = (run: number) => `/${remote.settings.repo}/actions/runs/${run}/jobs/0`;
    for (const state of ["failure", "skipped"]) {
      await report("job", state, page(state === "failure" ? 1 : 2));
      await report("gate", state, page(state === "failure" ? 1 : 3));
      await report("rerun", state, page(4));
      await report("service", state);
    }
    await report("test", "success", page(3));
    const states = (await server.readChecks(head)).map(({ name, state, obstacle }) => `${name} ${obstacle ?? state}`);
    expect(states.sort().join(", ")).toBe(
      "coverage skipped, gate doubt, job failed, rerun skipped, service skipped, test passed",
    );
  });

  it("misses no change when our clock is a day ahead", async () => {
    const remote = await giteaRepository();
    const clock = { ...systemClock, now: () => Date.now() + 86_400_000 };
    const { forge } = await connect(remote, remote.token, { clock });
    const { cursor } = await forge.changes(undefined);
    const number = await remote.maintainer.file({ title: "Title" });
    expect((await forge.changes(cursor)).issues).toMatchObject([{ number }]);
    expect((await forge.changes(String(Number(cursor) + 120_000))).issues).toEqual([]);
  });

  it("creates a label once for two issues, and removes all labels that share a name", async () => {
    const { remote, forge } = await start();
    const numbers = await forge.createIssues(["a", "b"].map((title) => ({ title, body: "", labels: [] })));
    await Promise.all(numbers.map((number) => forge.addLabels(number, ["next"])));
    expect(await remote.api("maintainer", "GET", "/labels")).toHaveLength(1);
    const twin = await remote.api("maintainer", "POST", "/labels", { name: "next", color: "#000000" });
    await remote.api("maintainer", "POST", "/issues/1/labels", { labels: [twin.id] });
    expect((await forge.readIssue(1))?.labels).toEqual(["next"]);
    await forge.removeLabel(1, "next");
    expect((await forge.readIssue(1))?.labels).toEqual([]);
  });

  it("never takes a member of a read-only team for a writer", async () => {
    const { api } = giteaServer();
    await api("maintainer", "POST", "/orgs", { username: "company" });
    const remote = await giteaRepository("company");
    const bot = await connect(remote);
    const admin = await connect(remote, remote.tokenOf("maintainer"));
    const join = async (access: string) => {
      const units_map = { "repo.code": access, "repo.pulls": access };
      const team = { name: access, permission: "read", includes_all_repositories: true, units_map };
      const { id } = await api("maintainer", "POST", "/orgs/company/teams", team);
      await api("maintainer", "PUT", `/teams/${id}/members/outsider`);
    };
    expect([await bot.forge.canWrite("maintainer"), await bot.forge.canWrite("outsider")]).toEqual([true, false]);

    await join("read");
    await expect(bot.forge.canWrite("outsider")).rejects.toThrow("human_steering_authorized_users");
    expect(JSON.stringify(await bot.server.diagnose(undefined))).toContain("human_steering_authorized_users");
    expect([await admin.forge.canWrite("outsider"), await admin.forge.canWrite("absent")]).toEqual([false, false]);
    await join("write");
    expect(await admin.forge.canWrite("outsider")).toBe(true);
  });

  it("does not let an admin's token merge past a missing review or a check that a pattern requires", async () => {
    const { remote, fixture } = await start();
    const { forge, server } = await connect(remote, remote.tokenOf("maintainer"));
    await remote.protect({ checks: ["CI / *"], approvals: 1 });
    const request = await propose(fixture);
    expect(await server.readProtection(request.pullRequest)).toMatchObject({ required: ["CI / *"], state: "blocked" });
    expect(await forge.merge(request)).toMatchObject({ kind: "refused", reason: expect.stringContaining("checks") });
    await remote.setStatus(request.head, "CI / test (push)", "success");
    expect(await server.readProtection(request.pullRequest)).toMatchObject({ required: ["CI / test (push)"] });
    expect(await forge.merge(request)).toMatchObject({ kind: "refused", reason: expect.stringContaining("approvals") });
    await remote.maintainer.review(request.pullRequest, { state: "approved" });
    expect(await forge.merge(request)).toEqual({ kind: "merged" });
  });

  it("learns from a refusal that the branch must be up to date, where it may not read the rule", async () => {
    const { remote, forge, server, fixture, push } = await start();
    await push(BRANCH, { "one.txt": "one\n" });
    await push("main", { "base.txt": "base\n" });
    await remote.protect({ upToDate: true });
    const request = await propose(fixture);
    expect(await forge.merge(request)).toEqual({ kind: "moved" });
    expect(await server.readProtection(request.pullRequest)).toMatchObject({ state: "behind" });
    await remote.api("maintainer", "POST", `/pulls/${request.pullRequest}/update`);
    expect(await server.readProtection(request.pullRequest)).toMatchObject({ state: "satisfied" });
    const head = await remote.inspect("rev-parse", BRANCH);
    expect(await forge.merge({ ...request, head })).toEqual({ kind: "merged" });
  });

  it("holds a draft, refuses another base, and merges in a style that the repository allows", async () => {
    const { remote, forge, server, fixture } = await start();
    const request = await propose(fixture);
    await remote.maintainer.edit(request.pullRequest, { title: "WIP: feature" });
    expect(await server.readProtection(request.pullRequest)).toMatchObject({ state: "blocked" });
    expect(await forge.merge(request)).toMatchObject({ kind: "refused" });
    await remote.maintainer.edit(request.pullRequest, { title: "Feature" });
    expect(await forge.merge({ ...request, base: request.head })).toEqual({ kind: "moved" });
    await remote.api("maintainer", "PATCH", "", { has_pull_requests: true, allow_squash_merge: false });
    const refusal = { kind: "refused", reason: expect.stringContaining("merge_method") };
    expect(await forge.merge({ ...request, method: "squash" })).toEqual(refusal);
    expect(await forge.merge(request)).toEqual({ kind: "merged" });
    expect(await remote.inspect("log", "-1", "--format=%P %s", "main")).toBe(
      `${request.base} ${request.head} ${request.title}`,
    );
  });

  it("does not take a proxy's answer for a merge, and merges at the next try", async () => {
    const { forge, fixture } = await start();
    const request = await propose(fixture);
    for (const answer of PROXY_ANSWERS) {
      answerOnce(/^POST .*\/merge/, answer);
      await expect(forge.merge(request)).rejects.toThrow("A proxy may have answered");
    }
    expect(await forge.merge(request)).toEqual({ kind: "merged" });
  });

  it("says what a base that demands signed commits needs, before the merge and when it is refused", async () => {
    const { remote, forge, server, fixture } = await start();
    const request = await propose(fixture);
    const admin = await connect(remote, remote.tokenOf("maintainer"));
    const findings = async (of: typeof server) =>
      (await of.diagnose(undefined)).filter(({ subject }) => subject === "git.signing_key");
    expect(await findings(server)).toEqual([]);
    await remote.protect({});
    expect(await findings(admin.server)).toEqual([]);

    await remote.api("maintainer", "PATCH", "/branch_protections/main", { require_signed_commits: true });
    const both = expect.stringMatching(/^(?=.*git\.signing_key)(?=.*SIGNING_KEY)/);
    expect(await findings(admin.server)).toMatchObject([{ level: "problem", fix: both }]);
    expect(await findings(server)).toMatchObject([{ detail: expect.stringContaining("only an admin") }]);
    expect(await forge.merge(request)).toEqual({ kind: "refused", reason: both });
  });

  it("names each scope that a token lacks", async () => {
    const remote = await giteaRepository();
    const { server } = await connect(remote, await remote.server.createToken("pipeline", ["read:repository"]));
    const problems = (await server.diagnose(undefined)).filter(({ level }) => level === "problem");
    const scopes = ["read:user", "write:issue", "write:repository"];
    expect(problems.map(({ detail }) => detail)).toEqual(scopes.map((scope) => `The token lacks the scope ${scope}.`));
  });

  it("reads signed deliveries, and refuses them altered, unsigned or under another secret", async () => {
    const { remote, fixture } = await start();
    const deliveries: { headers: Record<string, string>; body: Buffer }[] = [];
    const url = await listen(async (request, response) => {
      deliveries.push({ headers: request.headers as Record<string, string>, body: await buffer(request) });
      response.end();
    });
    const { pullRequest, head } = await propose(fixture);
    const config = { url, content_type: "json", secret: "secret" };
    const events = ["issues", "pull_request_comment", "status"];
    await remote.api("maintainer", "POST", "/hooks", { type: "gitea", active: true, events, config });
    const issue = await remote.maintainer.file({ title: "Title 🐙" });
    await remote.maintainer.comment(pullRequest, "Hello.");
    await remote.setStatus(head, "test", "success");

    const { repo } = remote.settings;
    const hints = [
      { repo, issues: [issue], pullRequests: [] },
      { repo, issues: [], pullRequests: [pullRequest] },
      { repo, issues: [], pullRequests: "all" },
    ];
    const read = () => deliveries.map((delivery) => readWebhook(delivery, "secret"));
    await vi.waitFor(() => expect(read()).toEqual(expect.arrayContaining(hints)), { timeout: 20_000 });
    const [{ headers, body }] = deliveries;
    expect(readWebhook({ headers, body }, "other")).toBe("forged");
    expect(readWebhook({ headers: {}, body }, "secret")).toBe("forged");
    expect(readWebhook({ headers, body: Buffer.concat([body, Buffer.from(" ")]) }, "secret")).toBe("forged");
  });
});

describe("against scripted replies", () => {
  async function scripted(
    replies: [status: number, body: unknown, headers?: Record<string, string>][],
    token = "token",
  ) {
    const requests: string[] = [];
    const waits: number[] = [];
    const apiUrl = await listen((request, response) => {
      const [status, body, headers] = replies[requests.push(`${request.method} ${request.url}`) - 1];
      response.writeHead(status, headers).end(typeof body === "string" ? body : JSON.stringify(body));
    });
    const after = (ms: number, action: () => void) => {
      waits.push(ms);
      return systemClock.after(0, action);
    };
    const forge = createForge({
      ...{ repo: "a/b", apiUrl, labelPrefix: "hydraflow", env: { GITEA_TOKEN: token } },
      ...{
        clock: { ...systemClock, after },
        log: { info() {}, warn() {}, error() {} },
        signal: new AbortController().signal,
      },
    });
    return { forge, requests, waits };
  }

  it("waits as told before it reads again", async () => {
    const { forge, waits } = await scripted([
      [429, "", { "retry-after": "7" }],
      [502, ""],
      [200, { id: 1, login: "pipeline" }],
    ]);
    expect(await forge.self()).toBe("pipeline");
    expect(waits).toEqual([7000, 1000]);
  });

  it.each([502, 429, 301])("sends a write once when it is answered %i", async (status) => {
    const { forge, requests } = await scripted([[status, "", { location: "/elsewhere" }]]);
    await expect(forge.createComment(1, "text")).rejects.toThrow(String(status));
    expect(requests).toHaveLength(1);
  });

  it("says what to correct when the address is a web page, or the token is missing or malformed", async () => {
    await expect((await scripted([[200, "<html>"]])).forge.self()).rejects.toThrow("/api/v1");
    for (const token of ["", "two\nlines"]) {
      await expect((await scripted([], token)).forge.self()).rejects.toThrow(/^Gitea needs a token/);
    }
  });

  it.each(["<html>Back soon</html>", ""])("does not take the page %j for an empty list of checks", async (page) => {
    const { forge } = await scripted([[200, page]]);
    await expect(forge.server?.readChecks("abc")).rejects.toThrow("not what Gitea sends");
  });

  it("finds an Actions job by its page, to read its log and to start it again", async () => {
    const url = "/a/b/actions/runs/3/jobs/0";
    const jobs = { jobs: [{ id: 9, run_id: 5, html_url: `https://git.example.com${url}` }] };
    const { forge, requests } = await scripted([
      [200, jobs],
      [200, "1 test failed"],
      [200, jobs],
      [201, {}],
    ]);
    const check = { id: "abc:1", name: "test", state: "failed", url } as const;
    expect(await forge.server?.readLog(check)).toBe("1 test failed");
    expect(await forge.server?.rerun([check])).toEqual([check]);
    expect(requests.at(-1)).toBe("POST /repos/a/b/actions/runs/5/jobs/9/rerun");
  });
});

it.each([
  ["ci/*", ["ci/a/b"]],
  ["{lint,test} (push)", ["lint (push)", "test (push)"]],
  ["[!l]es? *", ["test (push)"]],
  ["ci.a.b", ["ci.a.b"]],
  ["[z-a]", ["[z-a]"]],
])("the pattern %s requires %j", (pattern, expected) => {
  expect(requiredNames([pattern], ["ci/a/b", "lint (push)", "test (push)"])).toEqual(expected);
});

it.each([
  ["wont sign: commitssigned", "Set git.signing_key"],
  [
    "PushRejected with remote message: error: branch main is protected from unverified commit 2d1b",
    "Set git.signing_key",
  ],
  ["wont sign: twofa", "two-factor"],
  ["wont sign: never", "MERGES"],
])("the refusal %j is explained with %j", (complaint, advice) => {
  expect(explainUnsigned(complaint, "main")).toContain(advice);
});
