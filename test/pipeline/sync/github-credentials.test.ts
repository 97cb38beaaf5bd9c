import { expect, test } from "vitest";
import { asApp } from "../../forge/github/fixture.ts";
import { failureOf } from "../../support/error-kind.ts";
import type { Permissions } from "../../support/github/accounts.ts";
import { startGitHub } from "../../support/github/index.ts";
import { VirtualClock } from "../../support/in-process/clock.ts";
import { onGitHub } from "../../support/in-process/github-world.ts";
import { createGitWorld } from "../../support/in-process/world.ts";

type GitHub = Awaited<ReturnType<typeof startGitHub>>;

const FINE_GRAINED: Permissions = {
  ...{ contents: "write", issues: "write", pull_requests: "write" },
  ...{ statuses: "read", actions: "read" },
};
/** A workflow passes a secret that is not set as an empty string. */
const UNSET = { HYDRAFLOW_TOKEN: "", HYDRAFLOW_APP_ID: "", HYDRAFLOW_APP_KEY: "" };

async function withIssue(envOf: (github: GitHub) => Record<string, string>, settings: object = {}) {
  const { addWorld, ...rest } = await onGitHub();
  const env = { ...UNSET, ...envOf(rest.github) };
  const world = await addWorld({ env, settings: { check_command: "true", ...settings } });
  await rest.file();
  return { ...rest, world };
}

test.each([
  ["github-actions[bot]", (github: GitHub) => ({ GITHUB_TOKEN: github.createActionsToken() })],
  ["pipeline-app[bot]", (github: GitHub) => ({ HYDRAFLOW_TOKEN: github.createAppToken() })],
])("with an installation's token, a clear issue runs from label to merge as %s", async (login, envOf) => {
  const { github, world, merged } = await withIssue(envOf);
  await world.run();

  expect([merged(), github.state.pull(2).pull.merged?.by]).toEqual([true, login]);
});

test("a token that could not open the pull request is refused before any run", async () => {
  const { world } = await withIssue((github) => ({
    GH_TOKEN: github.createToken("pipeline", { ...FINE_GRAINED, pull_requests: "read" }),
  }));

  expect(await failureOf(world.run())).toMatch(/^lasting: .*Pull requests: write/);
  expect(world.calls).toEqual([]);
});

test.each([502, 404])("a brief %i while the permissions are tried refuses nothing", async (status) => {
  const { github, world, merged } = await withIssue((github) => ({ GITHUB_TOKEN: github.createActionsToken() }));
  github.fail(/POST .*\/git\/refs/, { status, times: status === 404 ? 1 : 4 });
  await world.run();

  expect([github.faultsLeft(), merged()]).toEqual([0, true]);
});

test("among several repositories a missing permission is in the inbox, and clears once the App is granted it", async () => {
  const { github, addWorld, file, merged } = await onGitHub();
  const repos = [github, github.addRepository("acme/blog")].map(({ settings }) => ({
    name: settings.repo,
    forge: settings,
  }));
  github.app.permissions.pull_requests = "read";
  const settings = { check_command: "true", forge: undefined, repos };
  const world = await addWorld({ env: { ...UNSET, ...asApp(github) }, settings });
  await file();
  world.start();
  await world.until(async () => expect(JSON.stringify(await world.inbox())).toContain("Pull requests: write"));
  expect(world.calls).toEqual([]);

  github.app.permissions.pull_requests = "write";
  const granted = world.clock.now();
  await world.until(() => expect(merged()).toBe(true));
  expect(world.clock.now() - granted).toBeLessThan(30 * 60_000);
  expect(await world.inbox()).toEqual([]);
});

test("a push refused because the base changed a workflow names the permission, and a way to go on without it", async () => {
  const [workflow, clock] = [".github/workflows/ci.yml", new VirtualClock()];
  const github = await startGitHub({ files: { [workflow]: "old\n" }, now: clock.now });
  const world = await createGitWorld({
    ...{ remote: github, clock, settings: { check_command: "true" } },
    env: { ...UNSET, GITHUB_TOKEN: github.createActionsToken() },
  });
  world.script.implement = async ({ write }) => {
    write("feature.txt", "feature\n");
    if (world.callsOf("implement").length === 1) await github.maintainer.push("main", { [workflow]: "new\n" });
  };
  await github.maintainer.file({ title: "Add a file", labels: ["hydraflow-ready"] });
  await world.run();
  expect(JSON.stringify(await world.inbox())).toMatch(/Workflows: write.*\/redo implement/);

  await github.maintainer.comment(1, "/redo implement");
  await world.run();
  expect([await world.stage(), await world.inbox()]).toEqual(["merged", []]);
});

test("an App's approval meets branch protection, but is not the `/approve` that a person owes", async () => {
  const { github, world, file, merged } = await onGitHub({ settings: { merge: "manual" } });
  github.setRuleset({ approvals: 1 });
  await file();
  await world.run();
  await github.person("reviewer[bot]", "write").review(2, { state: "approved", body: "/approve" });
  await world.run();
  expect([merged(), await world.stage()]).toEqual([false, "hitl"]);

  await github.maintainer.comment(1, "/approve");
  await world.run();
  expect(merged()).toBe(true);
});
