import { createHmac, sign } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { openDescription } from "./description.ts";
import { startGitHub } from "./index.ts";

async function setUp() {
  const github = await startGitHub();
  async function call(line: string, body?: object, { token = github.token, headers = {} } = {}) {
    const [method, path = ""] = line.replace("~", "/v3/repos/acme/shop").split(" ");
    const response = await fetch(github.apiUrl.replace("/v3", path), {
      ...{ method, body: body && JSON.stringify(body) },
      headers: { authorization: `Bearer ${token}`, ...headers },
    });
    const text = await response.text();
    const json = response.headers.get("content-type")?.includes("json");
    return { status: response.status, headers: response.headers, body: json ? JSON.parse(text) : text };
  }
  async function openPull(body = "") {
    const head = await github.maintainer.push("topic/one", { "a.txt": "a\n" });
    const pull = await call("POST ~/pulls", { head: "topic/one", base: "main", title: "Add a", body });
    return { head, number: pull.body.number, id: pull.body.node_id };
  }
  return { github, call, openPull };
}

test("a request that breaks the description, or has no route, is a violation", async () => {
  const { github, call } = await setUp();
  await call("POST ~/issues", { body: "No title" });
  await call("POST ~/issues", { title: "Misspelt", lables: [] });
  await call("GET ~/issues?state=shut&limit=5");
  await call("GET ~/tickets");
  await call("POST /graphql", { query: "{ viewer { nickname } }" });
  expect(github.violations.splice(0)).toEqual(
    ["property 'title'", "no field lables", "state must be", "no parameter limit", "no such route", "nickname"].map(
      (text) => expect.stringContaining(text),
    ),
  );
});

test("a response that breaks the description is a violation", async () => {
  const { github, call } = await setUp();
  await github.maintainer.file({ title: "One" });
  github.state.issue(1).created = "yesterday";
  await call("GET ~/issues/1");
  expect(github.violations.splice(0)).toEqual([expect.stringContaining('created_at must match format "date-time"')]);
  expect(openDescription().checkResponse("GET /user", 201, {})).toEqual(["GET /user: never answers 201"]);
});

test("every read answers as the description says", async () => {
  const { github, call, openPull } = await setUp();
  await github.outsider.file({ title: "One", labels: ["bug"] });
  const { head } = await openPull();
  await github.bot.comment(1, "Hello");
  await github.maintainer.edit(1, { title: "Two", body: "Text" });
  await github.maintainer.unlabel(1, "bug");
  await github.maintainer.close(1);
  await github.maintainer.review(2, { state: "changes", inline: [{ path: "a.txt", line: 1, body: "Why?" }] });
  await github.setStatus(head, "lint", "pending");
  const job = github.setCheckRun(head, "test", "failure");
  const rules = { checks: ["test"], approvals: 1, upToDate: true, mergeQueue: true };
  await github.protect(rules);
  github.setRuleset(rules);
  const paths = `/v3/user ~ ~/labels ~/labels/bug ~/issues?state=all ~/issues/1 ~/issues/comments ~/issues/1/comments
    ~/issues/1/timeline ~/issues/2/timeline ~/issues/1/events ~/pulls?head=acme:topic/one ~/pulls/2 ~/pulls/2/reviews
    ~/pulls/2/comments ~/commits/${head}/check-runs ~/commits/${head}/status ~/commits/${head}/statuses
    ~/check-runs/${job} ~/actions/jobs/${job} ~/actions/runs ~/branches/topic/one ~/branches/main/protection
    ~/rules/branches/main ~/rulesets/1
    /v3/rate_limit ~/git/ref/heads%2Ftopic%2Fone ~/compare/main...${head} ~/collaborators/outsider/permission`;
  for (const path of paths.split(/\s+/)) {
    expect((await call(`GET ${path}`, undefined, { token: github.tokenOf("maintainer") })).status, path).toBe(200);
  }
  expect((await call("GET ~/branches/main/protection")).status).toBe(404);
});

test("lists come in pages, and an unchanged one is free", async () => {
  const { github, call } = await setUp();
  for (const title of ["One", "Two", "Three"]) await github.maintainer.file({ title });
  const first = await call("GET ~/issues?per_page=2");
  expect(first.body).toMatchObject([{ number: 3 }, { number: 2 }]);
  expect(first.headers.get("link")).toContain('page=2>; rel="next"');
  const headers = { "if-none-match": first.headers.get("etag") };
  const again = await call("GET ~/issues?per_page=2", undefined, { headers });
  expect([again.status, again.headers.get("x-ratelimit-remaining")]).toEqual([304, "4999"]);
  await github.maintainer.label(3, "bug");
  await call("GET ~/issues?per_page=2", undefined, { headers });
  expect(github.requests.map((request) => request.counted)).toEqual([true, false, true]);
});

test("faults refuse a write, lose its reply, or hide it from a read", async () => {
  const { github, call } = await setUp();
  await github.maintainer.file({ title: "One" });
  await call("GET ~/issues/1/comments");
  expect((await call("POST ~/issues/1/comments", { body: "x".repeat(65_537) })).status).toBe(422);
  github.fail("POST", { status: 429, retryAfter: 3 });
  github.dropReply("POST");
  github.staleRead("/comments");
  expect((await call("POST ~/issues/1/comments", { body: "Refused" })).headers.get("retry-after")).toBe("3");
  await expect(call("POST ~/issues/1/comments", { body: "Kept" })).rejects.toThrow();
  expect((await call("GET ~/issues/1/comments")).body).toEqual([]);
  expect((await call("GET ~/issues/1/comments")).body).toMatchObject([{ body: "Kept" }]);
});

test.each([
  ["merge", "3"],
  ["squash", "2"],
  ["rebase", "2"],
])("a %s takes only the commit named, and closes the linked issue", async (method, commits) => {
  const { github, call, openPull } = await setUp();
  await github.maintainer.file({ title: "One" });
  const { head } = await openPull("Closes #1");
  expect((await call("GET ~/pulls/2")).body.mergeable).toBeNull();
  expect((await call("GET ~/pulls/2")).body.mergeable_state).toBe("clean");
  expect((await call("PUT ~/pulls/2/merge", { sha: "a".repeat(40), merge_method: method })).status).toBe(409);
  expect((await call("PUT ~/pulls/2/merge", { sha: head, merge_method: method })).status).toBe(200);
  expect(await github.inspect("show", "main:a.txt")).toBe("a");
  expect(await github.inspect("rev-list", "--count", "main")).toBe(commits);
  expect((await call("GET ~/issues/1")).body.state).toBe("closed");
  expect((await call("GET ~/issues/2/timeline")).body).toMatchObject([{ event: "merged" }, { event: "closed" }]);
  expect((await call("DELETE ~/git/refs/heads/topic/one")).status).toBe(204);
});

test("protection stops a writer's merge, and not an admin's", async () => {
  const { github, call, openPull } = await setUp();
  await github.protect({ approvals: 1 });
  await openPull();
  expect((await call("PUT ~/pulls/1/merge", {})).status).toBe(405);
  expect((await call("PUT ~/pulls/1/merge", {}, { token: github.tokenOf("maintainer") })).status).toBe(200);
  expect(github.state.pull(1).pull.merged?.bypassed).toBe(true);
});

test("a merge queue takes a pull request through GraphQL only", async () => {
  const { github, call, openPull } = await setUp();
  github.setRuleset({ mergeQueue: true });
  const { id } = await openPull();
  expect((await call("PUT ~/pulls/1/merge", {})).status).toBe(405);
  const query = `mutation { enqueuePullRequest(input: { pullRequestId: "${id}" }) { mergeQueueEntry { state } } }`;
  await call("POST /graphql", { query });
  github.runMergeQueue();
  expect((await call("GET ~/pulls/1")).body.merged).toBe(true);
});

test("a failed job has a log and can be run again", async () => {
  const { github, call, openPull } = await setUp();
  const { head } = await openPull();
  const job = github.setCheckRun(head, "test", "failure", { log: "1 failed" });
  github.onRerun(({ commit, name }) => github.setCheckRun(commit, name, "success"));
  expect((await call(`GET ~/actions/jobs/${job}/logs`)).body).toBe("1 failed");
  expect((await call(`POST ~/actions/jobs/${job}/rerun`)).status).toBe(201);
  expect((await call(`GET ~/commits/${head}/check-runs`)).body.check_runs).toMatchObject([{ conclusion: "success" }]);
});

test("each edit, label and reopening starts a run in a new suite, and `latest` keeps the check runs of them all", async () => {
  const { github, call, openPull } = await setUp();
  github.onPullRequest(["opened", "edited", "labeled", "reopened"], { name: "Title" }, (run, action) =>
    run.job("title", action === "opened" ? "failure" : "success"),
  );
  const { head } = await openPull();
  await github.maintainer.edit(1, { title: "Better" });
  await github.maintainer.label(1, "bug");
  await github.maintainer.close(1);
  await github.maintainer.reopen(1);
  const { workflow_runs: runs } = (await call(`GET ~/actions/runs?head_sha=${head}`)).body;
  expect((await call(`POST ~/actions/runs/${runs.at(-1).id}/rerun-failed-jobs`)).status).toBe(201);

  const { check_runs: checks } = (await call(`GET ~/commits/${head}/check-runs?filter=latest`)).body;
  expect(checks).toMatchObject([{ status: "queued" }, ...Array(3).fill({ conclusion: "success" })]);
  expect((await call(`GET ~/commits/${head}/check-runs?filter=all`)).body.total_count).toBe(5);
  expect((await call(`GET ~/commits/${head}/check-suites`)).body.total_count).toBe(4);
});

test("a late job shows only in its run's status, and one that never started has an annotation in place of a log", async () => {
  const { github, call, openPull } = await setUp();
  const { head } = await openPull();
  const run = github.startWorkflow(head, { jobs: ["lint", "test"] }).job("lint", "success");
  await call("GET ~/pulls/1");
  expect((await call("GET ~/pulls/1")).body.mergeable_state).toBe("clean");
  expect((await call(`GET ~/commits/${head}/check-runs`)).body.check_runs).toMatchObject([{ name: "lint" }]);
  expect((await call(`GET ~/actions/runs?head_sha=${head}`)).body.workflow_runs).toMatchObject([
    { status: "in_progress", conclusion: null },
  ]);

  run.job("test", "failure", { notStarted: "No minutes." });
  const [, job] = (await call(`GET ~/actions/runs/${run.id}/jobs`)).body.jobs;
  expect(job).toMatchObject({ conclusion: "failure", steps: [] });
  expect((await call(`GET ~/actions/jobs/${job.id}/logs`)).status).toBe(404);
  expect((await call(`GET ~/check-runs/${job.id}/annotations`)).body).toMatchObject([{ message: "No minutes." }]);
});

test("git takes a push from a writer only, and not to a protected branch", async () => {
  const { github, call } = await setUp();
  const cwd = mkdtempSync(join(tmpdir(), "hydraflow-test-"));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const git = (token: string, ...args: string[]) =>
    execa("git", ["-c", `http.extraHeader=Authorization: Basic ${btoa(`x-access-token:${token}`)}`, ...args], {
      ...{ cwd, extendEnv: false, env: { PATH: process.env.PATH, GIT_TERMINAL_PROMPT: "0" } },
    });
  const head = await github.maintainer.push("topic", { "a.txt": "a\n" });
  await github.protect({ approvals: 1 });
  const pushes: object[] = [];
  github.onPush((push) => pushes.push(push));
  await git(github.token, "clone", (await call("GET ~")).body.clone_url, ".");
  await expect(git(github.tokenOf("outsider"), "push", "origin", `${head}:refs/heads/new`)).rejects.toThrow("403");
  await expect(git(github.token, "push", "origin", `${head}:refs/heads/main`)).rejects.toThrow("rejected");
  await git(github.token, "push", "origin", `${head}:refs/heads/new`);
  expect(pushes).toEqual([{ branch: "new", commit: head, by: "pipeline" }]);
});

test("an App's installation token lasts an hour", async () => {
  const { github, call } = await setUp();
  const claims = { iss: github.app.id, exp: Math.floor(Date.now() / 1000) + 300 };
  const text = [{ alg: "RS256" }, claims]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");
  const jwt = {
    token: `${text}.${sign("RSA-SHA256", Buffer.from(text), github.app.privateKey()).toString("base64url")}`,
  };
  expect((await call("GET /v3/app", undefined, jwt)).body.slug).toBe("pipeline-app");
  const { id } = (await call("GET ~/installation", undefined, jwt)).body;
  const { token } = (await call(`POST /v3/app/installations/${id}/access_tokens`, undefined, jwt)).body;
  expect((await call("GET ~", undefined, { token })).status).toBe(200);
  github.advanceClock(3601);
  expect((await call("GET ~", undefined, { token })).status).toBe(401);
});

test("a change is announced by a signed delivery, for its own repository only", async () => {
  const { github } = await setUp();
  const { deliveries } = github.webhooks({ secret: "shared" });
  await github.addRepository("acme/blog").maintainer.file({ title: "Elsewhere" });
  await github.maintainer.file({ title: "One" });
  const signature = createHmac("sha256", "shared").update(deliveries[0]?.body ?? "");
  expect(deliveries).toMatchObject([
    { event: "issues", headers: { "x-hub-signature-256": `sha256=${signature.digest("hex")}` } },
  ]);
});
