import { describe, expect, test } from "vitest";
import { report } from "../../../../src/app/operations/report.ts";
import { ACTIONS_WORKFLOW } from "../../../../src/domain/forges.ts";
import type { RunControls } from "../../../support/github/workflows.ts";
import { onGitHub } from "../../../support/in-process/github-world.ts";
import type { WorldOptions } from "../../../support/in-process/world.ts";
import { startNotifications } from "../../../support/notifications.ts";

const MINUTE = 60_000;
const BILLING = "The job was not started because recent account payments have failed.";
const PUSHED = ["opened", "synchronize"];
const BASICS = { contents: "write", issues: "write", pull_requests: "write", statuses: "read" } as const;
const TOKENS = {
  "Checks and Actions": { ...BASICS, checks: "read", actions: "write" },
  "Actions alone": { ...BASICS, actions: "write" },
  "Checks alone": { ...BASICS, checks: "read" },
} as const;
type Access = keyof typeof TOKENS;

async function withToken(access: Access, options: WorldOptions = {}) {
  const rig = await onGitHub(options);
  const token = rig.github.createToken("pipeline", TOKENS[access]);
  const settings = { check_command: "true", ...options.settings };
  const world = await rig.addWorld({ ...options, settings, remote: { ...rig.github, token } });
  return { ...rig, world, implementRuns: () => world.calls.filter(({ role }) => role === "implement").length };
}

describe.each(["Checks and Actions", "Actions alone", "Checks alone"] as const)("with a token for %s", (access) => {
  test("a green lint does not merge while the test that needs it has no check run yet", async () => {
    const { github, world, file, merged } = await withToken(access);
    const runs: RunControls[] = [];
    github.onPullRequest(PUSHED, { jobs: ["lint", "test"] }, (run) => runs.push(run.job("lint", "success")));
    await file();
    await world.run();
    expect([merged(), (await world.status()).waiting?.for]).toEqual([false, "checks"]);

    runs[0].job("test", "success");
    await world.run();
    expect([merged(), world.calls.length]).toEqual([true, 4]);
  });

  test("a check that failed, and passed in a new suite once the title was edited, costs no rework", async () => {
    const { github, world, file, merged, implementRuns } = await withToken(access);
    await github.protect({ checks: ["title"] });
    github.onPullRequest([...PUSHED, "edited"], { name: "Title" }, (run, action) =>
      run.job("title", action === "edited" ? "success" : "failure"),
    );
    world.script.review = async () => {
      github.advanceClock(5);
      await github.maintainer.edit(2, { title: "feat: add a file" });
    };
    await file();
    await world.run();
    if (access === "Checks alone") {
      const asked = { for: "unchecked_approval", detail: expect.stringMatching(/title.*Actions: read/) };
      expect([merged(), await world.inbox()]).toMatchObject([false, [asked]]);
      await github.maintainer.comment(1, "/approve");
      await world.run();
    }

    expect([merged(), implementRuns()]).toEqual([true, 1]);
    expect(github.requests.filter(({ path }) => path.includes("rerun"))).toEqual([]);
  });

  test("jobs that never started go to a person, and cost no run", async () => {
    const { github, world, file, merged } = await withToken(access);
    github.onPullRequest(PUSHED, {}, (run) => run.job("test", "failure", { notStarted: BILLING }));
    github.onRerun(({ commit }) => github.setCheckRun(commit, "test", "failure", { notStarted: BILLING }));
    await file();
    await world.run();

    const reason = access === "Actions alone" ? /test did not start.*cannot read.*actions\/runs/ : BILLING;
    expect(await world.inbox()).toMatchObject([{ detail: expect.stringMatching(reason) }]);
    expect([merged(), world.calls.length]).toEqual([false, 4]);
  });
});

test("unpaid minutes are one notice for all issues, which go on by themselves once they are paid", async () => {
  const { notify_url, texts } = await startNotifications();
  const { github, world, file, comments } = await onGitHub({ settings: { notify_url } });
  const finish = (commit: string) => github.setCheckRun(commit, "test", "failure", { notStarted: BILLING });
  github.onPush(({ branch, commit }) => branch !== "main" && finish(commit));
  const queued = () => github.state.checkRuns.filter(({ state }) => state === "queued").map(({ commit }) => commit);
  await file();
  await file();
  await world.run();
  expect([queued().length, await world.inbox()]).toEqual([2, []]);

  queued().forEach(finish);
  await world.run();
  expect(await world.inbox()).toMatchObject([{ holds_up: 2, detail: expect.stringContaining(BILLING) }]);
  expect([queued(), comments().join()]).toEqual([[], expect.stringContaining(BILLING)]);

  // The next try is queued for a moment before it is turned away, which is no news.
  world.clock.advance(6 * MINUTE);
  await world.run();
  expect([queued().length, (await world.inbox()).length]).toEqual([2, 1]);
  queued().forEach(finish);
  await world.run();

  github.onRerun(({ commit }) => github.setCheckRun(commit, "test", "success"));
  world.clock.advance(11 * MINUTE);
  await world.run();
  expect((await world.statuses()).map(({ stage }) => stage)).toEqual(["merged", "merged"]);
  expect([world.calls.length, texts.length, await world.inbox()]).toEqual([8, 1, []]);
  expect((await report(await world.project(), 7)).flaky_checks).toEqual([]);
});

test("a run that awaits approval goes to a person, and has its full time once it is approved", async () => {
  const { notify_url, texts } = await startNotifications();
  const { github, world, file, merged } = await onGitHub({ settings: { notify_url } });
  const runs: RunControls[] = [];
  github.onPullRequest(PUSHED, { state: "action_required" }, (run) => runs.push(run));
  await file();
  await world.run();
  const detail = expect.stringMatching(/CI needs a person.*approv.*actions\/runs/);
  expect([merged(), await world.inbox(), texts]).toMatchObject([false, [{ detail }], [detail]]);

  world.clock.advance(180 * MINUTE);
  runs[0].approve();
  await world.run();
  expect([(await world.status()).waiting.for, await world.inbox()]).toEqual(["checks", []]);
  runs[0].job("test", "success");
  await world.run();
  expect([merged(), world.calls.length]).toEqual([true, 4]);
});

test.each(["queued", "stale"] as const)("a %s run holds the merge until ci_timeout_minutes", async (state) => {
  const { github, world, file, merged, onBranchPush } = await onGitHub();
  await github.protect({ checks: ["lint"] });
  onBranchPush((commit) => github.setStatus(commit, "lint", "success"));
  github.onPullRequest(PUSHED, { name: "Nightly", state }, () => {});
  await file();
  await world.run();
  expect([merged(), await world.inbox()]).toEqual([false, []]);

  world.clock.advance(121 * MINUTE);
  await world.run();
  expect(await world.inbox()).toMatchObject([{ for: "unchecked_approval", detail: expect.stringMatching(/Nightly/) }]);
});

test("a run that was cancelled between two jobs is started again, and not taken for green", async () => {
  const { github, world, file, merged } = await onGitHub();
  github.onPullRequest(PUSHED, { jobs: ["lint", "test"] }, (run) => run.job("lint", "success").end("cancelled"));
  const rerun: string[] = [];
  github.onRerun(({ commit, name }) => rerun.push(name) && github.setCheckRun(commit, name, "success"));
  await file();
  await world.run();

  expect([rerun, merged(), world.calls.length]).toEqual([["lint", "test"], true, 4]);
});

test("a job that is cancelled each time is rerun max_ci_reruns times, and then waits for a person's rerun", async () => {
  const { github, world, file, head, merged, onBranchPush } = await onGitHub();
  const cancel = (commit: string) => github.setCheckRun(commit, "test", "cancelled");
  onBranchPush(cancel);
  github.onRerun(({ commit }) => cancel(commit));
  await file();
  await world.run();
  world.clock.advance(180 * MINUTE);
  await world.run();
  expect(github.requests.filter(({ path }) => path.includes("rerun"))).toHaveLength(1);
  expect(await world.inbox()).toMatchObject([{ detail: expect.stringMatching(/test .*cancelled.*Run it again/) }]);

  github.setCheckRun(await head(), "test", "success");
  await world.run();
  expect([merged(), world.calls.length]).toEqual([true, 4]);
});

test("a workflow that the base broke goes to a person, and is tried again on the mended base", async () => {
  const path = ".github/workflows/ci.yml";
  const { github, world, file, merged } = await onGitHub({ files: { [path]: "broken" } });
  const start = (commit: string) => {
    const run = github.startWorkflow(commit, { event: "push" });
    return world.model.at(commit).files[path] === "broken" ? run.end("startup_failure") : run.job("test", "success");
  };
  github.onPush(({ commit }) => start(commit));
  await file();
  await world.run();
  const pushed = github.state.pull(2).pull.head;
  await github.maintainer.push("main", { "notes.md": "Soon.\n" });
  await world.run();
  expect(await world.inbox()).toMatchObject([{ detail: expect.stringContaining(path) }]);
  expect(github.state.pull(2).pull.head).toBe(pushed);

  await github.maintainer.push("main", { [path]: "mended" });
  await world.run();
  expect([merged(), world.calls.length]).toEqual([true, 4]);
});

test("a workflow that the change broke goes back to the implementer", async () => {
  const path = ".github/workflows/ci.yml";
  const { github, world, file } = await onGitHub();
  github.onPullRequest(PUSHED, { state: "failure" }, () => {});
  world.script.implement = ({ write }) => write(path, `on: [${world.calls.length}`);
  await file();
  await world.run();
  await github.maintainer.comment(1, "/approve");
  await world.run();

  expect(world.callsOf("implement")).toHaveLength(2);
  expect(world.prompt("implement")).toMatch(/could not run.*ci\.yml/);
});

test("no run is spent while the base's workflow has yet to reach the job that failed", async () => {
  const { github, world, file, onBranchPush } = await onGitHub({ settings: { max_ci_reruns: 0 } });
  github.setCheckRun(world.model.base, "test", "success");
  const tip = await github.maintainer.push("main", { "other.txt": "x" });
  const onBase = github.startWorkflow(tip, { jobs: ["lint", "test"] }).job("lint", "in_progress");
  onBranchPush((commit) => github.setCheckRun(commit, "test", "failure"));
  await file();
  await world.run();
  expect([(await world.status()).waiting.for, world.calls.length]).toEqual(["checks", 4]);

  onBase.job("lint", "success").job("test", "failure");
  await world.run();
  expect([(await world.status()).waiting.for, world.calls.length]).toEqual(["base", 4]);
});

test("HydraFlow's own workflow neither holds, fails nor passes a commit", async () => {
  const { github, world, file, onBranchPush } = await onGitHub({ settings: { check_command: undefined } });
  onBranchPush((commit) => {
    for (const state of ["cancelled", "success", "in_progress"] as const) {
      github.startWorkflow(commit, { path: ACTIONS_WORKFLOW, event: "pull_request_review" }).job(state, state);
    }
  });
  await file();
  await world.run();

  expect((await world.status()).waiting.detail).toMatch(/^Nothing has checked this change/);
});

describe("a token that cannot call the Checks API", () => {
  test("reruns a failed job, and hands its log to the implementer", async () => {
    const { github, world, file, merged, onBranchPush, implementRuns } = await withToken("Actions alone");
    const test = (commit: string) =>
      github.setCheckRun(commit, "test", implementRuns() === 1 ? "failure" : "success", { log: "off by one" });
    onBranchPush(test);
    github.onRerun(({ commit }) => test(commit));
    await file();
    await world.run();

    expect([merged(), implementRuns()]).toEqual([true, 2]);
    expect(world.prompt("implement")).toContain("off by one");
    expect(github.requests.filter(({ status }) => status === 201).map(({ route }) => route)).toContain(
      "POST /repos/{owner}/{repo}/actions/runs/{run_id}/rerun-failed-jobs",
    );
  });

  test("does not merge past another App's failing check, and says so in the end", async () => {
    const { github, world, file, head, merged, onBranchPush } = await withToken("Actions alone");
    onBranchPush((commit) => github.setCheckRun(commit, "scan", "failure", { app: "scanner" }));
    await file();
    await world.run();
    world.clock.advance(121 * MINUTE);
    await world.run();
    expect([merged(), await world.inbox()]).toMatchObject([false, [{ detail: expect.stringMatching(/cannot read/) }]]);

    github.setCheckRun(await head(), "scan", "success", { app: "scanner" });
    await github.maintainer.comment(1, "/resume");
    await world.run();
    expect([merged(), world.calls.length]).toEqual([true, 4]);
  });

  test("tells a person of a required check that it cannot see", async () => {
    const { github, world, file, merged, onBranchPush } = await withToken("Actions alone");
    await github.protect({ checks: ["scan"] });
    onBranchPush((commit) => github.setCheckRun(commit, "scan", "success", { app: "scanner" }));
    await file();
    await world.run();

    const detail = expect.stringMatching(/scan.*cannot read.*classic token/);
    expect([merged(), await world.inbox()]).toMatchObject([false, [{ detail }]]);
  });
});

test.each([
  ["needs: [lint]", false],
  ["runs-on: linux", true],
])("while an ignored lint runs, and the workflow's test has %s, merged is %s", async (line, merges) => {
  const files = { ".github/workflows/ci.yml": `jobs:\n  lint: {}\n  test:\n    ${line}\n` };
  const { github, world, file, merged } = await onGitHub({ files, settings: { ignore_checks: ["lint"] } });
  github.onPullRequest(PUSHED, { jobs: ["lint", "test"] }, (run) => {
    run.job("lint", "in_progress");
    if (merges) run.job("test", "success");
  });
  await file();
  await world.run();
  expect(merged()).toBe(merges);
});

test("whoever is asked to approve sees which checks passed, and which failed and were ignored", async () => {
  const { github, world, file } = await onGitHub({ settings: { merge: "manual", ignore_checks: ["lint"] } });
  github.onPullRequest(PUSHED, { jobs: ["lint", "test"] }, (run) => {
    run.job("lint", "failure");
    run.job("test", "success");
  });
  await file();
  await world.run();
  const [{ change }] = await world.inbox();
  expect(change.lines.map(({ label }) => label)).toEqual(["Files", "Check", "CI", "Proof", "Proof", "Review", "Cost"]);
  expect(change.lines[2]).toEqual({ label: "CI", text: "Passed: test. Failed, and ignored: lint.", tone: "warning" });
});
