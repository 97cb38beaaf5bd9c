import { describe, expect, test } from "vitest";
import { giteaMissing, quickGiteaRepository } from "../support/gitea.ts";
import { createGitWorld, type WorldOptions } from "../support/in-process/world.ts";
import { replyToAll } from "../support/scripted-agent.ts";

const BRANCH = "hydraflow/issue-1";
const PULL = 2;

async function onGitea({ settings, script }: WorldOptions = {}) {
  const remote = await quickGiteaRepository();
  const world = await createGitWorld({
    remote,
    script,
    settings: { merge: "manual", check_command: "true", proof: "off", ...settings },
  });
  const read = (path: string) => remote.api("maintainer", "GET", path);
  /** What the pipeline has said outside the threads. */
  const said = async (number = PULL): Promise<string[]> =>
    (await read(`/issues/${number}/comments`)).flatMap(({ user, body }) => (user.login === "pipeline" ? body : []));
  const open = async () => {
    await remote.maintainer.file({ title: "Add a file", labels: ["hydraflow-plan"] });
    await world.run();
  };
  /** The roles of the runs that this leads to. */
  const after = async (act: () => Promise<unknown>) => {
    const before = world.calls.length;
    await act();
    await world.run();
    return world.calls.slice(before).map(({ role }) => role);
  };
  return { remote, world, read, said, open, after, maintainer: remote.maintainer };
}

describe.skipIf(giteaMissing)("on a real Gitea", { timeout: 300_000 }, () => {
  test("a review that only comments gets a reply, and a comment gets its test and its answer", async () => {
    const { remote, world, said, open, after, maintainer } = await onGitea();
    await open();
    const [request] = await world.inbox();

    world.script.review = replyToAll("Only the clock is mocked.");
    const review = () => maintainer.review(PULL, { state: "commented", body: "Do not mock the private method." });
    expect(await after(review)).toEqual(["review"]);
    expect(await said()).toEqual([
      expect.stringMatching(/> Do not mock the private method.\n\nOnly the clock is mocked.$/),
    ]);
    expect(await world.inbox()).toMatchObject([{ request_id: request.request_id }]);

    const answer = replyToAll("It reads a file.", { verdict: "changes", findings: ["Add a test."] });
    world.script.review = [{}, {}, answer, {}];
    world.script.implement = ({ write }) => write("added.test.js", "a test\n");
    const comment = () => maintainer.comment(PULL, "can you also add a test? And why is this async?");
    expect(await after(comment)).toEqual(["review", "implement", "review"]);
    expect((await said()).slice(1)).toEqual([
      expect.stringContaining("It reads a file."),
      expect.stringContaining("Pushed"),
    ]);
    expect(await remote.inspect("show", `${BRANCH}:added.test.js`)).toBe("a test");
  });

  test("/steer works as a review's summary, and rework is reported in each thread with a request to look again", async () => {
    const { remote, world, read, said, open, after, maintainer } = await onGitea();
    await open();
    const steer = () => maintainer.review(PULL, { state: "commented", body: "/steer Keep the old flag" });
    expect(await after(steer)).toEqual(["implement", "review"]);
    expect(world.prompt("implement")).toMatch(/Standing guidance[\s\S]*Keep the old flag/);

    world.script.implement = (call) => {
      call.write("issue-1.txt", "one\n");
      return replyToAll("It counts from one now.")(call);
    };
    const inline = [{ path: "issue-1.txt", line: 1, body: "Count from one." }];
    expect(await after(() => maintainer.review(PULL, { state: "changes", body: "Not yet.", inline }))).toEqual([
      "implement",
      "review",
    ]);
    expect(world.prompt("implement")).toMatch(/issue-1.txt, line 1\n\n@@.*\n\+attempt 1[\s\S]*Count from one/);

    const head = (await remote.inspect("rev-parse", BRANCH)).slice(0, 7);
    expect((await said()).at(-1)).toMatch(new RegExp(`Pushed ${head}[\\s\\S]*@maintainer, please have another look`));
    expect((await read(`/pulls/${PULL}`)).requested_reviewers).toContainEqual(
      expect.objectContaining({ login: "maintainer" }),
    );
    const ours = (await read(`/pulls/${PULL}/reviews`)).find(({ user }) => user.login === "pipeline");
    expect(await read(`/pulls/${PULL}/reviews/${ours.id}/comments`)).toMatchObject([
      {
        path: "issue-1.txt",
        position: 1,
        body: expect.stringMatching(/> Count from one.\n\nIt counts from one now.$/),
      },
    ]);
  });

  test("the template is filled in, and title and description follow CI, a new plan and a maintainer's edit", async () => {
    const script = { implement: { title: "add it", description: "## Why\n<!-- Say why. -->\nFirst plan." } };
    const { remote, world, read, open, after, maintainer } = await onGitea({ script });
    await maintainer.push("main", { ".gitea/PULL_REQUEST_TEMPLATE.md": "## Why\r\n<!-- Say why. -->\r\n" });
    await remote.protect({ checks: ["title"] });
    const report = async (state: "success" | "failure") =>
      remote.setStatus(await remote.inspect("rev-parse", BRANCH), "title", state);
    const pull = () => read(`/pulls/${PULL}`);
    await open();
    expect(world.prompt("implement")).toContain("## Why\n<!-- Say why. -->");
    expect((await pull()).body).toContain("## Why\n\nFirst plan.");

    world.script.implement = () => ({ title: "feat: add it" });
    expect(await after(() => report("failure"))).toEqual(["implement", "review"]);
    expect((await pull()).title).toBe("feat: add it");

    await maintainer.edit(PULL, { title: "feat(shop): add it", body: `${(await pull()).body}\r\n\r\nShip on Monday.` });
    world.script.implement = { title: "feat: another way", description: "## Why\nSecond plan." };
    await after(() => maintainer.comment(1, "/redo plan"));
    expect((await pull()).body).toMatch(/Second plan.[\s\S]*Ship on Monday.$/);
    expect((await pull()).body).not.toContain("First plan.");

    await report("success");
    await after(() => maintainer.review(PULL, { state: "approved" }));
    expect(await remote.inspect("log", "-1", "--format=%s", "main")).toBe("feat(shop): add it");
  });

  test("someone's own pull request is adopted and mended on top, and one from a fork is told why not", async () => {
    const { remote, world, read, said, after, maintainer } = await onGitea({
      settings: { merge: "auto", check_command: "! grep -s old caller.txt || ! test -e version.txt" },
    });
    await remote.api("maintainer", "PATCH", "", { has_pull_requests: true, default_delete_branch_after_merge: true });
    await maintainer.push("main", { "caller.txt": "old\n" });
    const bump = await maintainer.push("deps/bump", { "version.txt": "2\n" });
    const number = await maintainer.openPull("deps/bump", { title: "Bump it", body: "My words." });
    let later = "";
    world.script.implement = async ({ write }) => {
      later = await maintainer.push("deps/bump", { "notes.txt": "meanwhile\n" });
      write("caller.txt", "new\n");
    };
    expect(await after(() => maintainer.label(number, "hydraflow-review"))).toEqual(["implement", "review"]);
    expect(await world.inbox()).toMatchObject([{ number, adopted: true, for: "merge_approval" }]);
    for (const commit of [bump, later]) await remote.inspect("merge-base", "--is-ancestor", commit, "deps/bump");

    const fork = `/repos/outsider/${remote.settings.repo.split("/")[1]}`;
    await remote.api("outsider", "POST", "/forks", {});
    await remote.server.api("outsider", "POST", `${fork}/contents/x.txt`, { content: "eAo=", new_branch: "x" });
    await maintainer.label(await remote.outsider.openPull("outsider:x"), "hydraflow-review");
    expect(await after(() => maintainer.comment(number, "/approve"))).toEqual([]);

    expect(await read(`/pulls/${number}`)).toMatchObject({ merged: true, title: "Bump it", body: "My words." });
    expect(await remote.inspect("show", "main:caller.txt", "main:notes.txt", "deps/bump:caller.txt")).toBe(
      "new\nmeanwhile\nnew",
    );
    expect(await said(2)).toEqual([expect.stringContaining("It comes from a fork.")]);
    expect(await world.statuses()).toMatchObject([{ number, stage: "merged", adopted: true }]);
  });
});
