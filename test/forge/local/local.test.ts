import { expect, it } from "vitest";
import { BRANCH, forgeContract, propose } from "../contract.ts";
import { localFixture } from "./fixture.ts";

forgeContract("local", localFixture);

it("numbers each repository's issues from 1, keeps their text whole, and then reports no change", async () => {
  const { forge, open } = await localFixture();
  const issue = { title: "a\0b", body: `\uFEFF\0${"x".repeat(65_000)}`, labels: ["c\0d"] };
  const numbers = await forge.createIssues(Array.from({ length: 250 }, () => issue));
  expect([numbers[0], numbers.at(-1)]).toEqual([1, 250]);
  expect(await forge.readIssue(250)).toMatchObject(issue);
  const { cursor } = await forge.changes(undefined);
  expect(await open({ repo: "other" }).createIssues([issue])).toEqual([1]);
  expect(await forge.changes(cursor)).toEqual({ issues: [], cursor });
});

it("dates the labels given at filing alike, and a later change later, even if the clock goes back", async () => {
  const { forge, time } = await localFixture();
  const filed = time.now;
  await forge.createIssues([{ title: "Title", body: "", labels: ["one", "two"] }]);
  time.now -= 5000;
  await forge.addLabels(1, ["three"]);
  expect((await forge.readIssue(1))?.history.map((change) => change.at)).toEqual([filed, filed, filed + 1]);
});

it.each([
  ["--no-ff", true],
  ["--ff-only", false],
  ["--squash", true],
  ["--squash", false],
])("sees a person's merge with %s (branch deleted: %s)", async (flag, deleted) => {
  const fixture = await localFixture();
  const { pullRequest } = await propose(fixture);
  fixture.user.git("merge", "--no-edit", flag, BRANCH);
  fixture.user.commit();
  if (deleted) fixture.user.git("branch", "-D", BRANCH);
  expect(await fixture.forge.readPullRequest(pullRequest)).toMatchObject({ state: "merged" });
});

it("does not take a branch that was reset to the base for merged", async () => {
  const fixture = await localFixture();
  const { pullRequest, base } = await propose(fixture);
  fixture.user.git("branch", "--force", BRANCH, base);
  expect(await fixture.forge.readPullRequest(pullRequest)).toMatchObject({ state: "closed" });
});

it("reads a pull request as closed once git has pruned its deleted branch", async () => {
  const fixture = await localFixture();
  const { pullRequest } = await propose(fixture);
  fixture.user.git("branch", "-D", BRANCH);
  fixture.user.git("reflog", "expire", "--expire=now", "--all");
  fixture.user.git("prune");
  expect(await fixture.forge.readPullRequest(pullRequest)).toMatchObject({ state: "closed" });
});

it("leaves a branch that is checked out", async () => {
  const fixture = await localFixture();
  const { head } = await propose(fixture);
  fixture.user.git("switch", BRANCH);
  await fixture.forge.deleteBranch(BRANCH, head);
  expect(fixture.user.git("rev-parse", BRANCH)).toBe(head);
});
