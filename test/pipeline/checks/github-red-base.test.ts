import { expect, test } from "vitest";
import { report } from "../../../src/app/operations/report.ts";
import { onGitHub } from "../../support/in-process/github-world.ts";
import { startNotifications } from "../../support/notifications.ts";

/** A GitHub whose job `test` fails wherever `fails` says so. `reruns` lists the commits on which it was started again. */
async function withCi(fails: (files: Record<string, string>, commit: string) => boolean, settings = {}) {
  const rig = await onGitHub({ settings, files: { light: "red\n" } });
  const { github, world } = rig;
  const reruns: string[] = [];
  const runJob = (commit: string) =>
    github.setCheckRun(commit, "test", fails(world.model.at(commit).files, commit) ? "failure" : "success", {
      log: "got red",
    });
  github.onPush(({ commit }) => runJob(commit));
  github.onRerun(({ commit }) => reruns.push(commit) && runJob(commit));
  runJob(world.model.base);
  const implementRuns = () => world.calls.filter(({ role }) => role === "implement").length;
  return { ...rig, reruns, implementRuns };
}

const isRed = ({ light }: Record<string, string>) => light === "red\n";

test("a forge's check that fails on the base too costs no run, is confirmed once for all, and is tried again on the mended base", async () => {
  const { notify_url, texts } = await startNotifications();
  const { github, world, file, reruns, implementRuns } = await withCi(isRed, { notify_url });
  for (let count = 0; count < 3; count++) await file();
  await world.run();
  await world.run();

  expect(await world.inbox()).toMatchObject([
    { for: "base", number: 1, holds_up: 3, detail: expect.stringContaining("too: test") },
  ]);
  expect(reruns.filter((commit) => commit === world.model.base)).toHaveLength(1);

  await github.maintainer.push("main", { light: "green\n" });
  await world.run();
  expect((await world.statuses()).map(({ stage }) => stage)).toEqual(Array(3).fill("merged"));
  expect([implementRuns(), texts.length, await world.inbox()]).toEqual([3, 1, []]);
  expect((await report(await world.project(), 7)).flaky_checks).toEqual([]);
});

test("a base that recovers with no commit is found by a later rerun, and the pull request's checks run again", async () => {
  let outage = true;
  const { world, file, merged, implementRuns } = await withCi(() => outage);
  await file();
  await world.run();
  await world.run();
  expect((await world.status()).waiting.for).toBe("base");

  outage = false;
  world.clock.advance(10 * 60_000);
  await world.run();
  await world.run();
  expect([merged(), implementRuns()]).toEqual([true, 1]);
});

test("where a check cannot be rerun, an empty commit has it run again on the recovered base", async () => {
  const { github, world, file, merged, onBranchPush } = await onGitHub();
  let state: "failure" | "success" = "failure";
  await github.setStatus(world.model.base, "ci / test (push)", state);
  onBranchPush((commit) => github.setStatus(commit, "ci / test (pull_request)", state));
  await file();
  await world.run();
  expect((await world.status()).waiting.for).toBe("base");

  state = "success";
  await github.setStatus(world.model.base, "ci / test (push)", state);
  await world.run();
  expect([merged(), world.calls.length]).toEqual([true, 4]);
});

test("a flake on the base does not shield a broken change, and troubles nobody", async () => {
  const { notify_url, texts } = await startNotifications();
  let baseRuns = 0;
  const { world, file, merged, implementRuns } = await withCi(
    (files) => ("issue-1.txt" in files ? files["issue-1.txt"] === "attempt 0\n" : baseRuns++ === 0),
    { notify_url },
  );
  await file();
  await world.run();
  await world.run();

  expect([merged(), implementRuns(), texts]).toEqual([true, 2, []]);
});

test("beside a check that the base fails too, only the change's own failure goes to the implementer", async () => {
  const { github, world, file, onBranchPush } = await onGitHub({ settings: { max_ci_reruns: 0 } });
  github.setCheckRun(world.model.base, "audit", "failure");
  onBranchPush((commit) => {
    github.setCheckRun(commit, "audit", "failure", { log: "old advisory" });
    github.setCheckRun(commit, "test", world.callsOf("implement").length === 1 ? "failure" : "success", {
      log: "off by one",
    });
  });
  await file();
  await world.run();

  expect(world.prompt("implement")).toContain("off by one");
  expect(world.prompt("implement")).not.toContain("old advisory");
  expect([(await world.status()).waiting.for, world.callsOf("implement").length]).toEqual(["base", 2]);
});

test("no run is spent while the base's own check has yet to finish", async () => {
  const { github, world, file, onBranchPush } = await onGitHub({ settings: { max_ci_reruns: 0 } });
  github.setCheckRun(world.model.base, "test", "in_progress");
  onBranchPush((commit) => github.setCheckRun(commit, "test", "failure"));
  await file();
  await world.run();
  expect((await world.status()).waiting.for).toBe("checks");

  github.setCheckRun(world.model.base, "test", "failure");
  await world.run();
  expect([(await world.status()).waiting.for, world.calls.length]).toEqual(["base", 4]);
});

test("a forge's check that passes on a rerun is in the report", async () => {
  let runs = 0;
  const { world, file, merged } = await withCi((files) => "issue-1.txt" in files && runs++ === 0);
  await file();
  await world.run();

  expect(merged()).toBe(true);
  expect((await report(await world.project(), 7)).flaky_checks).toEqual([{ check: "test", flakes: 1, issues: 1 }]);
});

test("a commit that skips CI leaves a red base red, and one that mends it unchecked is found by a try", async () => {
  const { github, world, file, merged, onBranchPush } = await onGitHub({
    files: { light: "red\n" },
    settings: { max_ci_reruns: 0 },
  });
  github.setCheckRun(world.model.base, "test", "failure");
  onBranchPush((commit) =>
    github.setCheckRun(commit, "test", isRed(world.model.at(commit).files) ? "failure" : "success"),
  );
  await file();
  await world.run();
  await github.maintainer.push("main", { "notes.md": "Soon.\n" });
  await world.run();
  expect((await world.status()).waiting.for).toBe("base");

  await github.maintainer.push("main", { light: "green\n" });
  await world.run();
  expect([merged(), world.calls.length]).toEqual([true, 4]);
});
