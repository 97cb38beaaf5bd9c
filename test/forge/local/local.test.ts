import { expect, it } from "vitest";
import { MAX_ATTACHMENT_BYTES } from "../../../src/domain/attachments.ts";
import { UserError } from "../../../src/domain/errors.ts";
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

it("keeps files with their issue or comment, byte for byte, and lists those of the texts that it is given", async () => {
  const { forge, open } = await localFixture();
  const everyByte = { name: "снимок экрана\0.png", bytes: Uint8Array.from({ length: 256 }, (_, byte) => byte) };
  const [empty, digits] = ["", "0012"].map((text) => ({ name: "a.log", bytes: new TextEncoder().encode(text) }));
  const issue = { title: "Title", body: "", labels: [] };
  await forge.createIssues([issue, { ...issue, attachments: [everyByte] }]);
  const comment = await forge.createComment(2, "", [empty, digits]);
  await forge.createComment(2, "Not asked for", [digits]);

  const listed = await forge.listAttachments(2, [{ comment, body: "" }, { body: "" }]);
  const read = await Promise.all(listed.map(async (file) => [file.comment, file.name, await file.read()]));
  expect(read).toEqual([
    [comment, "a.log", empty.bytes],
    [comment, "a.log", digits.bytes],
    [undefined, everyByte.name, everyByte.bytes],
  ]);
  expect(await forge.listAttachments(1, [{ body: "" }])).toEqual([]);
  expect(await open({ repo: "other" }).listAttachments(2, [{ body: "" }])).toEqual([]);
});

it("keeps a file at the limit, and only the name of one past it", async () => {
  const { forge } = await localFixture();
  const attachments = [
    { name: "fits", bytes: new Uint8Array(MAX_ATTACHMENT_BYTES) },
    { name: "over", bytes: new Uint8Array(MAX_ATTACHMENT_BYTES + 1) },
    { name: "huge", bytes: new Uint8Array(), unloadedSize: 5e9 },
  ];
  await forge.createIssues([{ title: "Title", body: "", labels: [], attachments }]);
  const [fits, over, huge] = await forge.listAttachments(1, [{ body: "" }]);
  expect((await fits.read()).length).toBe(MAX_ATTACHMENT_BYTES);
  await expect(over.read()).rejects.toThrow("10 MB");
  await expect(huge.read()).rejects.toThrow(UserError);
});

it("files no issue and posts no comment whose files cannot be stored", async () => {
  const { forge, database } = await localFixture();
  const [issue, attachments] = [{ title: "Title", body: "", labels: [] }, [{ name: "a", bytes: Uint8Array.of(1) }]];
  await forge.createIssues([issue]);
  await database.write((db) => db.schema.dropTable("local_attachments").execute());
  await expect(forge.createIssues([{ ...issue, attachments }])).rejects.toThrow("local_attachments");
  await expect(forge.createComment(1, "See", attachments)).rejects.toThrow("local_attachments");
  expect(await forge.listIssues(0)).toMatchObject([{ number: 1, commentCount: 0 }]);
});

it("says that an issue is not planned until it is reopened or closed plainly, and when a comment was edited", async () => {
  const { forge, time } = await localFixture();
  await forge.createIssues([{ title: "Title", body: "", labels: [] }]);
  const reasonAfter = async (change: Promise<void>) => change.then(async () => (await forge.readIssue(1))?.closedAs);
  expect(await reasonAfter(forge.closeIssue(1, "not_planned"))).toBe("not_planned");
  expect(await reasonAfter(forge.closeIssue(1, "completed"))).toBeUndefined();
  expect(await reasonAfter(forge.closeIssue(1, "not_planned"))).toBe("not_planned");
  expect(await reasonAfter(forge.reopenIssue(1))).toBeUndefined();

  const [edited] = [await forge.createComment(1, "1000"), await forge.createComment(1, "As it was")];
  time.now += 5000;
  await forge.editComment(1, edited, "100");
  expect((await forge.readIssue(1))?.comments.map(({ editedAt }) => editedAt)).toEqual([time.now, undefined]);
});

it("retargets a pull request, but not to a branch that is missing", async () => {
  const fixture = await localFixture();
  const { forge } = fixture;
  await fixture.push("release/1.x", { "version.txt": "1\n" });
  const { pullRequest } = await propose(fixture);
  await forge.editPullRequest(pullRequest, { base: "release/1.x" });
  await expect(forge.editPullRequest(pullRequest, { base: "gone" })).rejects.toThrow(UserError);
  expect(await forge.readPullRequest(pullRequest)).toMatchObject({ state: "open", base: "release/1.x", body: "Why." });
});
