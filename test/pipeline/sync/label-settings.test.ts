import { expect, test } from "vitest";
import { agentSettingsFor, settingsSchema, withLabelSettings } from "../../../src/domain/settings.ts";
import { onGitHub } from "../../support/in-process/github-world.ts";
import { createGitWorld, createWorld } from "../../support/in-process/world.ts";

const BACKPORT = { backport: { base_branch: "release/1.x" } };

/** `main` is ahead of the release branch, which has a commit of its own. */
async function withRelease(options = {}) {
  const world = await createGitWorld({ ...options, settings: { by_label: BACKPORT, ...options.settings } });
  world.git("switch", "--quiet", "--create", "release/1.x");
  world.commit({ "release.txt": "1.x\n" });
  world.git("switch", "--quiet", "main");
  world.commit({ "unreleased.txt": "on main only\n" });
  return { world, filesOn: (branch: string) => world.git("ls-tree", "--name-only", branch).split("\n") };
}

test("later entries win, whatever the order and case of the labels, and roles are replaced one by one", () => {
  const settings = settingsSchema.parse({
    roles: { triage: { model: "small" } },
    by_label: {
      Hard: { agent: { model: "large" }, merge: "proven", max_issue_cost_usd: 60 },
      risky: { roles: { review: { kind: "codex" } }, merge: "manual" },
      other: { plan_approval: "manual" },
    },
  });
  const own = withLabelSettings(settings, ["RISKY", "hard"]);

  expect(own).toMatchObject({ merge: "manual", max_issue_cost_usd: 60, plan_approval: "auto" });
  expect(["triage", "plan", "review"].map((role) => agentSettingsFor(own, role))).toMatchObject([
    { model: "small" },
    { model: "large" },
    { kind: "codex" },
  ]);
});

test("a label's budget holds from the next run, and its merge mode even after the review", async () => {
  const by_label = { hard: { max_issue_cost_usd: 60 }, risky: { merge: "manual" } };
  const world = await createWorld({ settings: { by_label } });
  world.script.plan = () => world.edit({ addLabels: ["HARD"] });
  world.script.review = () => world.edit({ addLabels: ["risky"] });
  await world.file();
  await world.run();

  expect(world.calls.map((call) => call.budget_usd)).toEqual([25, 24.9, 59.8, 59.7]);
  expect((await world.status()).waiting.for).toBe("merge_approval");
  expect((await world.explain()).context.labels).toEqual(["hard", "risky"]);
});

test("someone who is not trusted can neither apply such a label nor take one away", async () => {
  const by_label = { easy: { merge: "auto" }, risky: { plan_approval: "manual" } };
  const { github, world, file, comments } = await onGitHub({ settings: { merge: "manual", by_label } });
  await file();
  await github.maintainer.label(1, "easy");
  await github.maintainer.unlabel(1, "easy");
  await github.outsider.label(1, "easy");
  await github.maintainer.label(1, "risky");
  await github.outsider.unlabel(1, "risky");
  await world.run();
  expect((await world.status()).waiting.for).toBe("plan_approval");
  expect(comments()[0]).toContain("the settings of the label `easy`, until a trusted person applies it anew");

  await github.maintainer.comment(1, "/approve");
  await world.run();
  expect((await world.status()).waiting.for).toBe("merge_approval");
});

test("a backport is triaged, planned and merged on its own base, in four runs, and so are an epic's children", async () => {
  const sub_issues = ["One", "Two"].map((title) => ({ title, body: title }));
  const { world, filesOn } = await withRelease();
  world.script.triage = ({ read }) => ({ reason: read("release.txt") });
  world.script.plan = ({ issue }) => (issue.number === 1 ? { outcome: "split", sub_issues } : {});
  await world.file("Backport it", { labels: ["hydraflow-find", "Backport"] });
  await world.run();

  expect(filesOn("release/1.x")).toEqual(["README.md", "issue-2.txt", "issue-3.txt", "release.txt"]);
  expect(filesOn("main")).toEqual(["README.md", "unreleased.txt"]);
  expect([world.roles(1), world.roles(2)]).toEqual([
    ["triage", "plan"],
    ["plan", "implement", "review"],
  ]);
  expect(world.prompt("triage")).toMatch(/## The base branch[^#]+release\/1\.x/);
});

test("another base sends finished work back to plan, and only the issue's own commits go with it", async () => {
  const { world, filesOn } = await withRelease({ settings: { merge: "manual" } });
  let carried = "";
  world.script.implement = [
    ({ write }) => {
      write("fix.txt", "fixed\n");
      write("release.txt", "clashes\n");
    },
    ({ read, write }) => {
      carried = read("fix.txt");
      write("release.txt", "1.x, fixed\n");
    },
  ];
  await world.file();
  await world.run();
  // As the button "Update branch" does.
  world.commit({ "newer.txt": "on main only\n" });
  world.git("switch", "--quiet", "hydraflow/issue-1");
  world.git("merge", "--no-edit", "main");
  world.git("switch", "--quiet", "main");
  await world.edit({ addLabels: ["backport"] });
  await world.comment("/approve");
  await world.run();
  expect((await world.status()).waiting.detail).toMatch(/ready to merge into release\/1\.x/);
  expect([carried, world.roles().slice(4)]).toEqual(["fixed\n", ["plan", "implement", "review"]]);
  expect(world.prompt("implement")).toMatch(/## Conflicts[^#]+release\.txt/);

  await world.comment("/approve");
  await world.run();
  expect(filesOn("release/1.x")).toEqual(["README.md", "fix.txt", "release.txt"]);
  expect(filesOn("main")).toEqual(["README.md", "newer.txt", "unreleased.txt"]);
});

test("an issue that was stopped stays stopped when its base changes, and is planned again when it goes on", async () => {
  const { world, filesOn } = await withRelease({ settings: { merge: "manual" } });
  await world.file("Backport it", { labels: ["hydraflow-find", "backport"] });
  await world.run();
  await world.comment("/abort");
  await world.run();
  await world.edit({ removeLabels: ["backport"] });
  await world.run();
  expect((await world.status()).waiting.for).toBe("abort");

  await world.comment("/resume");
  await world.run();
  await world.comment("/approve");
  await world.run();
  expect(world.roles().slice(4)).toEqual(["plan", "implement", "review"]);
  expect(filesOn("main")).toEqual(["README.md", "issue-1.txt", "unreleased.txt"]);
});

test("a base that does not exist reaches a person before any run, and is never replaced by the usual one", async () => {
  const world = await createGitWorld({ settings: { by_label: BACKPORT } });
  for (const title of ["Wrong label", "Too early"]) await world.file(title, { labels: ["hydraflow-find", "backport"] });
  await world.run();
  expect(world.calls).toEqual([]);
  expect(await world.inbox()).toMatchObject([
    { for: "missing_base" },
    { detail: expect.stringContaining("release/1.x") },
  ]);

  await world.edit({ removeLabels: ["backport"] });
  world.git("branch", "release/1.x");
  await world.comment("/resume", 2);
  await world.run();
  expect(world.git("diff", "--name-status", "main", "release/1.x")).toMatch(/issue-1\.txt\s+(A\s+)?issue-2\.txt/);
});

test("a release branch that cannot be set up holds up only its own issues", async () => {
  const { world } = await withRelease({ settings: { setup_command: "test -f unreleased.txt", max_workers: 1 } });
  await world.file("Backport it", { labels: ["hydraflow-find", "backport"] });
  const running = world.start();
  await world.until(async () => expect(await world.inbox()).toMatchObject([{ for: "setup" }]));
  await world.file("Another");
  await world.until(async () => expect(await world.stage(2)).toBe("merged"));
  await running.stop();

  expect((await world.explain(2)).story.map(({ text }) => text).join()).not.toContain("setup_command");
  expect((await world.status(1)).waiting.detail).toContain("fails on the untouched base, release/1.x.");
});

test("a branch that is handed over brings nothing of main along, and keeps its base when the entry is deleted", async () => {
  const { world, filesOn } = await withRelease({ settings: { merge: "manual" } });
  world.git("switch", "--quiet", "--create", "hydraflow/issue-1");
  world.commit({ "fix.txt": "by hand\n" });
  world.git("switch", "--quiet", "main");
  await world.file("Backport it", { labels: ["hydraflow-review", "backport"] });
  await world.run();
  world.configure({ by_label: {} });
  await world.comment("/approve");
  await world.run();

  expect([filesOn("release/1.x"), world.roles()]).toEqual([["README.md", "fix.txt", "release.txt"], ["review"]]);
});

test("a base that is named during triage voids its verdict on the other base's code", async () => {
  const { world } = await withRelease();
  world.script.triage = [
    () => world.edit({ addLabels: ["backport"] }).then(() => ({ verdict: "close", reason: "It is done on main." })),
    { verdict: "park" },
  ];
  await world.file();
  await world.run();

  expect([await world.stage(), world.roles()]).toEqual(["parked", ["triage", "triage"]]);
});
