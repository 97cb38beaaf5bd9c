import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { describe, expect, it } from "vitest";
import { systemClock } from "../../src/app/wiring/clock.ts";
import { UsageError } from "../../src/domain/errors.ts";
import type { RemoteOptions } from "../../src/forge/options.ts";
import { REMOTE_FORGES } from "../../src/forge/remote.ts";
import { scratchFolder } from "../support/git.ts";
import type { RemoteRepository } from "../support/remote.ts";
import { BRANCH, propose } from "./contract.ts";

/** Our adapter for the repository, as a fixture for the contracts. */
export async function connect(
  remote: Pick<RemoteRepository, "settings" | "token" | "maintainer" | "inspect">,
  token = remote.token,
  options: Partial<RemoteOptions> = {},
) {
  const { createForge } = await REMOTE_FORGES[remote.settings.kind]();
  const forge = createForge({
    repo: remote.settings.repo,
    apiUrl: remote.settings.api_url,

    labelPrefix: "hydraflow",
    env: { HYDRAFLOW_TOKEN: token },
    clock: systemClock,
    log: { info() {}, warn() {}, error() {} },
    signal: new AbortController().signal,
    ...options,
  });
  if (!forge.server) throw new Error("A remote forge must have a server.");
  return { forge, server: forge.server, base: "main", push: remote.maintainer.push, inspect: remote.inspect };
}

/** What every remote forge must do beyond `forgeContract`. */
export function serverContract(name: string, create: () => Promise<RemoteRepository>) {
  async function start(as?: "maintainer") {
    const remote = await create();
    const fixture = await connect(remote, as && remote.tokenOf(as));
    return { ...fixture, fixture, remote };
  }

  describe(`${name} server`, () => {
    it("does not merge after the deadline", async () => {
      const { fixture, forge } = await start();
      const request = await propose(fixture);
      expect(await forge.merge({ ...request, deadline: Date.now() - 1 })).toEqual({ kind: "moved" });
      expect((await forge.readPullRequest(request.pullRequest)).state).toBe("open");
    });

    it("lets git in with a token that is not in the address", async () => {
      const { remote, server } = await start();
      const { url, env } = await server.gitAddress();
      const options = { cwd: scratchFolder(), env: { PATH: process.env.PATH, ...env }, extendEnv: false };
      await execa("git", ["clone", url, "."], options);
      await execa("git", ["push", "origin", "HEAD:refs/heads/copy"], options);
      expect(await remote.inspect("rev-parse", "copy")).toBe(await remote.inspect("rev-parse", "main"));
      expect(url).not.toContain(remote.token);
      expect(server.secrets()).toContain(remote.token);
      expect(await server.defaultBranch()).toBe("main");
    });

    it("knows who may write, and who did what", async () => {
      const { remote, forge } = await start();
      const number = await remote.outsider.file({ title: "Title" });
      await remote.maintainer.label(number, "bug");
      await remote.outsider.comment(number, "Please.");
      expect(await forge.readIssue(number)).toMatchObject({
        author: "outsider",
        history: [{ kind: "labelled", label: "bug", actor: "maintainer" }],
        comments: [{ author: "outsider", bot: false, body: "Please." }],
      });
      expect([await forge.canWrite("maintainer"), await forge.canWrite("outsider")]).toEqual([true, false]);
    });

    it("gives each of several changes in one second its own version, the same in a list as in a read", async () => {
      const { remote, forge } = await start();
      const number = await remote.maintainer.file({ title: "Title" });
      let { cursor } = await forge.changes(undefined);
      const versions = new Set<string | undefined>();
      for (const change of [
        () => remote.maintainer.comment(number, "one"),
        () => remote.maintainer.comment(number, "two"),
        () => remote.maintainer.label(number, "bug"),
        () => remote.maintainer.edit(number, { body: "Other" }),
      ]) {
        await change();
        const seen = await forge.changes(cursor);
        expect(seen.issues).toMatchObject([{ version: (await forge.readIssue(number))?.version }]);
        versions.add(seen.issues[0].version);
        cursor = seen.cursor;
      }
      expect(versions.size).toBe(4);
    });

    it("reads an issue's blockers as they stand, and why an issue was closed", async () => {
      const { remote, forge } = await start();
      const { maintainer } = remote;
      for (const title of ["Blocked", "Dropped", "Twice", "Done"]) await maintainer.file({ title });
      for (const blocker of [2, 3, 4]) await maintainer.block(1, blocker);
      await maintainer.unblock(1, 3);
      await maintainer.close(2, "not_planned");
      expect((await forge.readIssue(1))?.blockedBy).toEqual([
        { number: 2, state: "closed" },
        { number: 4, state: "open" },
      ]);
      expect(await forge.readIssue(4)).toMatchObject({ blockedBy: [], closedAs: undefined });

      await maintainer.close(3, "duplicate");
      await maintainer.close(4);
      const reasons = await Promise.all([2, 3, 4].map(async (number) => (await forge.readIssue(number))?.closedAs));
      expect(reasons).toEqual(["not_planned", "not_planned", name === "Gitea" ? undefined : "completed"]);
    });

    it("gives a pull request another base, and counts it as not planned once it is closed unmerged", async () => {
      const { remote, forge, fixture, push } = await start();
      const { pullRequest } = await propose(fixture);
      await push("release/1.x", { "old.txt": "old\n" });
      await forge.editPullRequest(pullRequest, { body: "Text" });
      await forge.editPullRequest(pullRequest, { base: "release/1.x" });
      expect(await forge.readPullRequest(pullRequest)).toMatchObject({ base: "release/1.x", body: "Text" });
      await expect(forge.editPullRequest(pullRequest, { base: "absent" })).rejects.toThrow("absent");
      await remote.maintainer.close(pullRequest);
      expect((await forge.readIssue(pullRequest))?.closedAs).toBe("not_planned");
    });

    it("sees an edit made after the label, even behind a later comment, and comments as they stand", async () => {
      const { remote, forge, server } = await start();
      const number = await remote.outsider.file({ title: "Title", body: "Harmless" });
      await remote.maintainer.label(number, "bug");
      const labelled = (await forge.readIssue(number))?.history[0].at ?? 0;
      expect(await server.editedSince(number, labelled)).toBe(false);
      const other = await remote.maintainer.file({ title: "Other" });
      const ids = [];
      for (const body of ["1000", "Wrong", "Kept"]) ids.push(await remote.maintainer.comment(other, body));
      await forge.readIssue(other);
      await sleep(1100);
      await remote.maintainer.editComment(other, ids[0], "100");
      await remote.maintainer.deleteComment(other, ids[1]);
      const comments = (await forge.readIssue(other))?.comments ?? [];
      expect(comments.map(({ body, at, editedAt }) => [body, editedAt && editedAt > at])).toEqual([
        ["100", true],
        ["Kept", undefined],
      ]);

      await remote.outsider.edit(number, { body: "Something else" });
      await remote.maintainer.comment(number, "Thanks.");
      expect(await server.editedSince(number, labelled)).toBe(true);
    });

    it("reads the latest result of each check, under a new id for each run", async () => {
      const { remote, server, push } = await start();
      const head = await push(BRANCH, { "a.txt": "a\n" });
      expect(await server.readChecks(head)).toEqual([]);
      await remote.setStatus(head, "test", "failure");
      const [failed] = await server.readChecks(head);
      expect(failed).toMatchObject({ name: "test", state: "failed" });
      expect(await server.rerun([failed])).toEqual([]);
      expect(await server.readLog(failed)).not.toBe("");
      await remote.setStatus(head, "test", "success");
      await remote.setStatus(head, "lint", "pending");
      const checks = await server.readChecks(head);
      expect(checks.map(({ name, state }) => `${name} ${state}`).sort()).toEqual(["lint pending", "test passed"]);
      expect(checks.map(({ id }) => id)).not.toContain(failed.id);
    });

    it("reads a discussion, replies in its threads, asks for a review, and reads a pull request as an issue", async () => {
      const { remote, forge, server, fixture } = await start();
      const { pullRequest, head } = await propose(fixture);
      const nice = await remote.outsider.comment(pullRequest, "Nice?");
      const gone = await remote.outsider.comment(pullRequest, "Gone.");
      await server.readDiscussion(pullRequest);
      await remote.outsider.editComment(pullRequest, nice, "Nice.");
      await remote.outsider.deleteComment(pullRequest, gone);
      const inline = [{ path: "feature.txt", line: 1, body: "Rename this." }];
      await remote.maintainer.review(pullRequest, { state: "changes", body: "Not yet.", inline });
      expect(await server.readDiscussion(pullRequest)).toMatchObject({
        comments: [{ author: "outsider", body: "Nice." }],
        reviews: [{ author: "maintainer", state: "changes", body: "Not yet.", commit: head }],
        inline: [{ author: "maintainer", ...inline[0] }],
      });

      const [{ thread, hunk, review }] = (await server.readDiscussion(pullRequest)).inline;
      expect(hunk).toMatch(/^@@.*\n\+/);
      expect(await server.replyInThread(pullRequest, thread, "Renamed.")).toBe(true);
      for (const login of ["maintainer", "maintainer", "nobody-at-all"]) await server.requestReview(pullRequest, login);
      const { inline: after, reviews } = await server.readDiscussion(pullRequest);
      expect(after).toMatchObject([{ thread }, { thread, author: "pipeline", body: "Renamed." }]);
      expect(reviews[0]).toMatchObject({ id: review, state: "changes" });
      expect(Math.abs(reviews[0].at - after[0].at)).toBeLessThan(5000);

      await remote.maintainer.label(pullRequest, "handed-over");
      const header = { number: pullRequest, isPullRequest: true, labels: ["handed-over"] };
      const history = [{ kind: "labelled", actor: "maintainer" }];
      expect(await forge.readIssue(pullRequest)).toMatchObject({ ...header, history, comments: [{ body: "Nice." }] });
      expect((await forge.changes(undefined)).issues).toMatchObject([header]);
      expect(await forge.listIssues(0)).toMatchObject([header]);
    });

    it("reports protection as unmet until the reviews are given, also to an admin's token", async () => {
      const { remote, fixture } = await start();
      await remote.protect({ checks: ["test"], approvals: 1 });
      const { pullRequest, head } = await propose(fixture);
      const { server } = await connect(remote, remote.tokenOf("maintainer"));
      await remote.setStatus(head, "test", "success");
      await remote.outsider.review(pullRequest, { state: "approved" });
      expect(await server.readProtection(pullRequest)).toMatchObject({ state: "blocked", required: ["test"] });
      await remote.maintainer.review(pullRequest, { state: "approved" });
      expect(await server.readProtection(pullRequest)).toEqual({ state: "satisfied", required: ["test"] });
    });

    it("reports a branch that must first take in the base", async () => {
      const { remote, server, fixture, push } = await start("maintainer");
      const { pullRequest, head } = await propose(fixture);
      await push("main", { "base.txt": "base\n" });
      await remote.protect({ checks: ["test"], upToDate: true });
      await remote.setStatus(head, "test", "success");
      expect(await server.readProtection(pullRequest)).toMatchObject({ state: "behind" });
    });

    it("remembers the head that was merged, after the branch is deleted and after its name is used again", async () => {
      const { forge, fixture, push } = await start();
      const request = await propose(fixture);
      const merged = { number: request.pullRequest, state: "merged", branch: BRANCH, head: request.head };
      await forge.merge(request);
      expect((await forge.readIssue(request.pullRequest))?.closedAs).toBe("completed");
      await forge.deleteBranch(BRANCH, request.head);
      expect(await forge.findPullRequest(BRANCH)).toEqual(merged);
      await push(BRANCH, { "again.txt": "again\n" });
      expect(await forge.readPullRequest(request.pullRequest)).toMatchObject(merged);
    });

    it("finds no problem with a good token, and says what is wrong with others", async () => {
      const remote = await create();
      const problems = async (token: string, base?: string) =>
        (await (await connect(remote, token)).server.diagnose(base)).filter(({ level }) => level === "problem");
      expect(await problems(remote.token)).toEqual([]);
      expect(JSON.stringify(await problems(remote.token, "absent"))).toContain("absent");
      expect(JSON.stringify(await problems(remote.tokenOf("outsider")))).toMatch(/write/i);
      expect(JSON.stringify(await problems("invented"))).toMatch(/token/i);
      await expect((await connect(remote, "invented")).forge.self()).rejects.toThrow(UsageError);
    });
  });
}
