import { expect, test } from "vitest";
import { startGitHub } from "../../support/github/index.ts";
import { createWorld } from "../../support/world.ts";

test("one process serves several repositories, each with its own settings, and a bad token stalls no other", async () => {
  const github = await startGitHub();
  const locked = github.addRepository("acme/locked");
  const world = await createWorld({
    env: { HYDRAFLOW_TOKEN: github.token, LOCKED_TOKEN: "invented-and-wrong" },
    settings: {
      check_command: "true",
      repos: [
        { name: "locked", forge: { ...locked.settings, token_env: "LOCKED_TOKEN" } },
        { name: "shop", forge: github.settings, ci_grace_seconds: 0 },
        { name: "here", forge: { kind: "local" }, merge: "manual" },
      ],
    },
  });
  const unnamed = await world.cli("issue", "new", "--title", "Which one?");
  expect([unnamed.exitCode, unnamed.stderr]).toEqual([2, expect.stringContaining('--repo: "locked", "shop", "here"')]);
  for (const repo of ["shop", "here"]) await world.json("issue", "new", "--title", `For ${repo}`, "--repo", repo);
  const { stderr } = await world.run();

  expect(stderr).toContain("locked cannot be worked on");
  expect((await world.json("status")).issues).toMatchObject([
    { repo: "shop", number: 1, stage: "merged" },
    { repo: "here", number: 1, waiting: { for: "merge_approval" } },
  ]);
  expect(await world.text("inbox")).toMatch(/here#1 For here[\s\S]*--repo here issue comment 1/);

  const { origin, token } = await world.serve();
  const api = async (path: string) =>
    (await fetch(origin + path, { headers: { authorization: `Bearer ${token}` } })).json();
  expect((await api("/api/board")).cards.map((card) => card.repo)).toEqual(["shop", "here"]);
  expect((await api("/api/issues/1?repo=here")).card.title).toBe("For here");
});

test("a repository that must wait out a rate limit gives its slot to the others", async () => {
  const github = await startGitHub();
  const world = await createWorld({
    env: { HYDRAFLOW_TOKEN: github.token },
    script: {
      triage: ({ issue }) =>
        void (issue.title === "limited" && github.fail(/GET .*\/issues\/1/, { status: 403, resetIn: 3000 })),
    },
    settings: {
      max_concurrent_runs: 1,
      repos: [
        { name: "limited", forge: github.settings },
        { name: "here", forge: { kind: "local" } },
      ],
    },
  });
  for (const repo of ["limited", "here"]) await world.json("issue", "new", "--title", repo, "--repo", repo);
  const { stderr } = await world.run();

  expect(stderr).toContain("GitHub's rate limit is reached until");
  expect((await world.json("status", "--repo", "here")).issues).toMatchObject([{ stage: "merged" }]);
});

test("a repository's own daily budget counts its own spending, and cannot lift the one over all", async () => {
  const github = await startGitHub();
  const world = await createWorld({
    env: { HYDRAFLOW_TOKEN: github.token },
    settings: {
      max_daily_cost_usd: 0.3,
      repos: [
        { name: "small", forge: { kind: "local" }, max_daily_cost_usd: 0.1 },
        { name: "large", forge: github.settings, max_daily_cost_usd: 1000 },
      ],
    },
  });
  for (const repo of ["small", "large"]) {
    await world.json("issue", "new", "--title", repo, "--repo", repo);
    await world.run();
  }

  expect(world.calls.map((call) => call.issue.title)).toEqual(["small", "large", "large"]);
});
