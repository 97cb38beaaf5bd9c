import { describe, expect, it } from "vitest";
import { HIDDEN_BLOCKER } from "../../../src/domain/issue.ts";
import { forgeContract, propose } from "../contract.ts";
import { gitHubFixture } from "./fixture.ts";

forgeContract("GitHub", () => gitHubFixture());

describe("GitHub issues", () => {
  it("reads every page of issues, and then idles for free", async () => {
    const { github, forge, cost } = await gitHubFixture();
    for (let count = 0; count < 205; count++) await github.maintainer.file({ title: `Issue ${count}` });
    const { issues, cursor } = await forge.changes(undefined);
    expect(issues).toHaveLength(205);
    expect(await cost(async () => expect(await forge.changes(cursor)).toMatchObject({ issues: [], cursor }))).toEqual(
      [],
    );
  });

  it("finds a comment on a new page behind a full one that is unchanged", async () => {
    const { github, forge } = await gitHubFixture();
    const number = await github.maintainer.file({ title: "Busy" });
    for (let count = 0; count < 100; count++) await github.outsider.comment(number, "more");
    expect((await forge.readIssue(number))?.comments).toHaveLength(100);
    await github.bot.comment(number, "last");
    expect((await forge.readIssue(number))?.comments[100]).toMatchObject({ body: "last", bot: true });
  });

  it("pays once for a change that both the watcher and a reader see, and gives both one version", async () => {
    const { github, forge, cost } = await gitHubFixture();
    const number = await github.maintainer.file({ title: "Title" });
    const { cursor } = await forge.changes(undefined);
    await github.maintainer.comment(number, "text");
    const paid = await cost(async () => {
      const [read] = await Promise.all([forge.readIssue(number), forge.readIssue(number)]);
      expect((await forge.changes(cursor)).issues).toMatchObject([{ version: read?.version }]);
    });
    expect(paid).toHaveLength(2);
  });

  it("pays for blockers only where there are some, and names those elsewhere and those that it cannot see", async () => {
    const { github, forge, cost } = await gitHubFixture();
    const number = await github.maintainer.file({ title: "Title" });
    const unblocked = await forge.readIssue(number);
    expect(github.requests.filter(({ path }) => path.includes("dependencies"))).toEqual([]);

    const [library, secret] = ["acme/library", "acme/secret"].map((name) => github.addRepository(name));
    secret.state.options.private = true;
    secret.state.roles.delete("pipeline");
    for (const { maintainer, settings } of [library, secret]) {
      await github.maintainer.block(number, await maintainer.file({ title: "First" }), settings.repo);
    }
    const visible = { number: 1, repo: "acme/library", state: "open" };
    const blocked = await forge.readIssue(number);
    expect(blocked?.blockedBy).toEqual([visible, HIDDEN_BLOCKER]);
    expect(blocked?.version).not.toBe(unblocked?.version);
    expect(await cost(() => forge.readIssue(number))).toEqual([]);
    await secret.maintainer.close(1);
    expect((await forge.readIssue(number))?.blockedBy).toEqual([visible]);
  });

  it("says when a pull request's comment was edited", async () => {
    const fixture = await gitHubFixture();
    const { github, server } = fixture;
    const { pullRequest } = await propose(fixture);
    const id = await github.maintainer.comment(pullRequest, "1000");
    github.advanceClock(60);
    await github.maintainer.editComment(pullRequest, id, "100");
    const [{ at, editedAt }] = (await server.readDiscussion(pullRequest)).comments;
    expect(editedAt).toBeGreaterThanOrEqual(at + 60_000);
  });

  it("lists a new pull request among the changes, marked as one", async () => {
    const fixture = await gitHubFixture();
    const { cursor } = await fixture.forge.changes(undefined);
    const { pullRequest } = await propose(fixture);
    expect(await fixture.forge.changes(cursor)).toMatchObject({
      issues: [{ number: pullRequest, isPullRequest: true }],
    });
  });

  it("reads a deleted issue as nothing", async () => {
    const { github, forge } = await gitHubFixture();
    const number = await github.maintainer.file({ title: "Title" });
    github.fail(`/issues/${number}`, { status: 410 });
    expect(await forge.readIssue(number)).toBeUndefined();
  });

  it.each([
    [{ body: "new" }, true],
    [{ body: "new" }, false],
    [{ title: "New" }, true],
  ])("tells the edit %j from a comment (GraphQL: %s)", async (edit, graphql) => {
    const { github, forge, server } = await gitHubFixture();
    if (!graphql) github.fail("/graphql", { status: 403, message: "Forbidden" });
    const number = await github.outsider.file({ title: "Title", labels: ["bug"] });
    const labelled = (await forge.readIssue(number))?.history[0]?.at ?? 0;
    github.advanceClock(10);
    await github.outsider.comment(number, "text");
    expect(await server.editedSince(number, labelled)).toBe(false);
    github.advanceClock(10);
    await github.outsider.edit(number, edit);
    expect(await server.editedSince(number, labelled)).toBe(true);
  });

  it("colours its own new labels once, and nobody else's", async () => {
    const { github, forge, cost } = await gitHubFixture();
    github.state.createLabel("hydraflow-find", "123456");
    const [one, other] = await forge.createIssues(["One", "Other"].map((title) => ({ title, body: "", labels: [] })));
    await forge.addLabels(one, ["hydraflow-find", "hydraflow-plan", "mine"]);
    expect(github.state.issue(one).labels.map(({ color }) => color)).toEqual(["123456", "1d76db", "ededed"]);
    expect(await cost(() => forge.addLabels(other, ["hydraflow-plan"]))).toHaveLength(1);
  });

  it("creates its missing labels ahead of use, once", async () => {
    const { github, forge, cost } = await gitHubFixture();
    github.state.createLabel("HydraFlow-Find", "123456");
    expect((await cost(forge.prepare)).filter((route) => route.startsWith("POST"))).toHaveLength(9);
    expect(await cost(forge.prepare)).toEqual(["GET /repos/{owner}/{repo}/labels"]);
  });

  it("says which issues were filed before a failure", async () => {
    const { forge } = await gitHubFixture();
    const wanted = ["a", "x".repeat(70_000)].map((body) => ({ title: "Title", body, labels: [] }));
    await expect(forge.createIssues(wanted)).rejects.toThrow("first 1 of 2 issues were filed (#1)");
  });

  it("remembers write access for a while, but not a failed look-up", async () => {
    const { github, forge, time } = await gitHubFixture();
    github.fail("/permission", { status: 403, message: "Forbidden" });
    await expect(forge.canWrite("maintainer")).rejects.toThrow("403");
    expect(await forge.canWrite("maintainer")).toBe(true);
    github.person("maintainer", "triage");
    expect(await forge.canWrite("maintainer")).toBe(true);
    time.skipped += 6 * 60_000;
    expect(await forge.canWrite("maintainer")).toBe(false);
  });
});
