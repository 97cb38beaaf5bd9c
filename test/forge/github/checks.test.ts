import { expect, test } from "vitest";
import { ACTIONS_WORKFLOW } from "../../../src/domain/forges.ts";
import { failureOf } from "../../support/error-kind.ts";
import { startGitHub } from "../../support/github/index.ts";
import { hostedModel, LongIdGit } from "../../support/in-process/hosted-git.ts";
import { connect } from "./fixture.ts";

type Permissions = Record<string, "read" | "write">;

async function start(permissions: Permissions = { checks: "read", actions: "read" }, env = {}) {
  const github = await startGitHub({ git: hostedModel(new LongIdGit()) });
  const head = await github.maintainer.push("topic", { "a.txt": "a\n" });
  const granted: Permissions = { pull_requests: "read", statuses: "read", ...permissions };
  const { server } = connect(github, { HYDRAFLOW_TOKEN: github.createToken("pipeline", granted), ...env });
  const states = async () =>
    (await server.readChecks(head)).map(({ name, state, obstacle }) => `${name} ${obstacle ?? state}`).sort();
  return { github, head, server, granted, states };
}

test("a token that can read neither API is refused with the permission, and works as soon as it has one", async () => {
  const { github, head, server, granted, states } = await start({});
  github.setCheckRun(head, "test", "failure");
  expect(await failureOf(server.readChecks(head))).toMatch(/^lasting: .*permission Actions \(read\)/);
  granted.checks = "read";
  expect(await states()).toEqual(["test failed"]);
});

test.each(["check-runs", "actions/runs", "/status"])("a refusal of %s is not read as no checks", async (path) => {
  const { github, head, server } = await start();
  github.fail(path, { status: 403, message: "Your IP address is not allowed" });
  await expect(server.readChecks(head)).rejects.toThrow("403");
});

test.each([{ actions: "read" }, { checks: "read" }] as const)("with only %j, polling is free", async (permissions) => {
  const { github, head, states } = await start(permissions);
  await github.maintainer.openPull("topic");
  github.setCheckRun(head, "test", "failure");
  await states();
  await states();
  github.requests.length = 0;
  expect(await states()).toContain("test failed");
  expect(github.requests.filter(({ counted }) => counted)).toEqual([]);
});

test("without Actions, two workflows' jobs of one name both count, and an idle App or our own job holds nothing", async () => {
  const { github, head, states } = await start({ checks: "read" });
  github.startWorkflow(head, { state: "cancelled" });
  const [one, other] = [github.startWorkflow(head), github.startWorkflow(head, { name: "Other" })];
  github.advanceClock(5);
  one.job("test", "failure");
  other.job("test", "success");
  github.addIdleSuite(head, "coverage");
  github.startWorkflow(head, { path: ACTIONS_WORKFLOW }).job("work", "skipped").job("wake", "in_progress");
  expect(await states()).toEqual(["GitHub Actions doubt", "test failed", "test passed"]);
});

test("on a server with no Actions, a token without Checks goes by the statuses and the pull request", async () => {
  const { github, head, states } = await start({ actions: "read" });
  github.failWhile(404, (request) => request.includes("/actions/"));
  github.setStatus(head, "build", "success");
  expect(await states()).toEqual(["build passed", "checks that this token cannot read pending"]);
});

test.each([{ checks: "read", actions: "read" }, { checks: "read" }] as const)(
  "with %j, annotations tell a time-out from a cancellation, and want of a runner from a refusal",
  async (permissions) => {
    const { github, head, states } = await start(permissions);
    const stop = (name: string, details: object) =>
      github.startWorkflow(head, { name }).job(name, "cancelled", details);
    stop("a", { stopped: "The job has exceeded the maximum execution time of 20m0s" });
    stop("b", { stopped: "The run was canceled by @ada." });
    stop("c", { notStarted: "The job was not acquired by Runner of type hosted even after multiple attempts" });
    stop("d", { notStarted: "The deployment was rejected or didn't satisfy other protection rules." });
    expect(await states()).toEqual(["a failed", "b not_started", "c no_runner", "d not_started"]);
  },
);

test.each([{ checks: "read", actions: "read" }, { actions: "read" }] as const)(
  "with %j, a required job is seen in a workflow that is otherwise no CI",
  async (permissions) => {
    const { github, head, server } = await start(permissions);
    github.startWorkflow(head, { event: "create" }).job("name", "success").job("greet", "failure");
    const checks = await server.readChecks(head, ["name"]);
    expect(checks.filter(({ unreadable }) => !unreadable)).toMatchObject([{ name: "name", state: "passed" }]);
  },
);

test("our workflow is known under another file name, and a check that another wrote into its suite still counts", async () => {
  const path = ".github/workflows/agents.yaml";
  const { github, head, states } = await start(undefined, { GITHUB_WORKFLOW_REF: `acme/shop/${path}@refs/heads/main` });
  github.startWorkflow(head, { path }).job("work", "in_progress");
  github.setCheckRun(head, "test report", "failure", { app: "github-actions" });
  expect(await states()).toEqual(["test report failed"]);
});

test("a deployment needs a person only if it has reviewers, and an App's request keeps its words", async () => {
  const { github, head, server } = await start();
  github.startWorkflow(head, { name: "A", environment: { name: "staging", reviewers: ["ada"] } }).job("a", "waiting");
  github.startWorkflow(head, { name: "B", environment: { name: "timed", reviewers: [] } }).job("b", "waiting");
  github.setCheckRun(head, "cla", "action_required", { app: "cla", summary: "Sign the agreement." });
  expect((await server.readChecks(head)).toSorted((x, y) => x.name.localeCompare(y.name))).toMatchObject([
    { state: "pending", obstacle: "approval", reason: "The deployment to staging awaits a review" },
    expect.not.objectContaining({ obstacle: "approval" }),
    { state: "pending", obstacle: "approval", reason: "Sign the agreement." },
  ]);
});

test("branch protection goes by the newest result of a required check", async () => {
  const { github, head, server } = await start({ checks: "read", actions: "read", contents: "read" });
  await github.protect({ checks: ["title"] });
  const number = await github.maintainer.openPull("topic");
  github.startWorkflow(head).job("title", "failure");
  github.startWorkflow(head).job("title", "success");
  await server.readProtection(number);
  expect((await server.readProtection(number)).state).toBe("satisfied");
});
