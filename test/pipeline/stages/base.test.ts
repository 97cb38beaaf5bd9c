import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { runGit } from "../../support/git.ts";
import { createGitWorld } from "../../support/in-process/world.ts";

const READY = { labels: ["hydraflow-plan"] };

test("a new file that git ignores fails the check, and merges once the agent, being told, has staged it", async () => {
  const world = await createGitWorld({
    files: { ".gitignore": "lib/\n" },
    settings: { check_command: "test ! -f main.js || test -f web/lib/money.js", git: { sign_off: true } },
  });
  world.script.implement = [
    ({ write }) => {
      write("main.js", "import './web/lib/money.js';");
      write("web/lib/money.js", "money");
      write("scratch/lib/notes", "");
    },
    ({ directory }) => void runGit(directory, "add", "--force", "web/lib/money.js"),
  ];
  await world.file("Add money", READY);
  await world.run();

  expect(world.prompt("implement")).toMatch(/git ignores[\s\S]*- web\/lib\/money.js/);
  expect(world.prompt("review")).toMatch(/not in the change[\s\S]*scratch\/lib\/notes/);
  expect(world.read("web/lib/money.js")).toBe("money");
  expect(world.git("log", "-1", "--format=%(trailers:keyonly)")).toBe("Issue\nHydraFlow-Issue\nSigned-off-by");
});

test("conflicts that leave no marker are named to the implementer and the reviewer", async () => {
  const world = await createGitWorld({
    files: { "logo.png": "\0old", "legacy.js": "old\n" },
    settings: { check_command: "test ! -f broken" },
  });
  world.script.implement = [
    ({ write }) => {
      for (const path of ["logo.png", "legacy.js", "broken"]) write(path, "\0the agent's");
      world.git("rm", "legacy.js");
      world.commit({ "logo.png": "\0the teammate's" });
    },
    ({ directory }) => {
      runGit(directory, "checkout", "origin/main", "--", "logo.png");
      runGit(directory, "mv", "broken", "mended");
      runGit(directory, "rm", "legacy.js");
    },
  ];
  await world.file("New logo", READY);
  await world.run();

  for (const role of ["implement", "review"])
    expect(world.prompt(role)).toMatch(/## Conflicts[^#]*legacy.js\n.*logo.png/);
  expect([world.read("logo.png"), world.git("ls-files")]).toEqual(["\0the teammate's", "README.md\nlogo.png\nmended"]);
});

test.each([
  ["implement", "merge", ["plan", "implement", "review"]],
  ["review", "rebase", ["plan", "implement", "review", "review"]],
])("a file that is amended out of the base during %s stays out of the history", async (role, merge_method, roles) => {
  const world = await createGitWorld({ settings: { merge_method, check_command: "true" } });
  world.commit({ "customers.csv": "private", "kept.txt": "kept" });
  world.script[role] = ({ nth, write }) => {
    if (role === "implement") write("issue-1.txt", "work");
    if (nth > 0) return;
    world.git("rm", "customers.csv");
    world.git("commit", "--amend", "--no-edit");
  };
  await world.file("Add a file", READY);
  await world.run();

  expect(world.git("ls-files")).toBe("README.md\nissue-1.txt\nkept.txt");
  expect(world.git("log", "--full-history", "--", "customers.csv")).toBe("");
  expect(world.roles()).toEqual(roles);
});

test("where the issue's commits do not apply to a rewritten base, a person decides", async () => {
  const world = await createGitWorld({ settings: { merge_method: "merge" } });
  world.commit({ "customers.csv": "private\n" });
  world.script.implement = [
    ({ write }) => {
      write("customers.csv", "private\nmore\n");
      write("report.js", "report");
    },
    ({ directory }) => rmSync(`${directory}/customers.csv`),
  ];
  world.script.review = [() => void world.git("reset", "--hard", "HEAD~1"), {}];
  await world.file("Add a report", READY);
  await world.run();
  expect(await world.lastComment()).toMatch(/base was rewritten[\s\S]*- customers.csv/);
  expect(world.callsOf("implement")).toHaveLength(1);

  await world.comment("/resume");
  await world.run();
  expect(world.prompt("implement")).toMatch(/## Conflicts[^#]*customers.csv/);
  expect(world.git("ls-files")).toBe("README.md\nreport.js");
  expect(world.git("log", "--full-history", "--", "customers.csv")).toBe("");
});

test("a stranger's branch of the issue's name is not built on, unless a person hands it over", async () => {
  const world = await createGitWorld();
  world.git("switch", "--create", "hydraflow/issue-1");
  world.commit({ "rejected.txt": "rejected" });
  world.git("switch", "main");
  await world.file("Something else", READY);
  await world.run();
  expect(await world.lastComment()).toMatch(/hydraflow\/issue-1 exists already[\s\S]*hydraflow-review/);
  expect([world.roles(), world.git("ls-files")]).toEqual([["plan"], "README.md"]);

  await world.edit({ addLabels: ["hydraflow-review"] });
  await world.run();
  expect([world.roles(), world.read("rejected.txt")]).toEqual([["plan", "review"], "rejected"]);
});

test("a change with a file that cannot be committed is not merged, and a person is told which and why", async () => {
  const world = await createGitWorld({
    files: { ".gitattributes": "secrets/** filter=git-crypt\n" },
    settings: { max_issue_attempts: 2 },
  });
  world.script.implement = [
    ({ write }) => {
      write("secrets/key", "in the clear");
      write("main.js", "main");
    },
    () => ({}),
  ];
  await world.file("Add a key", READY);
  await world.run();

  expect(world.prompt("implement")).toContain("- secrets/key");
  expect(await world.lastComment()).toMatch(/git-crypt.*secrets\/key/);
  expect(await world.show()).toMatchObject({ stage: "hitl", pull_request: null });
  expect(await world.diff()).toContain("+main");
});

test("a file that the base has put under a clean filter since it was written is not merged", async () => {
  const world = await createGitWorld({ settings: { max_review_fix_attempts: 0 } });
  world.script.review = () => world.commit({ ".gitattributes": "issue-* filter=git-crypt\n" });
  await world.file("Add a file", READY);
  await world.run();

  expect(await world.lastComment()).toContain("unfiltered: issue-1.txt");
  expect(world.git("ls-files")).toBe(".gitattributes\nREADME.md");
});

test("a file that the base's rename of its folder puts under a clean filter is not merged", async () => {
  const world = await createGitWorld({
    files: { ".gitattributes": "prod/*.key filter=git-crypt\n", "staging/notes": "notes\n" },
    settings: { max_issue_attempts: 1 },
  });
  world.script.implement = [({ write }) => write("staging/x.key", "in the clear"), () => ({})];
  world.script.review = () => {
    world.git("mv", "staging", "prod");
    world.git("commit", "--message", "Go live");
  };
  await world.file("Add a key", READY);
  await world.run();

  expect(await world.lastComment()).toContain("unfiltered: prod/x.key");
});

test("a branch that was left at an old commit of the base does not keep the implementer there", async () => {
  const world = await createGitWorld({
    script: { implement: ({ read, write }) => write("copy.txt", read("new.txt")) },
  });
  world.git("branch", "hydraflow/issue-1");
  world.commit({ "new.txt": "new" });
  await world.file("Copy it", READY);
  await world.run();

  expect(world.read("copy.txt")).toBe("new");
});
