import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { inlineOf } from "../../support/github/pulls.ts";
import { onGitHub } from "../../support/in-process/github-world.ts";
import type { WorldOptions } from "../../support/in-process/world.ts";
import { Raw, replyToAll } from "../../support/scripted-agent.ts";

const PULL = 2;
const onLine = (body: string) => ({ state: "commented" as const, inline: [{ path: "issue-1.txt", line: 1, body }] });

/** A pull request that waits for approval. */
async function awaitingApproval(settings: WorldOptions["settings"] = {}) {
  const place = await onGitHub({ settings: { merge: "manual", proof: "off", ...settings } });
  const { github, world } = place;
  await github.maintainer.file({ title: "Add a file", labels: ["hydraflow-plan"] });
  await world.run();
  world.script.review = replyToAll("Because of the cache.");
  const ours = (all: { author: string; body: string }[]) =>
    all.flatMap(({ author, body }) => (author === "pipeline" ? body.replace(/^<!--.*\n/, "") : []));
  return {
    ...place,
    maintainer: github.maintainer,
    said: () => ours(github.state.pull(PULL).comments),
    inThreads: () => ours(inlineOf(github.state.pull(PULL))),
    /** The roles of the runs that what has been written leads to. */
    async runs() {
      const before = world.calls.length;
      await world.run();
      return world.calls.slice(before).map(({ role }) => role);
    },
  };
}

test("remarks that arrive together cost one run, are answered where they stand, and leave the approval pending", async () => {
  const { github, world, maintainer, said, inThreads, runs, head, comments, merged } = await awaitingApproval();
  const [before, asked] = [await head(), comments().length];
  await maintainer.comment(PULL, "Why async?");
  await maintainer.review(PULL, onLine("Why here?"));
  await github.outsider.reply(PULL, "outsider-words");
  expect(await runs()).toEqual(["review"]);
  expect([said(), inThreads()]).toEqual([["> Why async?\n\nBecause of the cache."], ["Because of the cache."]]);

  await maintainer.reply(PULL, "Which cache?");
  expect(await runs()).toEqual(["review"]);
  expect(world.prompt("review")).toMatch(
    /issue-1.txt, line 1\n\n@@[\s\S]*Why here\?[\s\S]*HydraFlow wrote:\n\nBecause of the cache[\s\S]*Which cache\?/,
  );
  expect(world.prompt("review")).not.toContain("outsider-words");

  await maintainer.reply(PULL, "Ah, that makes sense. Thanks! 👍");
  await maintainer.comment(PULL, "LGTM");
  expect(await runs()).toEqual([]);
  expect(said().slice(1)).toEqual([expect.stringContaining("reply `/approve`")]);
  expect([await head(), comments().length, inThreads().length, merged()]).toEqual([before, asked, 2, false]);

  await maintainer.review(PULL, onLine("/approve"));
  expect([await runs(), merged()]).toEqual([[], true]);
});

test("an approval that comes during the answer counts, and nothing merges before the answer", async () => {
  const { world, maintainer, said, runs, merged } = await awaitingApproval();
  world.script.review = async (call) => {
    await maintainer.comment(PULL, "/approve");
    await world.until(async () => expect(await world.stage()).toBe("review"));
    expect(merged()).toBe(false);
    return replyToAll("It is.")(call);
  };
  await maintainer.comment(PULL, "Is it safe?");
  expect([await runs(), said(), merged()]).toEqual([["review"], ["> Is it safe?\n\nIt is."], true]);
});

test("a reply is posted even with no label or no replies, and pings, closes, directs and leaks nothing", async () => {
  const { github, world, maintainer, said, inThreads, runs, merged } = await awaitingApproval();
  world.script.review = { replies: [{ to: "nothing", text: `/approve\n/merge @octocat fixes #1 ${github.token}` }] };
  await maintainer.comment(PULL, "Why?");
  await runs();
  expect(said()).toEqual([expect.stringMatching(/^`\/approve`\n`\/merge` @\u200boctocat fixes issue #1 /)]);
  expect(said()[0]).not.toContain(github.token);

  world.script.review = { summary: "It has to be so." };
  await maintainer.review(PULL, { ...onLine("Do not mock this."), body: "Hm." });
  await runs();
  expect([said()[1], inThreads(), await runs(), merged()]).toEqual([
    "> Hm.\n\nIt has to be so.",
    ["It has to be so."],
    [],
    false,
  ]);
});

test("an agent may leave an acknowledgement unanswered, but not a first remark", async () => {
  const { world, maintainer, inThreads, runs } = await awaitingApproval();
  world.script.review = replyToAll("", { summary: "Nothing to change." });
  for (const write of [
    () => maintainer.review(PULL, onLine("Odd.")),
    () => maintainer.reply(PULL, "I had forgotten."),
  ]) {
    await write();
    expect([await runs(), inThreads()]).toEqual([["review"], ["Nothing to change."]]);
  }
});

test("a trusted bot is heard, its namesake is not, and it neither loops, directs nor approves", async () => {
  const { github, world, said, inThreads, runs, merged } = await awaitingApproval({ trusted_bots: ["Reviewer"] });
  const bot = github.person("reviewer[bot]", "write");
  await github.bot.comment(PULL, "untrusted-words");
  await github.person("reviewer", "read").comment(PULL, "untrusted-words");
  await bot.review(PULL, { ...onLine("This may be slow."), state: "approved" });
  await bot.comment(PULL, "/abort");
  expect(await runs()).toEqual(["review"]);
  expect(world.prompt("review")).not.toContain("untrusted-words");

  await bot.reply(PULL, "Noted. Shall I file an issue?");
  expect(await runs()).toEqual([]);
  for (const expected of [["review"], ["review"], []]) {
    await bot.review(PULL, { state: "commented", body: "/approve" });
    expect(await runs()).toEqual(expected);
  }
  expect([said().length, inThreads().length, merged()]).toEqual([3, 1, false]);
  expect((await world.status()).waiting.for).toBe("merge_approval");
});

test("a bot that always asks for changes runs into the bound on rework", async () => {
  const { github, world, said, runs } = await awaitingApproval({
    trusted_bots: ["helper[bot]"],
    max_review_fix_attempts: 1,
  });
  for (const expected of [["implement", "review"], []]) {
    await github.bot.review(PULL, { state: "changes", body: "Again." });
    expect(await runs()).toEqual(expected);
  }
  expect((await world.status()).waiting.for).toBe("failure");
  expect(said()).toEqual([expect.not.stringContaining("@")]);
});

test("at the cap a remark is told why it waits, once, and is answered when work goes on", async () => {
  const { maintainer, said, runs } = await awaitingApproval({ max_issue_runs: 3 });
  await maintainer.comment(PULL, "Why?");
  expect([await runs(), await runs()]).toEqual([[], []]);
  expect(said()).toEqual([expect.stringContaining("max_issue_runs")]);
  await maintainer.comment(PULL, "/resume");
  expect([await runs(), said()[1]]).toEqual([["review"], "> Why?\n\nBecause of the cache."]);
});

test("a question below a directive is a remark, and is told of the pause once, even with the journal lost", async () => {
  const { world, maintainer, said, runs } = await awaitingApproval();
  await maintainer.comment(PULL, "/pause\n\nWhy is this async?");
  await runs();
  rmSync(world.home, { recursive: true });
  world.configure({});
  await world.run("--take-over");
  expect(said()).toEqual([expect.stringContaining("maintainer paused it.")]);
  await maintainer.comment(PULL, "/resume");
  expect([await runs(), said()[1]]).toEqual([["review"], expect.stringContaining("Because of the cache.")]);
});

test("a pull request that was opened just before a pause is listened to, though the forge's reply was lost", async () => {
  const { github, world } = await onGitHub({
    forge: (real) => ({
      async ensurePullRequest(branches, text) {
        await real.ensurePullRequest(branches, text);
        await github.maintainer.comment(1, "/pause");
        throw new Error("The reply was lost.");
      },
    }),
  });
  await github.maintainer.file({ title: "Add a file", labels: ["hydraflow-plan"] });
  await world.run();
  await github.maintainer.comment(PULL, "Why?");
  await world.run();
  expect(github.state.pull(PULL).comments.at(-1)?.body).toContain("maintainer paused it.");

  await github.maintainer.comment(PULL, "/resume");
  await world.run();
  expect([await world.stage(), world.callsOf("implement").length]).toEqual(["merged", 1]);
});

test.each(["replaces a closed one", "is for a branch that a person pushed"])("so is one that %s", async (kind) => {
  let losesReply = false;
  const { github, world, file } = await onGitHub({
    settings: kind.startsWith("replaces") ? { merge: "manual" } : { plan_approval: "manual" },
    forge: (real) => ({
      async ensurePullRequest(branches, text) {
        const pull = await real.ensurePullRequest(branches, text);
        if (!losesReply) return pull;
        await github.maintainer.comment(1, "/pause");
        throw new Error("The reply was lost.");
      },
    }),
  });
  await file();
  await world.run();
  if (kind.startsWith("replaces")) await github.maintainer.close(PULL);
  else await github.maintainer.push("hydraflow/issue-1", { "mine.txt": "x" });
  await world.run();
  losesReply = true;
  await github.maintainer.label(1, "hydraflow-review");
  await world.run();

  const number = kind.startsWith("replaces") ? PULL + 1 : PULL;
  await github.maintainer.comment(number, "Why?");
  await world.run();
  expect(github.state.pull(number).comments.at(-1)?.body).toContain("maintainer paused it.");
});

test("a remark that no run can answer goes to a person, and holds the merge", async () => {
  const { world, maintainer, runs, merged } = await awaitingApproval({ max_issue_attempts: 2 });
  world.script.review = () => new Raw("", 1);
  await maintainer.review(PULL, { state: "approved", body: "But is the lock needed?" });
  expect([await runs(), merged(), (await world.status()).waiting.for]).toEqual([
    ["review", "review"],
    false,
    "failure",
  ]);
});

test("a directive that is refused is answered in its thread, and a remark that a merge overtook is told so", async () => {
  const { maintainer, said, inThreads, runs } = await awaitingApproval();
  await maintainer.review(PULL, onLine("/redo nothing"));
  await runs();
  expect(inThreads()).toEqual([expect.stringContaining("`/redo` needs a stage")]);
  await maintainer.comment(PULL, "Why?");
  await maintainer.merge(PULL);
  expect([await runs(), said()]).toEqual([[], [expect.stringMatching(/^> Why\?\n\nThis was merged before/)]]);
});

test("remarks that a merge overtook are told so, even if /revert is read along with the merge", async () => {
  const { world, maintainer, said, runs } = await awaitingApproval();
  await maintainer.comment(1, "/pause");
  await maintainer.comment(PULL, "Known?");
  await runs();
  await maintainer.comment(PULL, "Plain?");
  await maintainer.review(PULL, onLine("On a line?"));
  await maintainer.merge(PULL);
  await maintainer.comment(PULL, "/revert It broke the cart.\nAnd the till.");
  expect(await runs()).toEqual([]);
  expect(said().slice(1)).toEqual([
    expect.stringMatching(/^> Known\?\n\n> Plain\?\n\n> On a line\?\n\nThis was merged before/),
  ]);
  expect((await world.status()).stage).not.toBe("merged");
});

test("with the journal lost, nothing is answered or steered twice, and the guidance stays", async () => {
  const { world, maintainer, said, runs } = await awaitingApproval();
  await maintainer.review(PULL, { state: "commented", body: "/steer Keep the flag" });
  await runs();
  await maintainer.comment(PULL, "Why?");
  await runs();
  const before = said();
  rmSync(world.home, { recursive: true });
  world.configure({});
  await maintainer.comment(PULL, "And this?");
  await world.run("--take-over");
  expect(said()).toEqual([...before, "> And this?\n\nBecause of the cache."]);
  expect([world.callsOf("implement").length, world.prompt("review")]).toEqual([
    2,
    expect.stringMatching(/Standing guidance[\s\S]*Keep the flag/),
  ]);
});

test("a description that a person has edited stays, with the latest beside it, and what lands is true", async () => {
  const { github, world, maintainer, runs } = await awaitingApproval();
  const pull = github.state.pull(PULL);
  await maintainer.edit(PULL, { body: pull.body.replace("Added the file.", "My own words.") });
  for (const round of ["Second", "Third"]) {
    world.script.implement = {
      title: `${round} title`,
      summary: "Reworked.",
      description: `## What\n${round} way.\n\n- [x] Tested`,
    };
    await maintainer.comment(1, "/steer Another way");
    await runs();
  }
  expect(pull.body).toMatch(/My own words.[\s\S]*<details>[\s\S]*Third way./);
  expect(pull.body).not.toContain("Second way.");
  await maintainer.comment(1, "/approve");
  await runs();
  expect(github.state.git.messagesBetween(pull.pull.baseCommit, pull.pull.merged?.commit)).toMatch(
    /^Third title.*\n\nThird way.\n\nCloses #1/,
  );
});
