import { describe, expect, it } from "vitest";
import { UserError } from "../../src/domain/errors.ts";
import type { Forge, MergeRequest } from "../../src/ports/forge.ts";
import type { Files } from "../support/git.ts";

export interface ForgeFixture {
  forge: Forge;
  base: string;
  /** Commits on the branch, cut from the base if it is new, and returns the commit once the forge has it. */
  push(branch: string, files: Files): string | Promise<string>;
  /** Runs a read-only git command on what the forge holds now. */
  inspect(...args: string[]): string | Promise<string>;
}

export const BRANCH = "hydraflow/issue-1";
const TEXT = { title: "Add a feature", body: "Why." };
const BODY = "a\r\n$(id) '; -- 🐙";

/** Pushes the files to the branch, opens its pull request and returns a request to merge it. */
export async function propose(fixture: ForgeFixture, files: Files = { "feature.txt": "feature\n" }) {
  const head = await fixture.push(BRANCH, files);
  const { number } = await fixture.forge.ensurePullRequest({ base: fixture.base, head: BRANCH }, TEXT);
  const base = await fixture.inspect("rev-parse", fixture.base);
  const request: MergeRequest = {
    pullRequest: number,
    head,
    base,
    baseBranch: fixture.base,
    method: undefined,
    title: TEXT.title,
    message: "Why.",
    deadline: Infinity,
  };
  return request;
}

/** What every forge must do. `create` gives one with no issues, and cleans up after the test. */
export function forgeContract(name: string, create: () => Promise<ForgeFixture>) {
  async function withIssue(labels: string[] = []) {
    const { forge } = await create();
    const [number] = await forge.createIssues([{ title: "Title", body: BODY, labels }]);
    return { forge, number };
  }

  describe(`${name} forge`, () => {
    it("files an issue as its own account, and edits only what is named", async () => {
      const { forge, number } = await withIssue(["bug"]);
      const author = await forge.self();
      await forge.editIssue(number, { title: "Other" });
      const expected = { title: "Other", body: BODY, author, state: "open", labels: ["bug"] };
      expect(await forge.readIssue(number)).toMatchObject(expected);
      expect([await forge.canWrite(author), await forge.canWrite("outsider")]).toEqual([true, false]);
    });

    it("reads a missing issue as nothing, and refuses to write to it", async () => {
      const { forge } = await create();
      expect(await forge.readIssue(404)).toBeUndefined();
      await expect(forge.createComment(404, "text")).rejects.toThrow(UserError);
    });

    it("records each real change of labels or state once, whatever the letter case", async () => {
      const { forge, number } = await withIssue(["Bug"]);
      await forge.addLabels(number, ["bug", "next", "NEXT"]);
      await forge.removeLabel(number, "BUG");
      await forge.removeLabel(number, "absent");
      await forge.closeIssue(number, "completed");
      await forge.closeIssue(number, "completed");
      await forge.reopenIssue(number);
      expect(await forge.readIssue(number)).toMatchObject({
        state: "open",
        labels: ["next"],
        history: [
          { kind: "labelled", label: "Bug" },
          { kind: "labelled", label: "next" },
          { kind: "unlabelled", label: "Bug" },
          { kind: "closed" },
          { kind: "reopened" },
        ],
      });
    });

    it("keeps comments in order, and edits one in place", async () => {
      const { forge, number } = await withIssue();
      const first = await forge.createComment(number, "first");
      const second = await forge.createComment(number, "second");
      await forge.editComment(number, first, BODY);
      expect((await forge.readIssue(number))?.comments).toMatchObject([
        { id: first, body: BODY },
        { id: second, body: "second" },
      ]);
    });

    it("names an issue after each kind of change, and lists a closed one only while it is recent", async () => {
      const { forge, number } = await withIssue();
      let seen = await forge.changes(undefined);
      expect(seen.issues).toMatchObject([{ number }]);
      for (const change of [
        () => forge.createComment(number, "text"),
        () => forge.addLabels(number, ["bug"]),
        () => forge.editIssue(number, { body: "" }),
        () => forge.closeIssue(number, "not_planned"),
      ]) {
        await change();
        seen = await forge.changes(seen.cursor);
        expect(seen.issues).toMatchObject([{ number }]);
      }
      expect((await forge.changes(undefined)).issues).toEqual([]);
      expect(await forge.listIssues(seen.issues[0].updatedAt)).toMatchObject([{ number, state: "closed" }]);
      expect(await forge.listIssues(seen.issues[0].updatedAt + 1000)).toEqual([]);
    });

    it("keeps one open pull request per branch, merges no head but the one named, and edits its description", async () => {
      const fixture = await create();
      const { forge } = fixture;
      expect(await forge.findPullRequest(BRANCH)).toBeUndefined();
      const request = await propose(fixture);
      const head = await fixture.push(BRANCH, { "later.txt": "later\n" });
      const expected = { number: request.pullRequest, state: "open", branch: BRANCH, head };
      expect(await forge.ensurePullRequest({ base: fixture.base, head: BRANCH }, TEXT)).toEqual(expected);
      expect(await forge.merge(request)).toEqual({ kind: "moved" });
      expect(await fixture.inspect("rev-parse", fixture.base)).toBe(request.base);

      const read = () => forge.readPullRequest(request.pullRequest);
      expect(await read()).toEqual({ ...expected, ...TEXT, base: fixture.base, fromFork: false });
      await forge.editPullRequest(request.pullRequest, { body: BODY });
      expect(await read()).toMatchObject({ title: TEXT.title, body: BODY });
      await forge.editPullRequest(request.pullRequest, { title: "Another title" });
      expect(await read()).toMatchObject({ title: "Another title", body: BODY });
    });

    it.each([
      ["squash", 1, 1],
      ["rebase", 2, 1],
      ["merge", 3, 2],
    ] as const)("merges by %s onto a base that has moved on, once", async (method, commits, parents) => {
      const fixture = await create();
      const { forge, base, inspect } = fixture;
      await fixture.push(BRANCH, { "one.txt": "one\n" });
      await fixture.push(base, { "base.txt": "base\n" });
      const request = { ...(await propose(fixture, { "one.txt": "two\n" })), method };
      expect(await forge.merge(request)).toEqual({ kind: "merged" });
      expect(await forge.merge(request)).toEqual({ kind: "merged" });
      expect(await inspect("show", `${base}:one.txt`, `${base}:base.txt`)).toBe("two\nbase");
      expect(await inspect("rev-list", "--count", `${request.base}..${base}`)).toBe(String(commits));
      expect((await inspect("log", "-1", "--format=%P", base)).split(" ")).toHaveLength(parents);
      expect(await forge.findPullRequest(BRANCH)).toMatchObject({ state: "merged", head: request.head });
    });

    it("merges into the base that it is given, and leaves the default branch alone", async () => {
      const fixture = await create();
      const { forge, inspect } = fixture;
      const release = "release/1.x";
      await fixture.push(release, { "version.txt": "1\n" });
      const before = await inspect("rev-parse", fixture.base);
      const request = await propose({ ...fixture, base: release });
      expect(await forge.merge(request)).toEqual({ kind: "merged" });
      expect(await inspect("show", `${release}:feature.txt`)).toBe("feature");
      expect(await inspect("rev-parse", fixture.base)).toBe(before);
      expect(await forge.findPullRequest(BRANCH, release)).toMatchObject({ state: "merged" });
    });

    it("deletes a branch only at the commit named, which closes its pull request", async () => {
      const fixture = await create();
      const { pullRequest, head, base } = await propose(fixture);
      await fixture.forge.deleteBranch(BRANCH, base);
      expect(await fixture.forge.readPullRequest(pullRequest)).toMatchObject({ state: "open" });
      await fixture.forge.deleteBranch(BRANCH, head);
      await fixture.forge.deleteBranch(BRANCH, head);
      expect(await fixture.forge.readPullRequest(pullRequest)).toMatchObject({ state: "closed" });
      expect((await propose(fixture)).pullRequest).toBeGreaterThan(pullRequest);
    });
  });
}
